//! Yuen's interval for trimmed means, on the logarithms of times.
//!
//! A run is the unit, since the calls within one share its noise. Logarithms make the interval one for a
//! ratio, and trimming keeps a run that the machine disturbed from hiding a change.

use std::f64::consts::FRAC_PI_2;

/// One run in this many is left out at each end.
const TRIM_ONE_IN: usize = 5;

/// Bounds on a change, as fractions of the base.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The geometric mean of the middle runs, in whole nanoseconds.
pub fn typical(ns: &[f64]) -> f64 {
    LogMean::of(ns, ns.len() / TRIM_ONE_IN).centre.exp_m1().round()
}

/// Bounds on the change from `base` to `new`, as fractions, that are wrong with the probability `risk`.
pub fn interval(base: &[f64], new: &[f64], risk: f64) -> Option<Interval> {
    let [before, after] = [base, new].map(|ns| LogMean::of(ns, ns.len() / TRIM_ONE_IN));
    let (variance, freedom) = match (base.len(), new.len()) {
        (0, _) | (_, 0) | (1, 1) => return None,
        // A single run is taken to vary as the other side's do, disturbed ones included.
        (1, runs) | (runs, 1) => {
            let all = LogMean::of(if base.len() == 1 { new } else { base }, 0);
            (all.variance * (runs + 1) as f64, all.freedom)
        }
        _ => {
            let variance = before.variance + after.variance;
            let parts = [&before, &after].map(|side| side.variance.powi(2) / side.freedom);
            (variance, variance.powi(2) / (parts[0] + parts[1]))
        }
    };
    let margin = if variance > 1e-24 { student_t(risk, freedom) * variance.sqrt() } else { 0.0 };
    let end = |margin: f64| (after.centre - before.centre + margin).exp_m1().min(f64::MAX);
    Some(Interval { low: end(-margin), high: end(margin) })
}

/// The trimmed mean of the logarithms of some times.
struct LogMean {
    centre: f64,
    /// Of `centre`.
    variance: f64,
    /// Degrees of freedom.
    freedom: f64,
}

impl LogMean {
    fn of(ns: &[f64], trim: usize) -> Self {
        let mut logs: Vec<_> = ns.iter().map(|ns| ns.ln_1p()).collect();
        logs.sort_by(f64::total_cmp);
        let last = logs.len().saturating_sub(trim + 1);
        let clamped: Vec<_> = (0..logs.len()).map(|at| logs[at.clamp(trim, last)]).collect();
        let middle = mean(&clamped);
        let squares: f64 = clamped.iter().map(|log| (log - middle).powi(2)).sum();
        let kept = &logs[trim..logs.len() - trim];
        let freedom = kept.len() as f64 - 1.0;
        Self { centre: mean(kept), variance: squares / (freedom * (freedom + 1.0)), freedom }
    }
}

/// The value that Student's t exceeds, in either direction, with the probability `risk`.
///
/// With t = √ν·cot(a), the density of the angle is sin(a)^(ν-1), which is summed from the tail inwards.
fn student_t(risk: f64, freedom: f64) -> f64 {
    const STEPS: usize = 1024;
    // The steps grow with the angle, so that a thin tail gets many.
    let angle = |step: f64| FRAC_PI_2 * (step / STEPS as f64).powi(2);
    let mass = |step: f64| angle(step + 0.5).sin().powf(freedom - 1.0) * (step + 0.5);
    let masses: Vec<_> = (0..STEPS).map(|step| mass(step as f64)).collect();
    let mut left = risk * masses.iter().sum::<f64>();
    for (step, mass) in masses.into_iter().enumerate() {
        if left < mass {
            return freedom.sqrt() / angle(step as f64 + left / mass).tan();
        }
        left -= mass;
    }
    0.0
}

#[test]
fn student_agrees_with_the_printed_tables() {
    let table = [
        (0.05, 1.0, 12.706),
        (0.05, 4.0, 2.776),
        (0.001, 2.0, 31.599),
        (0.001, 10.0, 4.587),
        (0.01, 120.0, 2.617),
    ];
    for (risk, freedom, expected) in table {
        let found = student_t(risk, freedom);
        assert!((found / expected - 1.0).abs() < 0.001, "{found} for {expected}");
    }
}

#[test]
fn intervals_hold_the_true_change_as_often_as_they_claim() {
    let mut seed = 0x7ace_u64;
    let mut uniform = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 11) as f64 / (1u64 << 53) as f64
    };
    for runs in [[2, 2], [3, 3], [5, 5], [10, 10], [10, 5], [10, 1]] {
        let misses = (0..1000).filter(|_| {
            // Bell-shaped noise, and one run in ten is slowed by up to a half.
            let mut run = |ns: f64| {
                let noise = 1.0 + 0.02 * (0..6).map(|_| uniform() - 0.5).sum::<f64>();
                ns * noise * if uniform() < 0.1 { 1.0 + uniform() / 2.0 } else { 1.0 }
            };
            let [base, new] = [(runs[0], 1e6), (runs[1], 1.2e6)]
                .map(|(runs, ns)| (0..runs).map(|_| run(ns)).collect::<Vec<_>>());
            let Interval { low, high } = interval(&base, &new, 0.05).unwrap();
            !(low..high).contains(&0.2)
        });
        let misses = misses.count();
        let allowed = if runs[1] == 1 { 90 } else { 60 };
        assert!((5..allowed).contains(&misses), "{misses} misses in 1000 with {runs:?} runs");
    }
}
