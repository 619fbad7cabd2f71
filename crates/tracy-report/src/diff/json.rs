//! A comparison as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::change::{Call, Change, Verdict};
use super::comparison::Comparison;
use super::member::Member;
use super::rules::CONFIDENCE;
use super::statistics::Interval;
use super::zone::UnmatchedZone;
use crate::model::Place;
use crate::units::in_percent;

impl Comparison {
    /// Writes every figure. `schema` rises when a field changes its meaning or goes.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let members = &self.members;
        let side = |at: usize| {
            let program = members.first().map(|member| &*member.programs[at]).unwrap_or_default();
            let runs = members.iter().map(|member| member.runs[at]).max().unwrap_or(0);
            json!({"program": program, "run_count": runs, "revision": self.has_revisions.then_some(&self.names[at])})
        };
        let changes = |list: fn(&Member) -> &Vec<Change>| {
            let rows = members.iter().flat_map(|member| {
                list(member).iter().map(|zone| of_member(member, change_json(zone)))
            });
            rows.collect::<Value>()
        };
        let unmatched = |list: fn(&Member) -> &Vec<UnmatchedZone>| {
            let row = |member, zone: &UnmatchedZone| {
                of_member(member, place_json(&zone.place, zone.calls, zone.ns))
            };
            members
                .iter()
                .flat_map(|member| list(member).iter().map(move |zone| row(member, zone)))
                .collect::<Value>()
        };
        let warnings = self
            .warnings()
            .into_iter()
            .map(|warning| json!({"code": warning.code, "message": warning.message}));
        let has_intervals = members.iter().any(|member| member.together.interval.is_some());
        let all = json!({
            "schema": 1,
            "base": side(0),
            "new": side(1),
            "confidence_percent": has_intervals.then(|| in_percent(CONFIDENCE)),
            "fail_above_percent": self.rules.fail_above.map(in_percent),
            "min_share_percent": in_percent(self.rules.min_share),
            "regressed": !self.regressions().is_empty(),
            "executables": members.iter().map(member_json).collect::<Value>(),
            "together": change_json(&together(members)),
            "zones": changes(|member| &member.zones),
            "wholes": changes(|member| &member.wholes),
            "new_zones": unmatched(|member| &member.added),
            "vanished_zones": unmatched(|member| &member.removed),
            "warnings": warnings.collect::<Value>(),
        });
        writeln!(out, "{all:#}")
    }
}

fn member_json(member: &Member) -> Value {
    let measure = member.measure;
    json!({
        "name": member.name,
        "run_counts": member.runs,
        "compared": format!("{}s", measure.noun()),
        "per": measure.per,
        "by_running_time": measure.is_running_time,
        "by_turns": measure.is_paired,
        "together": change_json(&member.together),
    })
}

fn of_member(member: &Member, mut row: Value) -> Value {
    row["executable"] = member.name.clone().into();
    row
}

/// A suite's sums, with the worst of their verdicts. Their intervals hold at once, so their weighted mean does too.
fn together(members: &[Member]) -> Change {
    let sums: Vec<&Change> = members.iter().map(|member| &member.together).collect();
    if let [only] = sums[..] {
        return only.clone();
    }
    let total = |part: &dyn Fn(&Change) -> f64| sums.iter().map(|sum| part(sum)).sum::<f64>();
    let ns = [0, 1].map(|side| total(&|sum| sum.ns[side]));
    let weighted =
        |part: &dyn Fn(&Change) -> f64| total(&|sum| part(sum) * (sum.ns[0] / ns[0].max(1.0)));
    let end = |of: fn(Interval) -> f64| weighted(&|sum| sum.interval.map_or(sum.change, of));
    let has_intervals = sums.iter().any(|sum| sum.interval.is_some());
    let place = Place { name: "all zones together".into(), ..Place::default() };
    Change {
        places: [place.clone(), place],
        path: String::new(),
        calls: [0, 1].map(|side| total(&|sum| sum.calls[side])),
        ns,
        call_ns: None,
        change: weighted(&|sum| sum.change),
        interval: has_intervals
            .then(|| Interval { low: end(|one| one.low), high: end(|one| one.high) }),
        by_call: None,
        verdict: sums
            .iter()
            .map(|sum| sum.verdict)
            .min_by_key(|&verdict| verdict as u8)
            .unwrap_or(Verdict::TooSmall),
        is_open: false,
        caller: None,
        callee: None,
    }
}

fn change_json(zone: &Change) -> Value {
    let [base, new] = [0, 1].map(|at| {
        let mut side = place_json(&zone.places[at], zone.calls[at], zone.ns[at]);
        side["call_ns"] = zone.call_ns.map(|ns| (ns[at] * 1000.0).round() / 1000.0).into();
        side
    });
    let percents = |interval: Option<Interval>| {
        interval.map(|interval| [interval.low, interval.high].map(in_percent))
    };
    json!({
        "name": zone.places[1].name,
        "base": base,
        "new": new,
        "change_percent": in_percent(zone.change),
        "interval_percent": percents(zone.interval),
        "by_median": zone.is_decided_by(Call::Median),
        "by_fastest": zone.is_decided_by(Call::Fastest),
        "call_interval_percent": percents(zone.by_call.and_then(|(_, estimate)| estimate.interval)),
        "mostly_under": zone.caller,
        "mostly_in": zone.callee,
        "verdict": zone.verdict,
    })
}

fn place_json(place: &Place, calls: f64, ns: f64) -> Value {
    json!({
        "name": place.name, "file": place.file, "line": place.line,
        "count": calls.round() as u64, "self_ns": ns as u64,
    })
}
