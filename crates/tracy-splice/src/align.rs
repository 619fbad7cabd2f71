//! Puts several traces on one clock, which is that of the first with anchors.

use std::ops::Range;

use tracy_trace::Anchor;

use crate::input::Input;

/// Clocks that part by less than this over a run are not corrected, so that durations stay as they are.
const MAX_DRIFT_NS: f64 = 20e3;
/// An anchor that goes by an event's arrival is only so exact.
const MAX_ESTIMATED_DRIFT_NS: f64 = 20e6;
/// No client measures its clock's rate worse than this.
const MAX_RATE_ERROR: f64 = 0.01;
/// If the date has moved further against a machine's clock, that machine has slept in between.
const MAX_DATE_STEP_NS: u64 = 10_000_000_000;
const SECOND: i64 = 1_000_000_000;

/// What the user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alignment {
    /// The best that the traces allow.
    #[default]
    Clock,
    /// All runs begin together.
    Start,
}

/// What a trace's place goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The others are put on its clock.
    Reference,
    /// The clock of a machine that it shares with the reference.
    Machine,
    /// The date at which it was recorded, to the precision of the machines' clocks.
    WallClock,
    /// The date in its header, which is in whole seconds.
    Date,
    /// Its run begins with the reference's.
    Start,
}

/// From an input's times to the new trace's.
#[derive(Clone, Copy, Debug, Default)]
pub struct TimeMap {
    pub shift: i64,
    /// How much faster the new clock runs, counted from `pivot`.
    rate: f64,
    pivot: i64,
}

impl TimeMap {
    #[inline(always)]
    pub fn apply(&self, time: i64) -> i64 {
        let drift = (time.wrapping_sub(self.pivot) as f64 * self.rate) as i64;
        time.saturating_add(self.shift).saturating_add(drift)
    }
}

/// A trace's clock against the date.
struct Line {
    time: i64,
    date_ns: i64,
    /// How much faster the date runs.
    rate: f64,
    max_drift_ns: f64,
    /// Equal for traces whose dates come from one machine's clock.
    machine: Option<usize>,
}

impl Line {
    fn date_at(&self, time: i64) -> i64 {
        let since = time.saturating_sub(self.time);
        self.date_ns.saturating_add(since).saturating_add((since as f64 * self.rate) as i64)
    }

    fn time_at(&self, date_ns: i64) -> i64 {
        let since = date_ns.saturating_sub(self.date_ns);
        let drift = since as f64 * self.rate / (1.0 + self.rate);
        self.time.saturating_add(since).saturating_sub(drift as i64)
    }

    /// For a trace without anchors. Its date is rounded down.
    fn of_header(input: &Input) -> Self {
        let seconds = i64::try_from(input.survey.header.capture_date).unwrap_or(0);
        let date_ns = seconds.saturating_mul(SECOND).saturating_add(SECOND / 2);
        Self { time: 0, date_ns, rate: 0.0, max_drift_ns: f64::INFINITY, machine: None }
    }
}

/// The machines seen so far, each with the dates at which its clock read 0.
#[derive(Default)]
struct Machines(Vec<(String, [i64; 2])>);

impl Machines {
    fn line(&mut self, anchors: &[Anchor]) -> Option<Line> {
        let first = anchors.iter().min_by_key(|anchor| anchor.time)?;
        let last = anchors.iter().max_by_key(|anchor| anchor.time)?;
        let rate = |from: i64, to: i64| {
            let span = last.time.saturating_sub(first.time).max(1) as f64;
            let rate = to.saturating_sub(from) as f64 / span - 1.0;
            if rate.abs() < MAX_RATE_ERROR { rate } else { 0.0 }
        };
        let Some((start, end)) = first.machine.as_ref().zip(last.machine.as_ref()) else {
            let Anchor { time, date_ns, .. } = *last;
            let rate = rate(first.date_ns, date_ns);
            return Some(Line {
                time,
                date_ns,
                rate,
                max_drift_ns: MAX_ESTIMATED_DRIFT_NS,
                machine: None,
            });
        };
        let zeros = [first.date_ns.saturating_sub(start.ns), last.date_ns.saturating_sub(end.ns)];
        let machine = self.position(&start.boot, zeros);
        Some(Line {
            time: first.time,
            date_ns: self.0[machine].1[0].saturating_add(start.ns),
            rate: rate(start.ns, end.ns),
            max_drift_ns: MAX_DRIFT_NS,
            machine: Some(machine),
        })
    }

    fn position(&mut self, boot: &str, zeros: [i64; 2]) -> usize {
        let is_near = |zero: &i64| zeros.iter().any(|own| own.abs_diff(*zero) <= MAX_DATE_STEP_NS);
        let known =
            self.0.iter().position(|(other, zeros)| other == boot && zeros.iter().any(is_near));
        known.unwrap_or_else(|| {
            self.0.push((boot.into(), zeros));
            self.0.len() - 1
        })
    }
}

/// Maps each input's times to the reference's.
pub fn align(inputs: &[&Input], alignment: Alignment) -> Vec<(TimeMap, Basis)> {
    let mut machines = Machines::default();
    let anchored =
        |input: &&Input| machines.line(&Vec::from_iter(input.infos(Anchor::from_app_info)));
    let lines: Vec<_> = inputs.iter().map(anchored).collect();
    let has_anchors: Vec<_> = lines.iter().map(Option::is_some).collect();
    let lines: Vec<_> = lines
        .into_iter()
        .zip(inputs)
        .map(|(line, input)| line.unwrap_or(Line::of_header(input)))
        .collect();
    let reference = has_anchors.iter().position(|&has_any| has_any).unwrap_or(0);

    let place = |position: usize| {
        let times = inputs[position].times();
        let wanted = inputs[reference].times();
        let map = map_between(&lines[position], &lines[reference], &times);
        // Whole seconds can only tell runs that were recorded together from those that were not.
        let overlaps = map.apply(times.start) < wanted.end.saturating_add(SECOND)
            && map.apply(times.end) > wanted.start.saturating_sub(SECOND);
        let machine = lines[position].machine;
        let basis = match alignment {
            _ if position == reference => return (TimeMap::default(), Basis::Reference),
            Alignment::Clock if machine.is_some() && machine == lines[reference].machine => {
                Basis::Machine
            }
            Alignment::Clock if has_anchors[position] => Basis::WallClock,
            Alignment::Clock if overlaps => Basis::Date,
            _ => {
                return (
                    TimeMap { shift: wanted.start - times.start, ..TimeMap::default() },
                    Basis::Start,
                );
            }
        };
        (map, basis)
    };
    (0..inputs.len()).map(place).collect()
}

fn map_between(own: &Line, reference: &Line, times: &Range<i64>) -> TimeMap {
    let pivot = times.start.midpoint(times.end);
    let rate = (1.0 + own.rate) / (1.0 + reference.rate) - 1.0;
    let drift_ns = rate.abs() * times.end.saturating_sub(pivot) as f64;
    let is_noticeable = drift_ns > own.max_drift_ns;
    let shift = reference.time_at(own.date_at(pivot)).saturating_sub(pivot);
    TimeMap { shift, rate: if is_noticeable { rate } else { 0.0 }, pivot }
}
