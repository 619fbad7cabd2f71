//! The result of comparing two sets of runs.

use std::collections::HashSet;

use tracy_trace::Warning;
use tracy_trace::conventions::SAMPLE_WARNINGS;

use super::matching::{self, Side};
use super::shared_names::SharedNames;
use super::significance::{Change, Rules, SignificanceTest, Verdict};
use super::statistics::mean;
use super::zone::{UnmatchedZone, ZoneRuns};
use crate::analysis::ESTIMATED_DURATION_WARNING;
use crate::model::{Options, Profile};
use crate::units;

/// The least share of a side's time that gets a warning if it is not judged.
const MIN_UNJUDGED_SHARE: f64 = 0.1;

/// Two sets of runs, compared by each zone's self time in a run.
#[derive(Debug)]
pub struct Comparison {
    pub(super) rules: Rules,
    pub(super) programs: [String; 2],
    /// What the user calls the two sides.
    pub(super) names: [String; 2],
    pub(super) runs: [usize; 2],
    /// All of `zones` as one, so that many small losses show.
    pub(super) together: Change,
    /// Regressions first, then by the size of the change.
    pub(super) zones: Vec<Change>,
    pub(super) added: Vec<UnmatchedZone>,
    pub(super) removed: Vec<UnmatchedZone>,
    /// The most that any of `zones` grew, without the time of the new zones inside it.
    pub(super) most_own_growth_ns: f64,
    /// How much all zones together grew, whether or not both sides have them.
    pub(super) growth_ns: f64,
    input_warnings: Vec<Warning>,
}

impl Comparison {
    /// Each side is one run or several of the same program. The order of the runs does not matter.
    ///
    /// No verdict depends on a cap, so a run with very many paths or names may be needed again. `read_again`
    /// gets its side (0 for the base), its position there, and the options to read it with.
    pub fn new<E>(
        base: &[Profile],
        new: &[Profile],
        rules: &Rules,
        mut read_again: impl FnMut(usize, usize, &Options) -> Result<Profile, E>,
    ) -> Result<Self, E> {
        let mut names = SharedNames::choose(base.iter().chain(new));
        let mut with_names = |side: usize, runs: &[Profile]| -> Result<Vec<_>, E> {
            let read = |(run, profile)| {
                let is_needed = names.needs_reading_again(profile);
                is_needed.then(|| read_again(side, run, &names.options())).transpose()
            };
            runs.iter().enumerate().map(read).collect()
        };
        let base_again = with_names(0, base)?;
        let new_again = with_names(1, new)?;
        let base_runs = latest_readings(base, &base_again);
        let new_runs = latest_readings(new, &new_again);
        names.settle([&base_runs, &new_runs]);
        let mut base_side = Side::of(base_runs, &names);
        let mut new_side = Side::of(new_runs, &names);
        let positions = matching::pair(&base_side.zones, &new_side.zones);
        let growth = |&[in_base, in_new]: &[usize; 2]| {
            mean(&new_side.zones[in_new].ns) - mean(&base_side.zones[in_base].ns)
        };
        let most_own_growth_ns = positions.iter().map(growth).fold(0.0, f64::max);
        let total = |side: &Side| side.zones.iter().map(|zone| mean(&zone.ns)).sum::<f64>();
        let growth_ns = total(&new_side) - total(&base_side);
        let matched = |side: usize| positions.iter().map(move |pair| pair[side]);
        let removed =
            base_side.merge_unmatched(matched(0), |run, options| read_again(0, run, options))?;
        let added =
            new_side.merge_unmatched(matched(1), |run, options| read_again(1, run, options))?;
        let pairs: Vec<_> = positions
            .iter()
            .map(|&[in_base, in_new]| [&base_side.zones[in_base], &new_side.zones[in_new]])
            .collect();

        let base_sum = ZoneRuns::sum(pairs.iter().map(|&[zone, _]| zone), base.len());
        let new_sum = ZoneRuns::sum(pairs.iter().map(|&[_, zone]| zone), new.len());
        let test = SignificanceTest::new(rules, &base_sum, &pairs);
        let mut zones: Vec<_> = pairs.iter().map(|&pair| test.compare(pair)).collect();
        zones.sort_by(|a, b| {
            let size = |zone: &Change| (zone.ns[1] - zone.ns[0]).abs();
            a.verdict.rank().cmp(&b.verdict.rank()).then(size(b).total_cmp(&size(a)))
        });

        let mut input_warnings = warnings_about("the base", base);
        input_warnings.extend(warnings_about("the new side", new));
        if !pairs.is_empty() {
            input_warnings.extend(not_judged("the base", base, &base_sum));
            input_warnings.extend(not_judged("the new side", new, &new_sum));
        }
        let program =
            |runs: &[Profile]| runs.first().map(|run| run.program.clone()).unwrap_or_default();
        Ok(Self {
            rules: rules.clone(),
            programs: [program(base), program(new)],
            names: ["the base".into(), "the new side".into()],
            most_own_growth_ns,
            growth_ns,
            runs: [base.len(), new.len()],
            together: test.compare([&base_sum, &new_sum]),
            zones,
            added,
            removed,
            input_warnings,
        })
    }

