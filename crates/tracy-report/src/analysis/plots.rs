use tracy_trace::Names;
use tracy_trace::records::{self, PlotPoint};

use super::Window;
use super::series::SeriesBuilder;
use super::tallies::Tally;
use crate::model::{Costs, Plot};

#[derive(Default)]
pub struct Plots {
    plots: Vec<(Plot, SeriesBuilder)>,
    tallies: Vec<Tally>,
    current: Current,
}

/// Where the points that follow go: to the last of that list.
#[derive(Clone, Copy, Default)]
enum Current {
    /// The machine's load and power say little about the program.
    #[default]
    Nowhere,
    Plot,
    Tally,
}

impl Plots {
    pub fn begin(&mut self, plot: &records::Plot, names: &Names) {
        let name = names.at_address(plot.name);
        self.current = match Tally::for_plot(&name) {
            _ if plot.kind != records::Plot::USER => Current::Nowhere,
            Some(tally) => {
                self.tallies.push(tally);
                Current::Tally
            }
            None => {
                let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
                let plot =
                    Plot { name: name.into(), format: plot.format, min, max, ..Plot::default() };
                self.plots.push((plot, SeriesBuilder::default()));
                Current::Plot
            }
        };
    }

    pub fn point(&mut self, &PlotPoint { time, value }: &PlotPoint, window: &mut Window) {
        match (self.current, self.plots.last_mut(), self.tallies.last_mut()) {
            (Current::Tally, _, Some(tally)) if window.admit(time) => tally.add(value),
            (Current::Plot, Some((plot, series)), _) if value.is_finite() && window.admit(time) => {
                plot.count += 1;
                (plot.min, plot.max, plot.last) = (plot.min.min(value), plot.max.max(value), value);
                plot.mean += value / plot.count as f64 - plot.mean / plot.count as f64;
                series.add(window.since_origin(time), value);
            }
            _ => {}
        }
    }

    /// Returns the ordinary plots, and credits the others to their zones.
    pub fn finish(self, zones: &mut Costs) -> Vec<Plot> {
        self.tallies.into_iter().for_each(|tally| tally.add_to(zones));
        let finished = |(plot, series): (Plot, SeriesBuilder)| {
            let (series, span_ns) = series.finish();
            Plot { series, span_ns, ..plot }
        };
        self.plots.into_iter().filter(|(plot, _)| plot.count > 0).map(finished).collect()
    }
}
