//! Sums the program's plots, and sets aside those that hold figures about a zone.

use tracy_trace::Names;
use tracy_trace::records::{self, PlotPoint};

use super::series::SeriesBuilder;
use super::window::Window;
use super::zone_plots::ZonePlotSums;
use crate::model::{Costs, Plot};

#[derive(Default)]
pub struct Plots {
    plots: Vec<(Plot, SeriesBuilder)>,
    zone_plots: Vec<ZonePlotSums>,
    current: Current,
    pub last_load_reading: Option<i64>,
}

/// What kind of plot the points that follow belong to. It is the last one in the list for its kind.
#[derive(Clone, Copy, Default)]
enum Current {
    /// The machine's power says little about the program.
    #[default]
    Ignored,
    /// Only its times are used.
    CpuLoad,
    Plot,
    ZonePlot,
}

impl Plots {
    pub fn begin(&mut self, plot: &records::Plot, names: &Names) {
        let name = names.at_address(plot.name);
        self.current = match ZonePlotSums::for_plot(&name) {
            _ if plot.kind == records::Plot::CPU_LOAD => Current::CpuLoad,
            _ if plot.kind != records::Plot::USER => Current::Ignored,
            Some(sums) => {
                self.zone_plots.push(sums);
                Current::ZonePlot
            }
            None => {
                let plot = Plot {
                    name: name.into(),
                    format: plot.format,
                    min: f64::INFINITY,
                    max: f64::NEG_INFINITY,
                    ..Plot::default()
                };
                self.plots.push((plot, SeriesBuilder::default()));
                Current::Plot
            }
        };
    }

    pub fn point(&mut self, &PlotPoint { time, value }: &PlotPoint, window: &mut Window) {
        match (self.current, self.plots.last_mut(), self.zone_plots.last_mut()) {
            (Current::CpuLoad, ..) => {
                self.last_load_reading = self.last_load_reading.max(Some(time))
            }
            (Current::ZonePlot, _, Some(sums)) if window.observe(time) => sums.add(value),
            (Current::Plot, Some((plot, series)), _) if value.is_finite() => {
                if window.observe(time) {
                    if plot.count == 0 {
                        hold(plot, value);
                    }
                    plot.count += 1;
                    plot.min = plot.min.min(value);
                    plot.max = plot.max.max(value);
                    plot.last = value;
                    plot.mean += value / plot.count as f64 - plot.mean / plot.count as f64;
                    series.add(window.since_start(time), value);
                } else if time < window.from {
                    // The chart starts at the value that still holds.
                    hold(plot, value);
                    *series = SeriesBuilder::default();
                    series.add(0, value);
                }
            }
            _ => {}
        }
    }

    /// Returns the ordinary plots, and adds the others to their zones.
    pub fn finish(self, zones: &mut Costs, duration_ns: u64) -> Vec<Plot> {
        self.zone_plots.into_iter().for_each(|sums| sums.add_to(zones));
        let finished = |(plot, series): (Plot, SeriesBuilder)| Plot {
            series: series.finish(duration_ns),
            ..plot
        };
        let has_value = |plot: &Plot| plot.count > 0 || plot.min.is_finite() && duration_ns > 0;
        self.plots.into_iter().filter(|(plot, _)| has_value(plot)).map(finished).collect()
    }
}

/// Makes the figures those of one value.
fn hold(plot: &mut Plot, value: f64) {
    [plot.min, plot.max, plot.mean, plot.last] = [value; 4];
}
