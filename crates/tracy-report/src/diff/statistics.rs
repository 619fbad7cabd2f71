//! Yuen's interval for trimmed means, on the logarithms of times.
//!
//! A run is the unit, since the calls within one share its noise. Logarithms make the interval one for a
//! ratio, and trimming keeps a run that the machine disturbed from hiding a change. Where the sides took turns,
//! a turn is the unit: what slowed both of its runs then cancels out.

use std::f64::consts::FRAC_PI_2;

/// One run in this many is left out at each end.
const TRIM_ONE_IN: usize = 5;
/// With so many degrees of freedom, Student's distribution is the normal one to within 2%.
const NORMAL_FREEDOM: f64 = 200.0;

/// Bounds on a change, as fractions of the base.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// How the times of two sides came about.
#[derive(Clone, Copy, Default)]
pub struct Design {
    /// Whether the runs at one position are those of one turn.
    pub is_paired: bool,
    /// For times that are counts of samples, what one stands for on each side.
    pub period_ns: Option<[f64; 2]>,
}

/// The change from the base to the new side.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// Typical times, in whole nanoseconds.
    pub ns: [f64; 2],
    /// A fraction of the base's.
    pub change: f64,
    /// Absent where nothing tells how much the times vary.
    pub interval: Option<Interval>,
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The geometric mean of the middle runs, in whole nanoseconds.
pub fn typical(ns: &[f64]) -> f64 {
    LogMean::trimmed(logs(ns, 1.0)).centre.exp_m1().round()
}

/// `offset` gives zero a logarithm.
fn logs(ns: &[f64], offset: f64) -> Vec<f64> {
    ns.iter().map(|ns| (ns + offset).ln()).collect()
}

/// Its interval misses the true change with the probability `risk`.
pub fn estimate(sides: [&[f64]; 2], design: Design, risk: f64) -> Estimate {
    let offset = design.period_ns.map_or(1.0, |[base, new]| base.max(new));
    let [base, new] = sides.map(|ns| logs(ns, offset));
    let before = LogMean::trimmed(base.clone());
    let after = LogMean::trimmed(new.clone());
    let mut difference = after.centre - before.centre;
    let spread = match (base.len(), new.len()) {
        (0, _) | (_, 0) | (1, 1) => None,
        // A single run is taken to vary as the other side's do, disturbed ones included.
        (1, runs) | (runs, 1) => {
            let all = LogMean::of(if base.len() == 1 { new } else { base }, 0);
            Some((all.variance * (runs + 1) as f64, all.freedom))
        }
        _ if design.is_paired => {
            let turns =
                LogMean::trimmed(base.iter().zip(new).map(|(base, new)| new - base).collect());
            difference = turns.centre;
            Some((turns.variance, turns.freedom))
        }
        _ => {
            let variance = before.variance + after.variance;
            let parts = [&before, &after].map(|side| side.variance.powi(2) / side.freedom);
            Some((variance, variance.powi(2) / (parts[0] + parts[1])))
        }
    };
    let between_runs = spread.map(|(variance, freedom)| margin(variance, freedom, risk));
    // The spread between runs holds the sampling error, but a few runs can agree by chance.
    let of_sampling = design.period_ns.map(|period_ns| {
        let samples = |side: usize| sides[side].iter().sum::<f64>() / period_ns[side];
        // That of a count's logarithm, where the offset has added a sample to each run.
        let of_side =
            |side| (samples(side) + 1.0) / (samples(side) + sides[side].len() as f64).powi(2);
        let variance = of_side(0) + of_side(1);
        margin(variance, NORMAL_FREEDOM, risk)
    });
    let margin = between_runs.into_iter().chain(of_sampling).reduce(f64::max);

    let time_at = |difference: f64| ((before.centre + difference).exp() - offset).max(0.0);
    let ns = [0.0, difference].map(|difference| time_at(difference).round());
    let change_at = |margin: f64| {
        let growth_ns = time_at(difference + margin).round() - ns[0];
        (growth_ns / ns[0].max(1.0)).min(f64::MAX)
    };
    let interval =
        margin.map(|margin| Interval { low: change_at(-margin), high: change_at(margin) });
    Estimate { ns, change: change_at(0.0), interval }
}

