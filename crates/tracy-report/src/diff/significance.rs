//! Tells a change from noise.
//!
//! With several runs, a zone's change is an interval, and it counts only when the whole interval is beyond zero
//! or beyond the limit. With a single run on each side there is no spread to go by, so the size of the change
//! and the median call stand in for the interval.

use super::statistics::{self, Interval};
use super::zone::ZoneRuns;
use crate::model::Place;
use crate::{Escaped, units};

/// How often all intervals of a comparison are meant to hold at once.
pub const CONFIDENCE: f64 = 0.95;
/// With fewer calls, a zone's median says no more than its sum.
const MIN_CALLS_FOR_MEDIAN: f64 = 5.0;
/// Medians are of whole calls, so they stand for self time only where that is nearly all.
const MIN_SELF_SHARE_FOR_MEDIAN: f64 = 0.98;
/// How far the ratio of two medians can be off, as each comes from a histogram.
const MEDIANS_ERROR: f64 = 1.032;

/// What counts as a change. Both are fractions: 0.05 is 5%.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rules {
    /// A zone that is slower by more than this is a regression. Without it, nothing is.
    pub fail_above: Option<f64>,
    /// Zones with less of all zones' time are too small to judge.
    pub min_share: f64,
}

impl Default for Rules {
    fn default() -> Self {
        Self { fail_above: None, min_share: 0.01 }
    }
}

/// A zone that both sides have.
#[derive(Debug)]
pub struct Change {
    pub places: [Place; 2],
    pub calls: [f64; 2],
    pub ns: [f64; 2],
    /// A fraction of the base's time, as are the interval's ends.
    pub change: f64,
    pub interval: Option<Interval>,
    /// Whether the figures come from `ZoneRuns::by_median_ns`.
    pub by_median: bool,
    pub verdict: Verdict,
}

