//! Tells a change from noise.
//!
//! With several runs, a zone's change is an interval, and it counts only when the whole interval is beyond zero
//! or beyond the limit. With a single run on each side there is no spread to go by, so the size of the change
//! and the median call stand in for the interval.

use rustc_hash::FxHashMap;

use super::change::{Call, Change, Verdict};
use super::rules::{Measure, Rules, Subject};
use super::statistics::{self, Design, Estimate, Interval, mean, typical};
use super::zone::ZoneRuns;

/// With fewer calls, a zone's median says no more than its sum.
const MIN_CALLS_FOR_MEDIAN: f64 = 5.0;
/// Medians are of whole calls, so they stand for self time only where that is nearly all.
const MIN_SELF_SHARE_FOR_MEDIAN: f64 = 0.98;
/// How far the ratio of two medians can be off, as each comes from a histogram.
const MEDIANS_ERROR: f64 = 1.032;
/// The fastest call stands for all if it is at least this share of the mean call, in the quietest run.
const MIN_SHARE_OF_FASTEST: f64 = 0.7;
/// In a shorter call, the steps of the clock would decide.
const MIN_FASTEST_NS: f64 = 1000.0;
/// A function with fewer samples in all runs of each side is too small to judge.
const MIN_SAMPLES: f64 = 20.0;
/// The share of a function's added time that one caller or callee must have, to be named.
const MIN_SHARE_OF_CAUSE: f64 = 2.0 / 3.0;

#[derive(Clone)]
pub struct SignificanceTest {
    limit: Option<f64>,
    /// Zones with less time than this are too small to judge.
    min_ns: f64,
    /// The probability that one interval misses the truth.
    risk: f64,
    design: Design,
    /// Running times have no interruptions for a median to see through.
    uses_medians: bool,
}

