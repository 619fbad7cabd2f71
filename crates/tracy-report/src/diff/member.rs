//! The comparison of one program's runs. A suite has one for each of its executables.

use tracy_trace::Warning;

use super::change::{Change, Verdict};
use super::rules::{Measure, Per, Rules, Subject};
use super::significance::SignificanceTest;
use super::statistics::{mean, typical};
use super::suite::Pairing;
use super::zone::{Rows, UnmatchedZone, ZoneRuns};
use super::{functions, warnings, zones};
use crate::model::{Options, Profile};

/// Without a limit, the least loss by the other measure that gets a warning.
const DEFAULT_DOUBT: f64 = 0.05;
/// A shorter run is mostly the start of a process, and is timed too coarsely to judge.
pub const MIN_DURATION_NS: f64 = 30e6;

#[derive(Debug)]
pub struct Member {
    pub name: String,
    /// As its runs are labelled.
    pub label: String,
    pub programs: [String; 2],
    pub runs: [usize; 2],
    pub measure: Measure,
    /// All of `zones` as one, so that many small losses show.
    pub together: Change,
    /// Regressions first, then by the size of the change.
    pub zones: Vec<Change>,
    /// Per call, the outermost zones with all inside them. Per run, the run's duration.
    pub wholes: Vec<Change>,
    pub added: Vec<UnmatchedZone>,
    pub removed: Vec<UnmatchedZone>,
    /// The most that any of `zones` grew, without the time of the new zones inside it.
    pub most_own_growth_ns: f64,
    /// How much all zones together grew, whether or not both sides have them.
    pub growth_ns: f64,
    pub warnings: Vec<Warning>,
    /// Whether the sides have nothing in common, and nothing says that they are one program.
    is_unrelated: bool,
}

impl Member {
    /// `risk` is its share of the comparison's. `read_again` is as for [`zones::rows`].
    pub fn new<E>(
        pairing: &Pairing,
        runs: [&[&Profile]; 2],
        rules: &Rules,
        risk: f64,
        read_again: impl FnMut(usize, usize, &Options) -> Result<Profile, E>,
    ) -> Result<Self, E> {
        let measure = choose_measure(runs, rules, pairing.is_paired);
        let is_timed = || runs.into_iter().flatten().any(|run| functions::runs_for_fixed_time(run));
        let is_blind = !measure.is_of_zones() && rules.per != Some(Per::Run) && is_timed();
        let rows = match measure.subject {
            Subject::Zones | Subject::Benchmarks => zones::rows(runs, measure, read_again)?,
            Subject::Functions { .. } if is_blind => Rows::default(),
            Subject::Functions { .. } => functions::rows(runs),
        };
        let mut warnings = warnings::about_subject(runs, measure, rules, is_blind);
        warnings.extend(warnings::about_coverage(&rows, measure));
        warnings.extend(warnings::of_traces(runs, measure));

        let scale = |pairs: &[[ZoneRuns; 2]]| {
            Vec::from_iter(pairs.iter().map(|pair| scaled(pair, measure.per)))
        };
        let pairs = scale(&rows.pairs);
        let whole_pairs = scale(&rows.wholes);
        let sums = sum(&pairs, runs, measure);
        let test =
            SignificanceTest::new(rules, measure, risk, &sums[0], pairs.iter().chain(&whole_pairs));
        let mut zones = Vec::new();
        for pair in &rows.pairs {
            let mut change = compare(&test, pair, measure.per);
            warnings.extend(check_other_measure(&test, pair, &mut change, measure, rules));
            zones.push(change);
        }
        let mut wholes =
            Vec::from_iter(rows.wholes.iter().map(|pair| compare(&test, pair, measure.per)));
        wholes.retain(|whole| whole.verdict != Verdict::TooSmall);
        if measure.per == Per::Run && !is_blind {
            wholes.extend(compare_durations(&test, runs, measure, !zones.is_empty()));
        }
        for list in [&mut zones, &mut wholes] {
            list.sort_by(|a, b| {
                a.verdict
                    .rank()
                    .cmp(&b.verdict.rank())
                    .then(b.added_ns().abs().total_cmp(&a.added_ns().abs()))
            });
        }
        let mut together = test.compare(&sums);
        if measure.per == Per::Call {
            together.ns = sum(&rows.pairs, runs, measure).map(|sum| typical(&sum.ns));
        }
        let is_unrelated = !measure.is_paired && warnings::have_nothing_in_common(&rows, measure);
        let [removed, added] = rows.unmatched;
        Ok(Self {
            name: pairing.name.clone(),
            label: runs[1][0].label.member.clone(),
            programs: runs.map(|runs| runs[0].program.clone()),
            runs: runs.map(<[_]>::len),
            measure,
            together,
            zones,
            wholes,
            added,
            removed,
            most_own_growth_ns: rows.most_own_growth_ns,
            growth_ns: rows.all_ns[1] - rows.all_ns[0],
            warnings,
            is_unrelated,
        })
    }

