//! The program's plots, and the client's own for CPU load and power.

use rustc_hash::FxHashMap;
use tracy_builder::{Fault, PlotName};

use super::context::Context;
use crate::wire::event::PlotEvent;
use crate::wire::queries::Query;

#[derive(Default)]
pub struct Plots {
    /// By the address of the name.
    last_energy_readings: FxHashMap<u64, i64>,
    /// The client stops reading the CPU load when the program exits, so the program was running then.
    pub last_load_reading: i64,
}

impl Plots {
    pub fn take(&mut self, context: &mut Context, event: PlotEvent) {
        match event {
            PlotEvent::Point { time, name, value } => {
                let time = context.clock.advance(time);
                // Checked here too, so that a plot with no usable point is not even asked about.
                if !value.is_finite() {
                    return context.builder.note_fault(Fault::NonFinitePlotValue);
                }
                let plot = PlotName::User(context.label(Query::PlotName, name));
                context.builder.plot_point(plot, time, value);
            }
            PlotEvent::Style { name, style } => {
                let plot = PlotName::User(context.label(Query::PlotName, name));
                context.builder.set_plot_style(plot, style);
            }
            PlotEvent::CpuLoad { time, percent } => {
                let time = context.clock.advance(time);
                self.last_load_reading = self.last_load_reading.max(time);
                context.builder.plot_point(PlotName::CpuLoad, time, percent.into());
            }
            PlotEvent::Energy { time, name, microjoules } => {
                let time = context.clock.advance(time);
                let previous = self.last_energy_readings.insert(name, time);
                if let Some(previous) = previous.filter(|&previous| previous < time) {
                    let watts = microjoules as f64 * 1000.0 / (time - previous) as f64;
                    let plot = PlotName::Power(context.label(Query::String, name));
                    context.builder.plot_point(plot, time, watts);
                }
            }
        }
    }
}
