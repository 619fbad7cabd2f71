//! A comparison as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::comparison::Comparison;
use super::significance::{CONFIDENCE, Change};
use super::zone::UnmatchedZone;
use crate::model::Place;
use crate::units::in_percent;

impl Comparison {
    /// Writes every figure. `schema` rises when a field changes its meaning or goes.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let side = |at: usize| json!({"program": self.programs[at], "run_count": self.runs[at]});
        let unmatched = |zones: &[UnmatchedZone]| {
            zones.iter().map(|zone| place_json(&zone.place, zone.calls, zone.ns)).collect::<Value>()
        };
        let warnings = self
            .warnings()
            .into_iter()
            .map(|warning| json!({"code": warning.code, "message": warning.message}));
        let all = json!({
            "schema": 1,
            "base": side(0),
            "new": side(1),
            "confidence_percent": self.together.interval.map(|_| in_percent(CONFIDENCE)),
            "fail_above_percent": self.rules.fail_above.map(in_percent),
            "min_share_percent": in_percent(self.rules.min_share),
            "regressed": !self.regressions().is_empty(),
            "together": change_json(&self.together),
            "zones": self.zones.iter().map(change_json).collect::<Value>(),
            "new_zones": unmatched(&self.added),
            "vanished_zones": unmatched(&self.removed),
            "warnings": warnings.collect::<Value>(),
        });
        writeln!(out, "{all:#}")
    }
}

fn change_json(zone: &Change) -> Value {
    let [base, new] = [0, 1].map(|at| place_json(&zone.places[at], zone.calls[at], zone.ns[at]));
    json!({
        "name": zone.places[1].name,
        "base": base,
        "new": new,
        "change_percent": in_percent(zone.change),
        "interval_percent": zone.interval.map(|interval| [interval.low, interval.high].map(in_percent)),
        "by_median": zone.by_median,
        "verdict": zone.verdict,
    })
}

fn place_json(place: &Place, calls: f64, ns: f64) -> Value {
    json!({
        "name": place.name, "file": place.file, "line": place.line,
        "count": calls.round() as u64, "self_ns": ns as u64,
    })
}