impl SignificanceTest {
    /// `base_sum` is the sum of the base's zones. All `pairs` and that sum share `risk`.
    pub fn new<'a>(
        rules: &Rules,
        measure: Measure,
        risk: f64,
        base_sum: &ZoneRuns,
        pairs: impl Iterator<Item = &'a [ZoneRuns; 2]>,
    ) -> Self {
        let period_ns = match measure.subject {
            Subject::Zones | Subject::Benchmarks => None,
            Subject::Functions { period_ns } => Some(period_ns),
        };
        let mut test = Self {
            limit: rules.fail_above,
            min_ns: rules.min_share * typical(&base_sum.ns),
            risk,
            design: Design { is_paired: measure.is_paired, period_ns },
            uses_medians: !measure.is_running_time,
        };
        // Bonferroni's correction.
        let judged = pairs.filter(|pair| test.is_large_enough(pair)).count();
        test.risk /= (1 + judged) as f64;
        test
    }

    /// For the durations of whole runs, which a busy machine stretches the most.
    pub fn compare_durations(&self, pair: &[ZoneRuns; 2]) -> Change {
        let test = Self { design: Design { period_ns: None, ..self.design }, ..self.clone() };
        let mut change = test.compare(pair);
        if self.limit.is_some_and(|limit| change_of_quietest(pair) <= limit) {
            // The shortest runs show no loss, so a load may have met one side's turns more often.
            let is_slower = change.interval.is_some_and(|interval| interval.low > 0.0);
            change.verdict = match change.verdict {
                Verdict::Regression => Verdict::Unsure,
                Verdict::Unsure if is_slower => Verdict::Slower,
                Verdict::Unsure => Verdict::Noise,
                other => other,
            };
            change.is_open = change.verdict == Verdict::Unsure;
        }
        // A machine that was busier for one whole side gives the same.
        if change.verdict == Verdict::Regression && !self.design.is_paired {
            change.verdict = Verdict::Unsure;
        }
        change
    }

    pub fn compare(&self, pair: &[ZoneRuns; 2]) -> Change {
        let [base, new] = pair;
        let calls =
            Vec::from_iter(Call::ALL.into_iter().filter(|&call| self.stands_for_all(call, pair)));
        let risk = self.risk / (1 + calls.len()) as f64;
        let sums = statistics::estimate([&base.ns, &new.ns], self.design, risk);
        let by_calls = Vec::from_iter(
            calls.into_iter().map(|call| (call, self.estimate_by(call, pair, risk))),
        );
        let low = |(_, estimate): &(Call, Estimate)| {
            estimate.interval.map_or(0.0, |interval| interval.low)
        };
        let deciding =
            by_calls.iter().copied().filter(|&(_, estimate)| self.decides(estimate, pair, sums));
        let by_call = deciding.max_by(|a, b| low(a).total_cmp(&low(b)));
        let decided = by_call.map_or(sums, |(_, estimate)| estimate);
        let bounds = decided.interval.unwrap_or_else(|| self.single_run_bounds(pair, sums));
        let verdict = self.verdict(pair, decided, bounds);
        let cause = |sums: fn(&ZoneRuns) -> &FxHashMap<String, f64>| {
            verdict
                .is_loss()
                .then(|| main_cause(sums(base), sums(new), mean(&new.ns) - mean(&base.ns)))
                .flatten()
        };
        Change {
            places: [base.place.clone(), new.place.clone()],
            path: new.path.clone(),
            calls: [mean(&base.calls), mean(&new.calls)],
            ns: sums.ns,
            call_ns: None,
            change: sums.change,
            interval: sums.interval,
            by_call,
            verdict,
            is_open: self.is_open(verdict, pair, sums, &by_calls),
            caller: cause(|zone| &zone.by_caller).filter(|_| new.by_caller.len() > 1),
            callee: cause(|zone| &zone.by_callee),
        }
    }

    fn is_large_enough(&self, pair: &[ZoneRuns; 2]) -> bool {
        (0..2).any(|side| {
            let ns = &pair[side].ns;
            let has_samples =
                |period_ns: [f64; 2]| ns.iter().sum::<f64>() >= MIN_SAMPLES * period_ns[side];
            let usual_ns = if self.design.period_ns.is_some() { mean(ns) } else { typical(ns) };
            usual_ns >= self.min_ns.max(1.0) && self.design.period_ns.is_none_or(has_samples)
        })
    }

    fn stands_for_all(&self, call: Call, pair: &[ZoneRuns; 2]) -> bool {
        let are_calls_alike = |zone: &ZoneRuns| {
            share_of_fastest(zone) >= MIN_SHARE_OF_FASTEST
                && mean(&zone.by_fastest_ns) >= MIN_FASTEST_NS * mean(&zone.calls)
        };
        pair.iter().all(has_useful_median)
            && match call {
                Call::Median => self.uses_medians,
                Call::Fastest => pair.iter().all(are_calls_alike),
            }
    }

    fn estimate_by(&self, call: Call, [base, new]: &[ZoneRuns; 2], risk: f64) -> Estimate {
        let (times, errors) = match call {
            Call::Median => {
                ([&base.by_median_ns[..], &new.by_median_ns], [1.0 / MEDIANS_ERROR, MEDIANS_ERROR])
            }
            Call::Fastest => {
                // If the calls became more alike, the fastest has grown by more than the mean.
                let error = share_of_fastest(base) / share_of_fastest(new);
                ([&base.by_fastest_ns[..], &new.by_fastest_ns], [error.min(1.0), error.max(1.0)])
            }
        };
        let estimate = statistics::estimate(times, self.design, risk);
        let widen = |Interval { low, high }| Interval {
            low: (1.0 + low) * errors[0] - 1.0,
            high: (1.0 + high) * errors[1] - 1.0,
        };
        Estimate { interval: estimate.interval.map(widen), ..estimate }
    }

    /// A busy machine interrupts some calls of every run, and a busy core next door slows most of them down. That
    /// blurs the sums, but not the median or the fastest call. So one of those decides where it shows a change more
    /// clearly, unless the sums rule that change out.
    fn decides(&self, by_call: Estimate, pair: &[ZoneRuns; 2], sums: Estimate) -> bool {
        let Some((Interval { low, high }, of_sums)) = by_call.interval.zip(sums.interval) else {
            return false;
        };
        // The other calls may have got faster, which the quietest runs would show.
        let is_borne_out = change_of_quietest(pair) > low.min(self.limit.unwrap_or(0.0));
        let is_clearly_slower = low > of_sums.low.max(0.0) && low < of_sums.high && is_borne_out;
        let is_clearly_faster = (of_sums.low..of_sums.high.min(0.0)).contains(&high);
        // A small rise of one call must not hide that the sums may be far over the limit.
        let hides_regression = self.limit.is_some_and(|limit| low <= limit && sums.change > limit);
        (is_clearly_slower || is_clearly_faster) && !hides_regression
    }

    /// The change of a single run must be large beside the whole run, and must not come from a few calls that
    /// the scheduler interrupted.
    fn single_run_bounds(&self, pair: &[ZoneRuns; 2], sums: Estimate) -> Interval {
        let change = sums.change;
        let growth_ns = sums.ns[1] - sums.ns[0];
        let [base_ns, new_ns] = pair.each_ref().map(|zone| mean(&zone.by_median_ns));
        let has_median = pair.iter().all(|zone| mean(&zone.calls) >= MIN_CALLS_FOR_MEDIAN);
        let median_agrees = (new_ns - base_ns) / growth_ns >= 0.5;
        if growth_ns.abs() >= self.min_ns && (!has_median || median_agrees) {
            return Interval { low: change, high: change };
        }
        if growth_ns >= self.min_ns && pair.iter().all(has_useful_median) {
            // Interruptions may have inflated the change, but what the medians show of it is real.
            let by_median = new_ns / base_ns.max(1.0) / MEDIANS_ERROR - 1.0;
            return Interval { low: change.min(by_median), high: change };
        }
        Interval { low: change.min(0.0), high: change.max(0.0) }
    }

    fn verdict(&self, pair: &[ZoneRuns; 2], estimate: Estimate, bounds: Interval) -> Verdict {
        // By chance alone, half of all functions with few samples seem to be over a limit.
        let is_worth_doubt =
            self.design.period_ns.is_none() || estimate.ns[1] - estimate.ns[0] >= self.min_ns;
        match self.limit {
            _ if !self.is_large_enough(pair) => Verdict::TooSmall,
            Some(limit) if bounds.low > limit => Verdict::Regression,
            Some(limit) if estimate.change > limit && is_worth_doubt => Verdict::Unsure,
            _ if bounds.low > 0.0 => Verdict::Slower,
            _ if bounds.high < 0.0 => Verdict::Faster,
            _ => Verdict::Noise,
        }
    }

    fn is_open(
        &self,
        verdict: Verdict,
        pair: &[ZoneRuns; 2],
        sums: Estimate,
        by_calls: &[(Call, Estimate)],
    ) -> bool {
        let Some(limit) = self.limit else { return false };
        // Noise can also push a loss below the limit. The whole interval allows for every zone and every look, so
        // half of it is enough to rule that out.
        let may_be_over = |estimate: Estimate| {
            let high = estimate.interval.map_or(estimate.change, |interval| interval.high);
            let likely_most = ((1.0 + estimate.change) * (1.0 + high)).sqrt() - 1.0;
            likely_most > limit && likely_most * estimate.ns[0] >= self.min_ns
        };
        match (verdict, by_calls.iter().find(|(call, _)| *call == Call::Fastest)) {
            (Verdict::Regression | Verdict::TooSmall, _) => false,
            (Verdict::Unsure, _) => true,
            // The quietest runs would show a loss in the slower calls.
            (_, Some(&(_, fastest))) => {
                may_be_over(fastest) || may_be_over(sums) && change_of_quietest(pair) > limit
            }
            (_, None) => may_be_over(sums),
        }
    }
}

