//! The program's plots, and the client's own for CPU load and power.

use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::List;
use tracy_trace::records::{Plot, PlotPoint};

use super::faults::Fault;
use super::{Context, Out};
use crate::spool::{Scratch, Spool};
use crate::wire::Fields;
use crate::wire::queries::Query;

const PERCENT: u8 = 2;
const WATTS: u8 = 3;

pub struct Plots {
    series: Vec<Series>,
    by_kind_and_name: FxHashMap<(u8, u64), usize>,
    /// Series, time, the value's bits.
    points: Spool<3>,
    last_energy_reading: FxHashMap<u64, i64>,
}

struct Series {
    plot: Plot,
    points: u64,
    configured: bool,
}

impl Series {
    fn include(&mut self, points: u64, min: f64, max: f64, sum: f64) {
        let plot = &mut self.plot;
        (plot.min, plot.max) =
            if self.points == 0 { (min, max) } else { (plot.min.min(min), plot.max.max(max)) };
        plot.sum += sum;
        self.points += points;
    }
}

impl Plots {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            series: Vec::new(),
            by_kind_and_name: FxHashMap::default(),
            points: Spool::new(scratch),
            last_energy_reading: FxHashMap::default(),
        }
    }

    /// Whether the program plotted anything itself.
    pub fn any(&self) -> bool {
        self.series.iter().any(|series| series.plot.kind == Plot::USER && series.points > 0)
    }

    fn series(&mut self, context: &mut Context, kind: u8, name: u64) -> usize {
        *self.by_kind_and_name.entry((kind, name)).or_insert_with(|| {
            context.want_string(
                if kind == Plot::USER { Query::PlotName } else { Query::String },
                name,
            );
            let format = match kind {
                Plot::CPU_LOAD => PERCENT,
                Plot::POWER => WATTS,
                _ => 0,
            };
            let plot = Plot { kind, format, fill: 1, name, ..Plot::default() };
            self.series.push(Series { plot, points: 0, configured: false });
            self.series.len() - 1
        })
    }

    pub fn point(&mut self, context: &mut Context, kind: u8, name: u64, time: i64, value: f64) {
        if !value.is_finite() {
            return context.faults.note(Fault::NonFinitePlotValue);
        }
        let series = self.series(context, kind, name);
        self.series[series].include(1, value, value, value);
        self.points.push([series as i64, time, value.to_bits() as i64]);
    }

    /// The client reports the energy used since its last reading.
    pub fn energy(&mut self, context: &mut Context, time: i64, microjoules: u64, name: u64) {
        if let Some(last) = self.last_energy_reading.insert(name, time).filter(|&last| last < time)
        {
            self.point(
                context,
                Plot::POWER,
                name,
                time,
                microjoules as f64 * 1000.0 / (time - last) as f64,
            );
        }
    }

    pub fn configure(&mut self, context: &mut Context, mut fields: Fields) {
        let series = self.series(context, Plot::USER, fields.u64());
        let Series { plot, configured, .. } = &mut self.series[series];
        (plot.format, plot.steps, plot.fill, plot.color) =
            (fields.u8().min(WATTS), fields.u8(), fields.u8(), fields.u32());
        *configured = true;
    }

    /// Joins the plots that have the same name.
    pub fn settle(mut self, context: &Context) -> Self {
        let names = self
            .series
            .iter()
            .map(|Series { plot, .. }| (plot.kind == Plot::USER).then_some(plot.name));
        let firsts = context.first_with_same_name(names);
        let mut any_joined = false;
        for (position, &first) in firsts.iter().enumerate() {
            let Ok([first, twin]) = self.series.get_disjoint_mut([first, position]) else {
                continue;
            };
            if twin.configured {
                let Plot { format, steps, fill, color, .. } = twin.plot;
                first.plot = Plot { format, steps, fill, color, ..first.plot };
            }
            if twin.points > 0 {
                first.include(
                    std::mem::take(&mut twin.points),
                    twin.plot.min,
                    twin.plot.max,
                    twin.plot.sum,
                );
                any_joined = true;
            }
            twin.configured = false;
        }
        if any_joined {
            self.points = self.points.regroup(|series| firsts[series as usize] as i64);
        }
        self
    }

    pub fn write(self, out: &mut Out) -> io::Result<()> {
        let mut points = self.points.into_rows();
        let kept: Vec<_> = (0..)
            .zip(self.series)
            .filter(|(_, series)| series.points > 0 || series.configured)
            .collect();
        out.list(List::Plots, kept.len() as u64)?;
        for (position, Series { mut plot, points: count, .. }) in kept {
            if out.version().swaps_plot_colors() {
                plot.color = plot.color.swap_bytes() >> 8;
            }
            out.write(plot)?;
            out.list(List::PlotPoints, count)?;
            while let Some([_, time, bits]) = points.next_in(position) {
                out.write(PlotPoint { time, value: f64::from_bits(bits as u64) })?;
            }
        }
        Ok(())
    }
}
