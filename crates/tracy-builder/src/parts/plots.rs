//! The program's plots, and the system's for CPU load and power.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::List;
use tracy_trace::records::{Plot, PlotPoint};

use crate::faults::{Fault, Faults};
use crate::handles::Label;
use crate::sink::Sink;
use crate::spool::{Scratch, Spool, row};
use crate::tables::labels::Labels;

/// Which plot a point belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlotName {
    /// One of the program's own.
    User(Label),
    /// The machine's CPU load, in percent.
    CpuLoad,
    /// The watts that one part of the machine draws.
    Power(Label),
}

/// What a plot's values are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum PlotFormat {
    #[default]
    Number = 0,
    Bytes = 1,
    Percent = 2,
    Watts = 3,
}

/// How Tracy's viewer draws a plot.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct PlotStyle {
    /// What the values are.
    pub format: PlotFormat,
    /// Whether a value holds until the next one.
    pub steps: bool,
    /// Whether the area below the line is filled.
    pub fill: bool,
    /// `0xRRGGBB`, or 0 for the viewer's choice.
    pub color: u32,
}

row! {
    struct PointRow sorted by (series, time) {
        series: u32,
        time: i64,
        value: f64,
    }
}

pub struct Plots {
    series: Vec<Series>,
    by_name: FxHashMap<PlotName, usize>,
    /// A position in `series`. Points often come in bursts for one plot.
    last_used: usize,
    points: Spool<PointRow>,
    range: Range<i64>,
}

struct Series {
    name: PlotName,
    style: Option<PlotStyle>,
    totals: Totals,
    /// The last point before the range, whose value still holds there.
    early: Option<PointRow>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    points: u64,
    min: f64,
    max: f64,
    sum: f64,
}

impl Totals {
    fn add(&mut self, other: Self) {
        if self.points == 0 {
            self.min = other.min;
            self.max = other.max;
        }
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.sum += other.sum;
        self.points += other.points;
    }
}

impl Series {
    fn user_label(&self) -> Option<Label> {
        match self.name {
            PlotName::User(label) => Some(label),
            PlotName::CpuLoad | PlotName::Power(_) => None,
        }
    }

    fn record(&self) -> Plot {
        let (kind, label, format) = match self.name {
            PlotName::User(label) => (Plot::USER, label, PlotFormat::Number),
            PlotName::CpuLoad => (Plot::CPU_LOAD, Label::DEFAULT, PlotFormat::Percent),
            PlotName::Power(label) => (Plot::POWER, label, PlotFormat::Watts),
        };
        let style = self.style.unwrap_or(PlotStyle { format, steps: false, fill: true, color: 0 });
        Plot {
            kind,
            format: style.format as u8,
            steps: style.steps.into(),
            fill: style.fill.into(),
            color: style.color,
            name: label.0,
            min: self.totals.min,
            max: self.totals.max,
            sum: self.totals.sum,
        }
    }
}

impl Plots {
    pub fn new(scratch: &Scratch, range: Range<i64>) -> Self {
        Self {
            series: Vec::new(),
            by_name: FxHashMap::default(),
            last_used: 0,
            points: Spool::new(scratch),
            range,
        }
    }

    /// Whether the program plotted nothing itself.
    pub fn is_empty(&self) -> bool {
        !self.series.iter().any(|series| series.user_label().is_some() && series.totals.points > 0)
    }

    fn position(&mut self, name: PlotName) -> usize {
        if self.series.get(self.last_used).is_none_or(|series| series.name != name) {
            self.last_used =
                self.by_name.get(&name).copied().unwrap_or_else(|| self.add_series(name));
        }
        self.last_used
    }

    #[cold]
    fn add_series(&mut self, name: PlotName) -> usize {
        let position = self.series.len();
        self.series.push(Series { name, style: None, totals: Totals::default(), early: None });
        self.by_name.insert(name, position);
        position
    }

    pub fn add_point(&mut self, name: PlotName, time: i64, value: f64, faults: &mut Faults) {
        if !value.is_finite() {
            return faults.note(Fault::NonFinitePlotValue);
        }
        let series = self.position(name);
        let point = PointRow { series: series as u32, time, value };
        if self.range.contains(&time) {
            self.store(point);
        } else if time < self.range.start
            && self.series[series].early.is_none_or(|early| early.time <= time)
        {
            self.series[series].early = Some(point);
        }
    }

    fn store(&mut self, point: PointRow) {
        let PointRow { series, value, .. } = point;
        self.series[series as usize].totals.add(Totals {
            points: 1,
            min: value,
            max: value,
            sum: value,
        });
        self.points.push(point);
    }

    pub fn set_style(&mut self, name: PlotName, style: PlotStyle) {
        let series = self.position(name);
        self.series[series].style = Some(style);
    }

    /// Joins the plots that have the same name.
    pub fn finish(&mut self, labels: &Labels) {
        for point in Vec::from_iter(self.series.iter().filter_map(|series| series.early)) {
            self.store(point);
        }
        let targets = labels.first_with_same_text(self.series.iter().map(Series::user_label));
        let mut points_moved = false;
        for (position, &target) in targets.iter().enumerate() {
            let Ok([target, twin]) = self.series.get_disjoint_mut([target, position]) else {
                continue;
            };
            target.style = twin.style.take().or(target.style);
            if twin.totals.points > 0 {
                target.totals.add(std::mem::take(&mut twin.totals));
                points_moved = true;
            }
        }
        if points_moved {
            self.points
                .rewrite(|row| PointRow { series: targets[row.series as usize] as u32, ..row });
        }
    }

    pub fn write(self, out: &mut Sink) -> io::Result<()> {
        let mut points = self.points.into_rows();
        let is_used = |series: &Series| series.totals.points > 0 || series.style.is_some();
        let used = || (0..).zip(&self.series).filter(|(_, series)| is_used(series));
        out.list(List::Plots, used().count() as u64)?;
        for (position, series) in used() {
            let mut plot = series.record();
            if out.version().swaps_plot_colors() {
                plot.color = plot.color.swap_bytes() >> 8;
            }
            out.write(plot)?;
            out.list(List::PlotPoints, series.totals.points)?;
            while let Some(PointRow { time, value, .. }) = points.next_in(position) {
                out.write(PlotPoint { time, value })?;
            }
        }
        Ok(())
    }
}