    /// A whole, and then the sum of all zones, is included only when nothing smaller explains it.
    pub fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &Change> {
        let explains = move |list: &[Change]| {
            list.iter().any(|zone| [verdict, Verdict::Regression].contains(&zone.verdict))
        };
        let together = std::slice::from_ref(&self.together);
        // A run's duration holds all its samples, while the sum of all zones holds every whole call.
        let lists = if self.measure.per == Per::Call {
            [&self.zones, &self.wholes, together]
        } else {
            [&self.zones, together, &self.wholes]
        };
        let first = lists.into_iter().find(|list| explains(list));
        first.into_iter().flatten().filter(move |zone| zone.verdict == verdict)
    }

    pub fn has(&self, verdict: Verdict) -> bool {
        self.with_verdict(verdict).next().is_some()
    }

    /// Whether anything in it is large enough to have a verdict.
    pub fn is_judged(&self) -> bool {
        let mut sums = self.wholes.iter().chain([&self.together]);
        !self.is_unrelated && sums.any(|sum| sum.verdict != Verdict::TooSmall)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Change> {
        self.zones.iter().chain(&self.wholes).chain([&self.together])
    }

    /// Whether more runs could make it fail, or find the zone that it fails for.
    pub fn is_open(&self) -> bool {
        let has_failed =
            |list: &[Change]| list.iter().any(|zone| zone.verdict == Verdict::Regression);
        if self.has(Verdict::Regression) {
            return !has_failed(&self.zones)
                && self.zones.iter().any(|zone| zone.is_open && zone.verdict == Verdict::Unsure);
        }
        self.rows().any(|zone| zone.is_open)
    }

    pub fn is_too_small(&self, zone: &UnmatchedZone, min_share: f64) -> bool {
        zone.ns < min_share * self.together.ns[0]
    }

    pub fn is_whole(&self, change: &Change) -> bool {
        self.wholes.iter().any(|whole| std::ptr::eq(whole, change))
    }

    /// Per call, the sum of all zones has a change but no time.
    pub fn has_times(&self, change: &Change) -> bool {
        self.measure.per == Per::Run || change.call_ns.is_some()
    }

    /// A row and its change in one line.
    pub fn describe(&self, change: &Change) -> String {
        let scope = if self.is_whole(change) && self.measure.per == Per::Call {
            ", with the zones inside it"
        } else {
            ""
        };
        format!("{}{scope} ({})", change.subject(), change.figures(self.has_times(change)))
    }
}

fn choose_measure(runs: [&[&Profile]; 2], rules: &Rules, is_paired: bool) -> Measure {
    let both_have = |has: fn(&&Profile) -> bool| runs.iter().all(|runs| runs.iter().any(has));
    let all = runs.into_iter().flatten().copied();
    // Runs that took turns can be judged by their durations, even where one is too short for a sample.
    let are_sampled = both_have(|run| run.sample_count > 0)
        || is_paired && both_have(|run| run.sample_period_ns > 1);
    if !both_have(|run| !run.zones.centres.is_empty()) && are_sampled {
        let period_ns =
            runs.map(|runs| runs.iter().map(|run| run.sample_period_ns).max().unwrap_or(1) as f64);
        return Measure {
            subject: Subject::Functions { period_ns },
            per: Per::Run,
            is_running_time: false,
            is_paired,
        };
    }
    let by_default = if all.clone().any(|run| run.label.is_bench) { Per::Call } else { Per::Run };
    Measure {
        subject: if all.clone().all(|run| run.is_snapshot() && run.label.is_bench) {
            Subject::Benchmarks
        } else {
            Subject::Zones
        },
        per: rules.per.unwrap_or(by_default),
        is_running_time: zones::needs_running_time(all),
        is_paired,
    }
}

/// Per call, every run is given the base's number of calls. A zone then keeps its weight among the others.
fn scaled(pair: &[ZoneRuns; 2], per: Per) -> [ZoneRuns; 2] {
    match per {
        Per::Run => pair.clone(),
        Per::Call => pair.each_ref().map(|zone| zone.with_calls(base_calls(pair))),
    }
}

fn base_calls([base, _]: &[ZoneRuns; 2]) -> f64 {
    mean(&base.calls).max(1.0)
}

fn sum(pairs: &[[ZoneRuns; 2]], runs: [&[&Profile]; 2], measure: Measure) -> [ZoneRuns; 2] {
    [0, 1].map(|side| {
        let mut sum =
            ZoneRuns::named(format!("all {}s together", measure.noun()), runs[side].len());
        pairs.iter().for_each(|pair| sum.add(&pair[side]));
        sum
    })
}

fn compare(test: &SignificanceTest, pair: &[ZoneRuns; 2], per: Per) -> Change {
    let mut change = test.compare(&scaled(pair, per));
    if per == Per::Call {
        change.call_ns = Some(change.ns.map(|ns| ns / base_calls(pair)));
        change.ns = pair.each_ref().map(|zone| typical(&zone.ns));
    }
    change
}

/// A time per run hides calls that got slower and fewer, and a time per call hides that there are more.
fn check_other_measure(
    test: &SignificanceTest,
    pair: &[ZoneRuns; 2],
    change: &mut Change,
    measure: Measure,
    rules: &Rules,
) -> Option<Warning> {
    let doubt = rules.fail_above.unwrap_or(DEFAULT_DOUBT);
    let [before, after] = change.calls;
    let is_passed = !matches!(change.verdict, Verdict::Regression | Verdict::TooSmall);
    let warning = match measure.per {
        Per::Run if is_passed && after > 0.0 && after * (1.0 + doubt / 2.0) < before => {
            let per_call = compare(test, pair, Per::Call);
            (per_call.change > doubt).then(|| warnings::fewer_calls(&per_call))?
        }
        // Faster calls are more in a benchmark that runs for a fixed time, but then the sum stays.
        Per::Call if is_passed && after > before * (1.0 + doubt) => {
            let per_run = compare(test, pair, Per::Run);
            let least = per_run.interval.map_or(per_run.change, |interval| interval.low);
            (least > doubt && change.verdict != Verdict::Faster)
                .then(|| warnings::more_calls(&per_run))?
        }
        _ => return None,
    };
    if change.verdict == Verdict::Noise {
        change.verdict = Verdict::Unsure;
    }
    Some(warning)
}

/// Zones and samples can miss much of a run. Sides that did not take turns are compared only for a warning, and only
/// if they have no zones, which need not be meant to cover the run.
fn compare_durations(
    test: &SignificanceTest,
    runs: [&[&Profile]; 2],
    measure: Measure,
    has_rows: bool,
) -> Option<Change> {
    // A client takes time to start and to end.
    let [base_has_client, new_has_client] =
        runs.map(|runs| runs.iter().any(|run| run.has_client()));
    let is_wanted = measure.is_paired || has_rows && !measure.is_of_zones();
    if !is_wanted || base_has_client != new_has_client {
        return None;
    }
    let change = test.compare_durations(&runs.map(|runs| ZoneRuns {
        ns: runs.iter().map(|run| run.duration_ns as f64).collect(),
        ..ZoneRuns::named("the whole run".into(), runs.len())
    }));
    let is_long_enough = change.ns.iter().any(|&ns| ns >= MIN_DURATION_NS);
    (change.interval.is_some() && is_long_enough).then_some(change)
}