impl Change {
    /// The zone and its change in one line.
    pub fn describe(&self) -> String {
        let [_, place] = &self.places;
        let subject = match place.file_and_line() {
            location if location.is_empty() => place.name.clone(),
            location => format!("`{}` at {location}", place.name),
        };
        let [base, new] = self.ns.map(|ns| units::time(ns as u64));
        format!(
            "{} ({}, from {base} to {new})",
            Escaped(&subject),
            units::signed_percent(self.change)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Regression,
    /// Measured above the limit, but noise could explain that.
    Unsure,
    Slower,
    Faster,
    Noise,
    TooSmall,
}

impl Verdict {
    /// The order in a table. Slower and faster zones are listed together.
    pub fn rank(self) -> u8 {
        (if self == Self::Faster { Self::Slower } else { self }) as u8
    }
}

/// An interval, and which of a zone's times it is about.
struct Estimate {
    interval: Interval,
    by_median: bool,
}

pub struct SignificanceTest {
    limit: Option<f64>,
    /// Zones with less time than this are too small to judge.
    min_ns: f64,
    /// The probability that one interval misses the truth.
    risk: f64,
}

impl SignificanceTest {
    /// `base_sum` is the sum of the base's zones in `pairs`.
    pub fn new(rules: &Rules, base_sum: &ZoneRuns, pairs: &[[&ZoneRuns; 2]]) -> Self {
        let min_ns = rules.min_share * statistics::typical(&base_sum.ns);
        let mut test = Self { limit: rules.fail_above, min_ns, risk: 1.0 - CONFIDENCE };
        // Bonferroni: the zones that are judged and their sum share the risk of a false alarm.
        let judged = pairs.iter().filter(|&&pair| test.is_large_enough(pair)).count();
        test.risk /= (1 + judged) as f64;
        test
    }

    pub fn compare(&self, pair: [&ZoneRuns; 2]) -> Change {
        let estimate = self.estimate(pair);
        let by_median = estimate.as_ref().is_some_and(|estimate| estimate.by_median);
        let interval = estimate.map(|estimate| estimate.interval);
        let ns = pair
            .map(|zone| statistics::typical(if by_median { &zone.by_median_ns } else { &zone.ns }));
        let growth_ns = ns[1] - ns[0];
        let change = growth_ns / ns[0].max(1.0);
        let bounds = interval.unwrap_or_else(|| self.single_run_bounds(pair, growth_ns, change));
        Change {
            places: pair.map(|zone| zone.place.clone()),
            calls: pair.map(|zone| statistics::mean(&zone.calls)),
            ns,
            change,
            interval,
            by_median,
            verdict: self.verdict(pair, change, bounds),
        }
    }

    fn is_large_enough(&self, pair: [&ZoneRuns; 2]) -> bool {
        pair.iter().any(|zone| statistics::typical(&zone.ns) >= self.min_ns.max(1.0))
    }

    /// `None` for single runs. On a busy machine some calls of every run are interrupted, which blurs the
    /// sums but not the medians. So the medians decide where they show a change more clearly, unless the
    /// sums rule that change out.
    fn estimate(&self, [base, new]: [&ZoneRuns; 2]) -> Option<Estimate> {
        if !(has_useful_median(base) && has_useful_median(new)) {
            let interval = statistics::interval(&base.ns, &new.ns, self.risk)?;
            return Some(Estimate { interval, by_median: false });
        }
        let sums = statistics::interval(&base.ns, &new.ns, self.risk / 2.0)?;
        let medians = statistics::interval(&base.by_median_ns, &new.by_median_ns, self.risk / 2.0)?;
        let medians = Interval {
            low: (1.0 + medians.low) / MEDIANS_ERROR - 1.0,
            high: (1.0 + medians.high) * MEDIANS_ERROR - 1.0,
        };
        let is_clearly_slower = (sums.low.max(0.0)..sums.high).contains(&medians.low);
        let is_clearly_faster = (sums.low..sums.high.min(0.0)).contains(&medians.high);
        // A small rise of the medians must not hide that the sums may be far over the limit.
        let hides_regression = self.limit.is_some_and(|limit| {
            medians.low <= limit
                && statistics::typical(&new.ns) > (1.0 + limit) * statistics::typical(&base.ns)
        });
        let by_median = (is_clearly_slower || is_clearly_faster) && !hides_regression;
        Some(Estimate { interval: if by_median { medians } else { sums }, by_median })
    }

    /// The change of a single run must be large beside the whole run, and must not come from a few calls that
    /// the scheduler interrupted.
    fn single_run_bounds(&self, pair: [&ZoneRuns; 2], growth_ns: f64, change: f64) -> Interval {
        let [base_ns, new_ns] = pair.map(|zone| statistics::mean(&zone.by_median_ns));
        let has_median =
            pair.iter().all(|zone| statistics::mean(&zone.calls) >= MIN_CALLS_FOR_MEDIAN);
        let median_agrees = (new_ns - base_ns) / growth_ns >= 0.5;
        if growth_ns.abs() >= self.min_ns && (!has_median || median_agrees) {
            return Interval { low: change, high: change };
        }
        if growth_ns >= self.min_ns && pair.into_iter().all(has_useful_median) {
            // Interruptions may have inflated the change, but what the medians show of it is real.
            let by_median = new_ns / base_ns.max(1.0) / MEDIANS_ERROR - 1.0;
            return Interval { low: change.min(by_median), high: change };
        }
        Interval { low: change.min(0.0), high: change.max(0.0) }
    }

    fn verdict(&self, pair: [&ZoneRuns; 2], change: f64, bounds: Interval) -> Verdict {
        match self.limit {
            _ if !self.is_large_enough(pair) => Verdict::TooSmall,
            Some(limit) if bounds.low > limit => Verdict::Regression,
            Some(limit) if change > limit => Verdict::Unsure,
            _ if bounds.low > 0.0 => Verdict::Slower,
            _ if bounds.high < 0.0 => Verdict::Faster,
            _ => Verdict::Noise,
        }
    }
}

fn has_useful_median(zone: &ZoneRuns) -> bool {
    zone.calls.iter().all(|&calls| calls >= MIN_CALLS_FOR_MEDIAN)
        && zone.ns.iter().sum::<f64>() >= MIN_SELF_SHARE_FOR_MEDIAN * zone.total_ns
}
