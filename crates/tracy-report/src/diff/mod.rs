//! Whether a change made a program slower, and where.

mod matching;
mod render;
mod statistics;

use tracy_trace::Warning;
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use crate::Profile;
use crate::model::Centre;
use matching::Side;

/// How often all intervals of a comparison are meant to hold at once.
const CONFIDENCE: f64 = 0.95;
/// With fewer calls, a zone's median says no more than its sum.
const CALLS_FOR_A_MEDIAN: f64 = 5.0;
/// Medians are of whole calls, so they speak for self time only where that is nearly all.
const SELF_SHARE_FOR_A_MEDIAN: f64 = 0.98;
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

/// Two sets of runs, compared by each zone's self time in a run.
#[derive(Debug)]
pub struct Comparison {
    rules: Rules,
    /// Of the base and of the new side, as is every pair in this module.
    programs: [String; 2],
    runs: [usize; 2],
    /// All of `zones` as one, so that many small losses show.
    together: Change,
    /// Regressions first, then by the size of the change.
    zones: Vec<Change>,
    added: Vec<Lone>,
    vanished: Vec<Lone>,
    warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Place {
    name: String,
    function: String,
    file: String,
    line: u32,
}

/// A zone that both sides have.
#[derive(Debug)]
struct Change {
    places: [Place; 2],
    calls: [f64; 2],
    ns: [f64; 2],
    /// A fraction of the base's time, as are the interval's ends.
    change: f64,
    interval: Option<(f64, f64)>,
    /// Whether the figures come from `Measured::steady_ns`.
    by_median: bool,
    verdict: Verdict,
}

/// A zone that only one side has.
#[derive(Debug)]
struct Lone {
    place: Place,
    calls: f64,
    ns: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Regression,
    /// Measured above the limit, but noise could explain that.
    Unsure,
    Slower,
    Faster,
    Noise,
    TooSmall,
}

/// One zone on one side, with a value for each run.
#[derive(Clone, Default)]
struct Measured {
    place: Place,
    calls: Vec<f64>,
    ns: Vec<f64>,
    /// Calls times the median call: the zone's time with its odd calls discounted.
    steady_ns: Vec<f64>,
    /// With its children, over all runs.
    whole_ns: f64,
}

impl Comparison {
    /// Each side is one run or several of the same program. The order of the runs does not matter.
    pub fn new(base: &[Profile], new: &[Profile], rules: &Rules) -> Self {
        let mut sides = [Side::of(base), Side::of(new)];
        let pairs = matching::pair(&sides[0].zones, &sides[1].zones);
        let vanished = sides[0].fold_all_but(pairs.iter().map(|pair| pair[0]));
        let added = sides[1].fold_all_but(pairs.iter().map(|pair| pair[1]));
        let pairs: Vec<_> =
            pairs.iter().map(|pair| [0, 1].map(|at| &sides[at].zones[pair[at]])).collect();

        let runs = [base.len(), new.len()];
        let sums = [0, 1].map(|at| Measured::sum(pairs.iter().map(|pair| pair[at]), runs[at]));
        let floor_ns = rules.min_share * statistics::typical(&sums[0].ns);
        let mut judge = Judge { limit: rules.fail_above, floor_ns, risk: 1.0 - CONFIDENCE };
        // Bonferroni: the zones that are judged and their sum share the risk of a false alarm.
        judge.risk /= (1 + pairs.iter().filter(|&&pair| judge.matters(pair)).count()) as f64;

        let mut zones: Vec<_> = pairs.iter().map(|&pair| judge.compare(pair)).collect();
        zones.sort_by(|a, b| {
            let size = |zone: &Change| (zone.ns[1] - zone.ns[0]).abs();
            a.verdict.rank().cmp(&b.verdict.rank()).then(size(b).total_cmp(&size(a)))
        });
        let programs =
            [base, new].map(|runs| runs.first().map(|run| run.program.clone()).unwrap_or_default());
        let together = judge.compare(sums.each_ref());
        let warnings = doubts(base, new);
        Self { rules: rules.clone(), programs, runs, together, zones, added, vanished, warnings }
    }

    /// Whether any zone is on both sides. Without one, nothing was judged.
    pub fn has_common_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    /// A line for each zone that is slower than [`Rules::fail_above`] allows.
    pub fn regressions(&self) -> Vec<String> {
        self.with_verdict(Verdict::Regression).map(Change::describe).collect()
    }

    /// What makes the result doubtful.
    pub fn warnings(&self) -> Vec<Warning> {
        let unsure = self.with_verdict(Verdict::Unsure).map(|zone| {
            let advice = "is over the limit, but noise could explain that; record more runs";
            Warning::new("unsure", format!("{} {advice}", zone.describe()))
        });
        self.warnings.iter().cloned().chain(unsure).collect()
    }

    /// The sum is named only when no single zone is.
    fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &Change> {
        let is_explained =
            self.zones.iter().any(|zone| [verdict, Verdict::Regression].contains(&zone.verdict));
        let together = Some(&self.together).filter(|_| !is_explained);
        self.zones.iter().chain(together).filter(move |zone| zone.verdict == verdict)
    }
}

struct Judge {
    limit: Option<f64>,
    floor_ns: f64,
    /// That one interval misses the truth.
    risk: f64,
}

impl Judge {
    fn matters(&self, pair: [&Measured; 2]) -> bool {
        pair.iter().any(|zone| statistics::typical(&zone.ns) >= self.floor_ns.max(1.0))
    }

