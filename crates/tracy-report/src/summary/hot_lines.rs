//! The JSON report's `hot_lines`.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::model::{Centre, File, Heat, HotSpot, MAX_PARTS_OF_LINE, OTHER, Profile, Rest, sum};

const MAX_HOT_LINES: usize = 100;

/// The hottest, and those after them.
pub fn hot_lines(profile: &Profile) -> (Vec<Value>, Rest) {
    let heat = if profile.main_heat == Heat::Samples { Heat::Samples } else { Heat::Zones };
    let mut lines = Vec::new();
    for file in &profile.files {
        let spots = file.spots.iter().filter(|spot| spot.heat == heat);
        lines.extend(spots.map(|spot| (file, spot, self_ns(profile, spot))));
    }
    lines.retain(|&(.., ns)| ns > 0);
    lines.sort_by_key(|&(.., ns)| Reverse(ns));
    let rest = Rest::cut(&mut lines, MAX_HOT_LINES, |&(.., ns)| ns);
    (lines.into_iter().map(|(file, spot, ns)| line(profile, file, spot, ns)).collect(), rest)
}

/// A block's heat leaves out waiting, but its self time does not.
fn self_ns(profile: &Profile, spot: &HotSpot) -> u64 {
    match spot.heat {
        Heat::Zones => sum(profile.centres_of(spot).map(|(_, centre)| centre.self_ns)),
        _ => spot.amount,
    }
}

fn line(profile: &Profile, file: &File, spot: &HotSpot, self_ns: u64) -> Value {
    let functions = spot.largest_functions().map(|(name, ns)| json!({"name": name, "self_ns": ns}));
    json!({
        "file": file.path, "line": spot.line, "last_line": spot.lines.end.saturating_sub(1),
        "from": if spot.heat == Heat::Samples { "samples" } else { "zones" },
        "self_ns": self_ns, "share": profile.share(self_ns),
        "source": file.source.as_ref().map(|source| source.line(spot.line).trim()),
        "functions": functions.collect::<Value>(),
        "callers": callers(profile, spot), "zones": zones(profile, spot),
    })
}

fn callers(profile: &Profile, spot: &HotSpot) -> Value {
    let (callers, rest) = spot.largest_callers();
    let callers = callers.iter().map(|caller| {
        json!({
            "function": caller.function, "file": profile.files[caller.site.file].path,
            "line": caller.site.line, "self_ns": caller.ns,
        })
    });
    let other = (!rest.is_empty())
        .then(|| json!({"function": OTHER, "file": null, "line": null, "self_ns": rest.amount}));
    callers.chain(other).collect()
}

fn zones(profile: &Profile, spot: &HotSpot) -> Value {
    let row = |name: &str, centre: Option<&Centre>, ns: Option<u64>| {
        json!({
            "name": name, "file": centre.map(|centre| &centre.file),
            "line": centre.map(|centre| centre.line), "self_ns": ns,
        })
    };
    if spot.heat != Heat::Samples {
        return json!([]);
    }
    if spot.zones.is_empty() {
        // Where the line stands does not say how much of its time a zone has.
        let around = profile.centres_of(spot).take(MAX_PARTS_OF_LINE);
        let other = (spot.centres.len() > MAX_PARTS_OF_LINE).then(|| row(OTHER, None, None));
        return around
            .map(|(_, centre)| row(&centre.name, Some(centre), None))
            .chain(other)
            .collect();
    }
    let by_time = spot.zones.iter().map(|&(zone, ns)| {
        let centre = zone.centre().map(|position| &profile.zones.centres[position]);
        row(profile.zone_name(zone), centre, Some(ns))
    });
    by_time.collect()
}
