//! What makes the comparison of a program's runs less reliable.

use std::collections::HashSet;

use tracy_trace::Warning;
use tracy_trace::conventions::{EMPTY_WARNING, SAMPLE_WARNINGS};

use super::change::Change;
use super::rules::{Measure, Per, Rules, SIDES};
use super::statistics::mean;
use super::zone::Rows;
use crate::analysis::{ESTIMATED_DURATION_WARNING, LINELESS_WARNING};
use crate::model::Profile;
use crate::units;

/// The least share of a side's time that gets a warning if it is not judged.
const MIN_UNJUDGED_SHARE: f64 = 0.1;
/// Any two programs have a `main`. With less of their time in common functions, they have nothing else.
const MIN_COMMON_SHARE: f64 = 0.05;

/// Says where zones would have been needed. `is_blind` is for samples of a benchmark that runs for a fixed time.
pub fn about_subject(
    runs: [&[&Profile]; 2],
    measure: Measure,
    rules: &Rules,
    is_blind: bool,
) -> Vec<Warning> {
    let lacks_zones = |side: &usize| runs[*side].iter().all(|run| run.zones.centres.is_empty());
    let sides: Vec<_> = (0..2).filter(lacks_zones).map(|side| SIDES[side]).collect();
    let message = match sides[..] {
        [] => return Vec::new(),
        _ if is_blind => "it runs for a fixed time, so its samples cannot show that it got slower, and it is not \
                          judged; put a zone in the code that it times, on both sides"
            .into(),
        [side] if measure.is_of_zones() => {
            format!("{side} has no zones, and samples cannot stand in, as a side has none; put zones around the code to compare")
        }
        _ if measure.is_of_zones() => "there are no zones, and a side has no samples; put zones around the code to \
                                       compare, or sample a longer run"
            .into(),
        [side] => format!("{side} has no zones, so sampled functions are compared"),
        _ if rules.per == Some(Per::Call) => {
            "there are no zones, and samples do not count calls, so functions are compared per run".into()
        }
        _ if rules.per.is_none() && runs[1].iter().any(|run| run.label.is_bench) => {
            "there are no zones, so this benchmark is compared per run, which shows nothing if it runs for a fixed \
             time; put a zone in the code that it times, or if it does a fixed amount of work, pass `--per run`"
                .into()
        }
        _ => return Vec::new(),
    };
    vec![Warning::new("no-zones", message)]
}

pub fn have_nothing_in_common(rows: &Rows, measure: Measure) -> bool {
    let has_little_in_common =
        |side: usize| rows.own_ns[side] < MIN_COMMON_SHARE * rows.all_ns[side];
    if measure.is_of_zones() {
        !rows.all_ns.contains(&0.0) && rows.pairs.iter().flatten().all(|zone| mean(&zone.ns) == 0.0)
    } else {
        (0..2).all(has_little_in_common)
    }
}

/// Zones that only one side has, with no common zone around them, are in no verdict.
pub fn about_coverage(rows: &Rows, measure: Measure) -> Vec<Warning> {
    let noun = measure.noun();
    let mut warnings = Vec::new();
    if have_nothing_in_common(rows, measure) {
        let message = format!(
            "the two sides spend their time in different {noun}s, and have nothing in common to compare; \
             check that both are runs of the same program"
        );
        warnings.push(Warning::new("nothing-in-common", message));
    }
    let not_judged = |side: usize| {
        let judged_ns: f64 = rows.pairs.iter().map(|pair| mean(&pair[side].ns)).sum();
        let share = 1.0 - judged_ns / rows.all_ns[side];
        let fix = if measure.is_of_zones() {
            "put a zone with a fixed name around them"
        } else {
            "compare their times by eye"
        };
        let message = format!(
            "{} of the time in {} is not judged, as it is in {noun}s that the other side lacks; {fix}",
            units::percent(share),
            SIDES[side],
        );
        (share >= MIN_UNJUDGED_SHARE).then(|| Warning::new("not-judged", message))
    };
    warnings.extend((0..2).filter(|_| !rows.pairs.is_empty()).filter_map(not_judged));
    warnings
}

/// Each kind of problem in the runs of a side, once.
pub fn of_traces(runs: [&[&Profile]; 2], measure: Measure) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (side, runs) in SIDES.into_iter().zip(runs) {
        let mut seen = HashSet::new();
        for Warning { code, message, .. } in runs.iter().flat_map(|run| run.warnings()) {
            let is_of_samples =
                SAMPLE_WARNINGS.contains(&&**code) || code == ESTIMATED_DURATION_WARNING;
            let is_of_reports = [EMPTY_WARNING, LINELESS_WARNING].contains(&&**code);
            let is_unused = is_of_reports || is_of_samples && measure.is_of_zones();
            if !is_unused && seen.insert(code) {
                warnings.push(Warning::new(code, format!("in {side}: {message}")));
            }
        }
    }
    warnings
}

pub fn fewer_calls(per_call: &Change) -> Warning {
    let message = format!(
        "the calls of {} got slower ({}) while their number fell {}, as in a benchmark that runs for a fixed \
         time; judge them with `--per call`",
        per_call.subject(),
        per_call.figures(true),
        calls(per_call),
    );
    Warning::new("fewer-slower-calls", message)
}

pub fn more_calls(per_run: &Change) -> Warning {
    let message = format!(
        "{} takes longer in a run ({}), as its calls rose {}; judge that with `--per run`",
        per_run.subject(),
        per_run.figures(true),
        calls(per_run),
    );
    Warning::new("more-calls", message)
}

fn calls(change: &Change) -> String {
    let [before, after] = change.calls.map(|calls| units::count(calls.round() as u64));
    format!("from {before} to {after}")
}