fn margin(variance: f64, freedom: f64, risk: f64) -> f64 {
    if variance > 1e-24 { student_t(risk, freedom) * variance.sqrt() } else { 0.0 }
}

/// The trimmed mean of some logarithms.
struct LogMean {
    centre: f64,
    /// Of `centre`.
    variance: f64,
    /// Degrees of freedom.
    freedom: f64,
}

impl LogMean {
    fn trimmed(logs: Vec<f64>) -> Self {
        let trim = logs.len() / TRIM_ONE_IN;
        Self::of(logs, trim)
    }

    fn of(mut logs: Vec<f64>, trim: usize) -> Self {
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

#[cfg(test)]
fn random_numbers() -> impl FnMut() -> f64 {
    let mut seed = 0x7ace_u64;
    move || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// In how many of 1,000 tries the interval misses a change of 20%.
#[cfg(test)]
fn misses(design: Design, mut sides: impl FnMut() -> [Vec<f64>; 2]) -> usize {
    let is_missed = |_: &usize| {
        let [base, new] = sides();
        let Interval { low, high } = estimate([&base, &new], design, 0.05).interval.unwrap();
        !(low..high).contains(&0.2)
    };
    (0..1000).filter(is_missed).count()
}

#[test]
fn intervals_hold_the_true_change_as_often_as_they_claim() {
    let mut uniform = random_numbers();
    for runs in [[2, 2], [3, 3], [5, 5], [10, 10], [10, 5], [10, 1]] {
        let misses = misses(Design::default(), || {
            // Bell-shaped noise, and one run in ten is slowed by up to a half.
            let mut run = |ns: f64| {
                let noise = 1.0 + 0.02 * (0..6).map(|_| uniform() - 0.5).sum::<f64>();
                ns * noise * if uniform() < 0.1 { 1.0 + uniform() / 2.0 } else { 1.0 }
            };
            [(runs[0], 1e6), (runs[1], 1.2e6)]
                .map(|(runs, ns)| (0..runs).map(|_| run(ns)).collect())
        });
        let allowed = if runs[1] == 1 { 90 } else { 60 };
        assert!((5..allowed).contains(&misses), "{misses} misses in 1000 with {runs:?} runs");
    }
}

#[test]
fn turns_cancel_a_load_that_comes_and_goes() {
    let mut uniform = random_numbers();
    let mut sides = || {
        let loads: Vec<f64> = (0..10).map(|_| 1.0 + uniform()).collect();
        [1e6, 1.2e6]
            .map(|ns| Vec::from_iter(loads.iter().map(|load| ns * load * (1.0 + 0.04 * uniform()))))
    };
    let paired = Design { is_paired: true, period_ns: None };
    let [base, new] = sides();
    let low = |design| estimate([&base, &new], design, 0.05).interval.unwrap().low;
    assert!(low(paired) > 0.15 && low(Design::default()) < 0.05);
    let misses = misses(paired, sides);
    assert!((20..80).contains(&misses), "{misses} misses in 1000");
}

#[test]
fn intervals_of_samples_hold_the_true_change() {
    let mut uniform = random_numbers();
    let design = Design { is_paired: false, period_ns: Some([1e6; 2]) };
    for runs in [1, 5] {
        let misses = misses(design, || {
            let mut run = |share| (0..1000).filter(|_| uniform() < share).count() as f64 * 1e6;
            [0.05, 0.06].map(|share| (0..runs).map(|_| run(share)).collect())
        });
        assert!((2..70).contains(&misses), "{misses} misses in 1000 with {runs} runs");
    }
}
