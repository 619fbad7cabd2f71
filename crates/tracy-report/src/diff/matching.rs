//! Finding the same zone in many runs, and again after the source changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::statistics;
use super::zone::{Place, UnmatchedZone, ZoneRuns};
use crate::Profile;

/// Beyond this many candidate pairs, zones of one name are paired in source order.
const MAX_CANDIDATES: usize = 1 << 20;

/// The runs of one build.
pub struct Side<'a> {
    runs: &'a [Profile],
    pub zones: Vec<ZoneRuns>,
    /// For each run, the position in `zones` of each of its cost centres.
    positions: Vec<Vec<usize>>,
}

impl<'a> Side<'a> {
    pub fn of(runs: &'a [Profile]) -> Self {
        let mut zones = Vec::new();
        let mut known = FxHashMap::default();
        let mut positions = vec![Vec::new(); runs.len()];
        for (run, profile) in runs.iter().enumerate() {
            for centre in &profile.zones.centres {
                let position = *known.entry(Place::of(centre)).or_insert_with(|| {
                    zones.push(ZoneRuns::new(Place::of(centre), runs.len()));
                    zones.len() - 1
                });
                let zone = &mut zones[position];
                zone.calls[run] += centre.count as f64;
                zone.ns[run] += centre.self_ns as f64;
                zone.by_median_ns[run] += match centre.durations.count() {
                    // A snapshot has only its sums to go by.
                    0 => centre.self_ns as f64,
                    calls => calls as f64 * centre.durations.quantile(0.5) as f64,
                };
                zone.total_ns += centre.total_ns as f64;
                positions[run].push(position);
            }
        }
        Self { runs, zones, positions }
    }

    /// Returns the unmatched zones, largest first, and adds their time to the nearest matched zone around them.
    /// That way, adding or removing a zone's marker changes no figure, while adding work does.
    pub fn merge_unmatched(&mut self, matched: impl Iterator<Item = usize>) -> Vec<UnmatchedZone> {
        let mut is_matched = vec![false; self.zones.len()];
        matched.for_each(|position| is_matched[position] = true);
        for (run, profile) in self.runs.iter().enumerate() {
            let nodes = &profile.zones.tree.nodes;
            let mut owners = vec![None::<usize>; nodes.len()];
            for (parent, node) in nodes.iter().enumerate() {
                for &child in &node.children {
                    let zone = self.positions[run][nodes[child].label];
                    owners[child] = if is_matched[zone] { Some(zone) } else { owners[parent] };
                    if let Some(owner) = owners[child].filter(|&owner| owner != zone) {
                        self.zones[owner].ns[run] += nodes[child].self_ns as f64;
                    }
                }
            }
        }
        let unmatched = self.zones.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched);
        let mut unmatched: Vec<_> = unmatched
            .map(|(zone, _)| UnmatchedZone {
                place: zone.place.clone(),
                calls: statistics::mean(&zone.calls),
                ns: statistics::mean(&zone.ns),
            })
            .collect();
        unmatched.sort_by(|a, b| b.ns.total_cmp(&a.ns));
        unmatched
    }
}

/// Positions in `base` and `new` that are the same zone. A line number alone never decides.
pub fn pair(base: &[ZoneRuns], new: &[ZoneRuns]) -> Vec<[usize; 2]> {
    // What must agree besides the name, from the strictest test to the loosest.
    let tests: [fn(&Place) -> [&str; 2]; 5] = [
        |place| [&place.function, &place.file],
        |place| [&place.function, place.file_name()],
        |place| [&place.function, ""],
        |place| ["", place.file_name()],
        |_| ["", ""],
    ];
    let sides = [base, new];
    let mut pairs = Vec::new();
    let mut taken = sides.map(|zones| vec![false; zones.len()]);
    for test in tests {
        let mut groups = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (side, zones) in sides.into_iter().enumerate() {
            let mut free: Vec<_> = (0..zones.len()).filter(|&at| !taken[side][at]).collect();
            free.sort_by_key(|&at| (&zones[at].place.file, zones[at].place.line));
            for at in free {
                let place = &zones[at].place;
                groups.entry((&place.name, test(place))).or_default()[side].push(at);
            }
        }
        for [before, after] in groups.into_values() {
            for [from, to] in candidates(sides, &before, &after) {
                if !taken[0][from] && !taken[1][to] {
                    taken[0][from] = true;
                    taken[1][to] = true;
                    pairs.push([from, to]);
                }
            }
        }
    }
    pairs
}

/// Ways to pair zones of one name, likeliest first. Edits keep their order, unless one was added or removed.
fn candidates(sides: [&[ZoneRuns]; 2], before: &[usize], after: &[usize]) -> Vec<[usize; 2]> {
    if before.len() == after.len() || before.len().saturating_mul(after.len()) > MAX_CANDIDATES {
        return before.iter().zip(after).map(|(&from, &to)| [from, to]).collect();
    }
    let mut all: Vec<_> =
        before.iter().flat_map(|&from| after.iter().map(move |&to| [from, to])).collect();
    all.sort_by_cached_key(|&[from, to]| {
        let from = &sides[0][from];
        let to = &sides[1][to];
        let [first, second] = [from, to].map(|zone| zone.place.file.rsplit(['/', '\\']));
        let shared_path = first.zip(second).take_while(|(a, b)| a == b).count();
        let calls_apart =
            (statistics::mean(&from.calls) - statistics::mean(&to.calls)).abs() as u64;
        (Reverse(shared_path), calls_apart, from.place.line.abs_diff(to.place.line))
    });
    all
}