    /// Gives the base and the new side the names under which the page shows them, such as their paths.
    pub fn name_sides(&mut self, names: [String; 2]) {
        self.names = names;
    }

    /// Whether any zone is on both sides. Without one, nothing was judged.
    pub fn has_common_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    /// A line for each zone that is slower than [`Rules::fail_above`] allows.
    pub fn regressions(&self) -> Vec<String> {
        self.with_verdict(Verdict::Regression).map(Change::describe).collect()
    }

    /// What makes the result less reliable.
    pub fn warnings(&self) -> Vec<Warning> {
        let unsure = self.with_verdict(Verdict::Unsure).map(|zone| {
            let advice = "is over the limit, but noise could explain that; record more runs";
            Warning::new("unsure", format!("{} {advice}", zone.describe()))
        });
        self.input_warnings.iter().cloned().chain(unsure).collect()
    }

    /// The sum of all zones is included only when no single zone explains it.
    pub(super) fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &Change> {
        let is_explained =
            self.zones.iter().any(|zone| [verdict, Verdict::Regression].contains(&zone.verdict));
        let together = (!is_explained).then_some(&self.together);
        self.zones.iter().chain(together).filter(move |zone| zone.verdict == verdict)
    }
}

fn latest_readings<'a>(first: &'a [Profile], second: &'a [Option<Profile>]) -> Vec<&'a Profile> {
    first.iter().zip(second).map(|(first, second)| second.as_ref().unwrap_or(first)).collect()
}

/// Zones that only one side has, with no common zone around them, are in no verdict.
fn not_judged(side: &str, runs: &[Profile], judged: &ZoneRuns) -> Option<Warning> {
    let centres = runs.iter().flat_map(|run| &run.zones.centres);
    let all_ns: f64 = centres.map(|centre| centre.self_ns as f64).sum();
    let share = 1.0 - judged.ns.iter().sum::<f64>() / all_ns;
    let message = format!(
        "{} of the time in {side} is not judged, as it is in zones that the other side lacks; put a zone \
         with a fixed name around them",
        units::percent(share)
    );
    (share >= MIN_UNJUDGED_SHARE).then(|| Warning::new("not-judged", message))
}

/// Each kind of problem in the runs of one side, once.
fn warnings_about(side: &str, runs: &[Profile]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if let Some(other) = runs.iter().find(|run| run.program != runs[0].program) {
        let message = format!(
            "{side} mixes runs of `{}` and `{}`; give each program a folder",
            runs[0].program, other.program
        );
        warnings.push(Warning::new("mixed-programs", message));
    }
    if runs.iter().all(|run| run.zones.centres.is_empty()) {
        let message = format!(
            "{side} has no zones, and samples are not compared; put zones around the code to compare, or \
             read both traces with `report`"
        );
        warnings.push(Warning::new("no-zones", message));
    }
    let mut seen = HashSet::new();
    for Warning { code, message, .. } in runs.iter().flat_map(Profile::warnings) {
        // A comparison uses neither samples nor the duration.
        let is_unused = SAMPLE_WARNINGS.contains(&&**code) || code == ESTIMATED_DURATION_WARNING;
        if !is_unused && seen.insert(code) {
            warnings.push(Warning::new(code, format!("in {side}: {message}")));
        }
    }
    warnings
}
