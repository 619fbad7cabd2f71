//! Finding the same zone in many runs, and again after the source changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::shared_names::SharedNames;
use super::statistics;
use super::zone::{UnmatchedZone, ZoneRuns};
use crate::model::{NodeLabel, Options, Place, Profile, Rest};

/// Of more zones with one name, the largest this many are paired by likeness, and the rest in source order.
const MAX_NAMESAKES: usize = 1 << 10;

/// The runs of one build.
pub struct Side<'a> {
    runs: Vec<&'a Profile>,
    names: &'a SharedNames,
    pub zones: Vec<ZoneRuns>,
    /// Positions in `zones`.
    positions: FxHashMap<Place, usize>,
}

impl<'a> Side<'a> {
    pub fn of(runs: Vec<&'a Profile>, names: &'a SharedNames) -> Self {
        let mut zones = Vec::new();
        let mut positions = FxHashMap::default();
        for (run, profile) in runs.iter().enumerate() {
            for centre in &profile.zones.centres {
                let position =
                    *positions.entry(names.place_of(centre)).or_insert_with_key(|place| {
                        zones.push(ZoneRuns::new(place.clone(), runs.len()));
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
            }
        }
        Self { runs, names, zones, positions }
    }

    /// Returns the unmatched zones, largest first, and adds their time to the nearest matched zone around them.
    /// That way, adding or removing a zone's marker changes no figure, while adding work does.
    ///
    /// A run whose tree does not say what was around each zone is read once more, through `read_again`.
    pub fn merge_unmatched<E>(
        &mut self,
        matched: impl Iterator<Item = usize>,
        mut read_again: impl FnMut(usize, &Options) -> Result<Profile, E>,
    ) -> Result<Vec<UnmatchedZone>, E> {
        let mut is_matched = vec![false; self.zones.len()];
        matched.for_each(|position| is_matched[position] = true);
        for (run, profile) in self.runs.clone().into_iter().enumerate() {
            let zones = self.positions_in(profile);
            if zones.iter().flatten().all(|&zone| is_matched[zone]) {
                continue;
            }
            if profile.zones.tree.has_lost_paths {
                let centres = profile.zones.centres.iter().zip(&zones);
                let owners = centres.filter(|(_, zone)| zone.is_some_and(|zone| is_matched[zone]));
                let owners = Some(owners.map(|(centre, _)| centre.place()).collect());
                let options = Options { owners, ..self.names.options() };
                self.take_merged(run, &read_again(run, &options)?);
            } else {
                self.merge_along_tree(run, &zones, &is_matched);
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
        Ok(unmatched)
    }

    /// The position in `zones` of each of a profile's cost centres.
    fn positions_in(&self, profile: &Profile) -> Vec<Option<usize>> {
        let centres = profile.zones.centres.iter();
        centres.map(|centre| self.positions.get(&self.names.place_of(centre)).copied()).collect()
    }

    fn merge_along_tree(&mut self, run: usize, zones: &[Option<usize>], is_matched: &[bool]) {
        let nodes = &self.runs[run].zones.tree.nodes;
        let mut owners = vec![None::<usize>; nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                let own = zone_of(nodes[child].label, zones).filter(|&zone| is_matched[zone]);
                owners[child] = own.or(owners[parent]);
                if let (None, Some(owner)) = (own, owners[child]) {
                    self.zones[owner].ns[run] += nodes[child].self_ns as f64;
                }
            }
        }
    }

    /// `merged` was read with the matched zones as its owners.
    fn take_merged(&mut self, run: usize, merged: &Profile) {
        let zones = self.positions_in(merged);
        // Several cost centres can be one zone.
        let mut sums = FxHashMap::<usize, f64>::default();
        for node in &merged.zones.tree.nodes {
            if let Some(zone) = zone_of(node.label, &zones) {
                *sums.entry(zone).or_default() += node.self_ns as f64;
            }
        }
        for (zone, ns) in sums {
            self.zones[zone].ns[run] = ns;
        }
    }
}

fn zone_of(label: NodeLabel, zones: &[Option<usize>]) -> Option<usize> {
    let NodeLabel::Named(centre) = label else { return None };
    zones[centre as usize]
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
            let mut take = |[from, to]: [usize; 2], taken: &mut [Vec<bool>; 2]| {
                if !taken[0][from] && !taken[1][to] {
                    taken[0][from] = true;
                    taken[1][to] = true;
                    pairs.push([from, to]);
                }
            };
            // Edits keep the zones' order, unless one was added or removed.
            if before.len() != after.len() {
                by_likeness(sides, &before, &after)
                    .into_iter()
                    .for_each(|pair| take(pair, &mut taken));
            }
            let [before, after] = [(0, before), (1, after)].map(|(side, mut zones)| {
                zones.retain(|&at| !taken[side][at]);
                zones
            });
            before.into_iter().zip(after).for_each(|(from, to)| take([from, to], &mut taken));
        }
    }
    pairs
}

/// Ways to pair the largest zones of one name, likeliest first.
fn by_likeness(sides: [&[ZoneRuns]; 2], before: &[usize], after: &[usize]) -> Vec<[usize; 2]> {
    let [before, after] = [(0, before), (1, after)].map(|(side, zones)| {
        let time = |&at: &usize| statistics::mean(&sides[side][at].ns) as u64;
        Rest::keep_largest(zones, MAX_NAMESAKES, time).0
    });
    let mut all: Vec<_> =
        before.iter().flat_map(|&&from| after.iter().map(move |&&to| [from, to])).collect();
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
