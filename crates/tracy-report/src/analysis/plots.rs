use tracy_trace::Names;
use tracy_trace::records::{self, PlotPoint};

use super::Window;
use super::series::SeriesBuilder;
use crate::model::Plot;

#[derive(Default)]
pub struct Plots {
    plots: Vec<(Plot, SeriesBuilder)>,
    /// The machine's load and power say little about the program, and are left out.
    is_programs_own: bool,
}

impl Plots {
    pub fn begin(&mut self, plot: &records::Plot, names: &Names) {
        self.is_programs_own = plot.kind == records::Plot::USER;
        if self.is_programs_own {
            let (name, min, max) =
                (names.at_address(plot.name).into(), f64::INFINITY, f64::NEG_INFINITY);
            self.plots.push((
                Plot { name, format: plot.format, min, max, ..Plot::default() },
                SeriesBuilder::default(),
            ));
        }
    }

    pub fn point(&mut self, &PlotPoint { time, value }: &PlotPoint, window: &mut Window) {
        let counts = self.is_programs_own && value.is_finite() && window.admit(time);
        let Some((plot, series)) = self.plots.last_mut().filter(|_| counts) else { return };
        plot.count += 1;
        (plot.min, plot.max, plot.last) = (plot.min.min(value), plot.max.max(value), value);
        plot.mean += value / plot.count as f64 - plot.mean / plot.count as f64;
        series.add(window.since_origin(time), value);
    }

    pub fn finish(self) -> Vec<Plot> {
        let finished = |(plot, series): (Plot, SeriesBuilder)| {
            let (series, span_ns) = series.finish();
            Plot { series, span_ns, ..plot }
        };
        self.plots.into_iter().filter(|(plot, _)| plot.count > 0).map(finished).collect()
    }
}