    /// The interval, and whether it is the medians'. On a busy machine some calls of every run are
    /// interrupted, which blurs the sums but not the medians. So these decide where they show a change
    /// more clearly, unless the sums rule that change out.
    fn interval(&self, pair: [&Measured; 2]) -> Option<((f64, f64), bool)> {
        let [base, new] = pair;
        if !(base.has_telling_median() && new.has_telling_median()) {
            return Some((statistics::interval(&base.ns, &new.ns, self.risk)?, false));
        }
        let sums = statistics::interval(&base.ns, &new.ns, self.risk / 2.0)?;
        let medians = statistics::interval(&base.steady_ns, &new.steady_ns, self.risk / 2.0)?;
        let least = (1.0 + medians.0) / MEDIANS_ERROR - 1.0;
        let most = (1.0 + medians.1) * MEDIANS_ERROR - 1.0;
        let is_clearer =
            (sums.0.max(0.0)..sums.1).contains(&least) || (sums.0..sums.1.min(0.0)).contains(&most);
        // A small rise of the medians must not hide that the sums may be far over the limit.
        let hides_doubt = self.limit.is_some_and(|limit| {
            least <= limit
                && statistics::typical(&new.ns) > (1.0 + limit) * statistics::typical(&base.ns)
        });
        Some(if is_clearer && !hides_doubt { ((least, most), true) } else { (sums, false) })
    }

    fn compare(&self, pair: [&Measured; 2]) -> Change {
        let (interval, by_median) = self.interval(pair).unzip();
        let by_median = by_median == Some(true);
        let ns = pair
            .map(|zone| statistics::typical(if by_median { &zone.steady_ns } else { &zone.ns }));
        let calls = pair.map(|zone| statistics::mean(&zone.calls));
        let growth_ns = ns[1] - ns[0];
        let change = growth_ns / ns[0].max(1.0);

        // A single run has no spread to go by. Its change must be large beside the whole run, and must not
        // come from a few calls that the scheduler interrupted.
        let stands_out = || {
            let steady = pair.map(|zone| statistics::mean(&zone.steady_ns));
            let has_median = calls.iter().all(|&calls| calls >= CALLS_FOR_A_MEDIAN);
            growth_ns.abs() >= self.floor_ns
                && (!has_median || (steady[1] - steady[0]) / growth_ns >= 0.5)
        };
        let (least, most) = interval.unwrap_or_else(|| match stands_out() {
            true => (change, change),
            // Interruptions may have swollen the change, but what the medians show of it is real.
            false
                if growth_ns >= self.floor_ns
                    && pair.iter().all(|zone| zone.has_telling_median()) =>
            {
                let [base, new] = pair.map(|zone| statistics::mean(&zone.steady_ns));
                (change.min(new / base.max(1.0) / MEDIANS_ERROR - 1.0), change)
            }
            false => (change.min(0.0), change.max(0.0)),
        });
        let verdict = match self.limit {
            _ if !self.matters(pair) => Verdict::TooSmall,
            Some(limit) if least > limit => Verdict::Regression,
            Some(limit) if change > limit => Verdict::Unsure,
            _ if least > 0.0 => Verdict::Slower,
            _ if most < 0.0 => Verdict::Faster,
            _ => Verdict::Noise,
        };
        Change {
            places: pair.map(|zone| zone.place.clone()),
            calls,
            ns,
            change,
            interval,
            by_median,
            verdict,
        }
    }
}

impl Verdict {
    fn rank(self) -> u8 {
        (if self == Self::Faster { Self::Slower } else { self }) as u8
    }
}

impl Place {
    fn of(centre: &Centre) -> Self {
        let Centre { name, function, file, line, .. } = centre;
        Self { name: name.clone(), function: function.clone(), file: file.clone(), line: *line }
    }

    fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

impl Measured {
    fn new(place: Place, runs: usize) -> Self {
        Self {
            place,
            calls: vec![0.0; runs],
            ns: vec![0.0; runs],
            steady_ns: vec![0.0; runs],
            whole_ns: 0.0,
        }
    }

    fn has_telling_median(&self) -> bool {
        self.calls.iter().all(|&calls| calls >= CALLS_FOR_A_MEDIAN)
            && self.ns.iter().sum::<f64>() >= SELF_SHARE_FOR_A_MEDIAN * self.whole_ns
    }

    fn sum<'a>(zones: impl Iterator<Item = &'a Self>, runs: usize) -> Self {
        let mut sum =
            Self::new(Place { name: "all zones together".into(), ..Place::default() }, runs);
        for (zone, run) in zones.flat_map(|zone| (0..runs).map(move |run| (zone, run))) {
            sum.calls[run] += zone.calls[run];
            sum.ns[run] += zone.ns[run];
            sum.steady_ns[run] += zone.steady_ns[run];
            sum.whole_ns += zone.whole_ns / runs as f64;
        }
        sum
    }
}

fn doubts(base: &[Profile], new: &[Profile]) -> Vec<Warning> {
    let mut doubts = Vec::new();
    for (side, runs) in [("the base", base), ("the new side", new)] {
        if let Some(other) = runs.iter().find(|run| run.program != runs[0].program) {
            let (first, other) = (&runs[0].program, &other.program);
            let message =
                format!("{side} mixes runs of `{first}` and `{other}`; give each program a folder");
            doubts.push(Warning::new("mixed-programs", message));
        }
        let mut seen = std::collections::HashSet::new();
        let own = runs
            .iter()
            .flat_map(Profile::warnings)
            .filter(|warning| warning.code != NO_SAMPLES_WARNING && seen.insert(&warning.code));
        doubts.extend(
            own.map(|warning| {
                Warning::new(&warning.code, format!("in {side}: {}", warning.message))
            }),
        );
    }
    doubts
}