/// The fastest call over the mean call, in the run where they are closest.
fn share_of_fastest(zone: &ZoneRuns) -> f64 {
    let runs = zone.by_fastest_ns.iter().zip(&zone.ns);
    runs.map(|(fastest, all)| fastest / all.max(1.0)).fold(0.0, f64::max)
}

/// From the base's shortest run to the new side's.
fn change_of_quietest(pair: &[ZoneRuns; 2]) -> f64 {
    let [base, new] = pair.each_ref().map(|zone| zone.ns.iter().copied().fold(f64::MAX, f64::min));
    new / base.max(1.0) - 1.0
}

fn has_useful_median(zone: &ZoneRuns) -> bool {
    zone.calls.iter().all(|&calls| calls >= MIN_CALLS_FOR_MEDIAN)
        && zone.ns.iter().sum::<f64>() >= MIN_SELF_SHARE_FOR_MEDIAN * zone.total_ns
}

/// The name whose time grew by most of `growth_ns`.
fn main_cause(
    base: &FxHashMap<String, f64>,
    new: &FxHashMap<String, f64>,
    growth_ns: f64,
) -> Option<String> {
    let growths = new.iter().map(|(name, ns)| (name, ns - base.get(name).unwrap_or(&0.0)));
    let (name, most_ns) = growths.max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(a.0)))?;
    (growth_ns > 0.0 && most_ns >= MIN_SHARE_OF_CAUSE * growth_ns).then(|| name.clone())
}
