//! The zones of both sides, as rows.

use rustc_hash::FxHashMap;

use super::matching;
use super::rules::{Measure, Per};
use super::shared_names::SharedNames;
use super::statistics::mean;
use super::zone::{Rows, ZoneRuns, matched};
use crate::model::{Centre, NodeLabel, Options, Place, Profile, sum};

/// A run whose zones waited for a CPU in one part in this many of their time had a busy machine.
const BUSY_PARTS: u64 = 20;
/// With less of its time in other zones, a whole call says no more than its self time.
const MIN_INNER_SHARE: f64 = 0.02;

/// Whether the machine was busy in any run, and every run says when its threads ran.
pub fn needs_running_time<'a>(mut runs: impl Iterator<Item = &'a Profile> + Clone) -> bool {
    let was_busy = |run: &Profile| {
        let time = |part: fn(&Centre) -> u64| sum(run.zones.centres.iter().map(part));
        time(|centre| centre.queued_ns) > time(|centre| centre.self_ns) / BUSY_PARTS
    };
    runs.clone().any(was_busy) && runs.all(|run| !run.lacks_running_times())
}

/// No verdict depends on a cap, so a run with very many paths or names may be needed again. `read_again` gets
/// its side, its position there, and the options to read it with.
pub fn rows<E>(
    sides: [&[&Profile]; 2],
    measure: Measure,
    mut read_again: impl FnMut(usize, usize, &Options) -> Result<Profile, E>,
) -> Result<Rows, E> {
    let mut names = SharedNames::choose(sides.into_iter().flatten().copied());
    let mut again = [Vec::new(), Vec::new()];
    for side in 0..2 {
        for (run, profile) in sides[side].iter().enumerate() {
            let is_needed = names.needs_reading_again(profile);
            again[side]
                .push(is_needed.then(|| read_again(side, run, &names.options())).transpose()?);
        }
    }
    let runs = [0, 1].map(|side| {
        let readings = sides[side].iter().zip(&again[side]);
        Vec::from_iter(readings.map(|(first, second)| second.as_ref().unwrap_or(first)))
    });
    names.settle([&runs[0], &runs[1]]);
    let mut sides = runs.map(|runs| Side::of(runs, &names, measure.is_running_time));
    let positions = matching::pair(&sides[0].zones, &sides[1].zones);
    let own_ns =
        sides.each_ref().map(|side| Vec::from_iter(side.zones.iter().map(|zone| mean(&zone.ns))));
    for (at, side) in sides.iter_mut().enumerate() {
        let is_matched = matched(side.zones.len(), &positions, at);
        side.merge_unmatched(&is_matched, |run, options| read_again(at, run, options))?;
    }
    let mut rows =
        Rows::new([&sides[0].zones, &sides[1].zones], [&own_ns[0], &own_ns[1]], &positions);
    if measure.per == Per::Call {
        rows.wholes = whole_calls(&sides, &positions);
    }
    Ok(rows)
}

/// A benchmark's call also gets slower by making more calls of the zones inside it, which no time per call shows.
fn whole_calls(sides: &[Side; 2], positions: &[[usize; 2]]) -> Vec<[ZoneRuns; 2]> {
    let wholes =
        [0, 1].map(|at| sides[at].outermost_calls(&matched(sides[at].zones.len(), positions, at)));
    let both = |pair: &[usize; 2]| {
        let whole = [wholes[0].get(&pair[0])?.clone(), wholes[1].get(&pair[1])?.clone()];
        let has_inner = |at: usize| {
            mean(&sides[at].zones[pair[at]].ns) < (1.0 - MIN_INNER_SHARE) * mean(&whole[at].ns)
        };
        (has_inner(0) || has_inner(1)).then_some(whole)
    };
    positions.iter().filter_map(both).collect()
}

/// The runs of one build.
struct Side<'a> {
    runs: Vec<&'a Profile>,
    names: &'a SharedNames,
    is_running_time: bool,
    zones: Vec<ZoneRuns>,
    /// Positions in `zones`.
    positions: FxHashMap<Place, usize>,
}

impl<'a> Side<'a> {
    fn of(runs: Vec<&'a Profile>, names: &'a SharedNames, is_running_time: bool) -> Self {
        let mut zones = Vec::new();
        let mut positions = FxHashMap::default();
        for (run, profile) in runs.iter().enumerate() {
            for centre in &profile.zones.centres {
                let position =
                    *positions.entry(names.place_of(centre)).or_insert_with_key(|place| {
                        let file = centre.file_index.filter(|_| centre.span_place.is_none());
                        let path = file.map_or(&place.file, |file| &profile.files[file].path);
                        zones.push(ZoneRuns::new(place.clone(), path.clone(), runs.len()));
                        zones.len() - 1
                    });
                let zone = &mut zones[position];
                zone.calls[run] += centre.count as f64;
                zone.ns[run] += centre.self_ns as f64 * counted_share(centre, is_running_time);
                zone.by_median_ns[run] += match centre.durations.count() {
                    // A snapshot has only its sums to go by.
                    0 => centre.self_ns as f64,
                    calls => calls as f64 * centre.durations.quantile(0.5) as f64,
                };
                zone.by_fastest_ns[run] += centre.count as f64 * centre.durations.min() as f64;
                let left_out_ns = if is_running_time { centre.queued_ns } else { 0 };
                zone.total_ns += centre.total_ns.saturating_sub(left_out_ns) as f64;
            }
        }
        Self { runs, names, is_running_time, zones, positions }
    }

    /// Adds the time of the unmatched zones to the nearest matched zone around them. That way, adding or removing a
    /// zone's marker changes no figure, while adding work does.
    ///
    /// A run whose tree does not say what was around each zone is read once more, through `read_again`.
    fn merge_unmatched<E>(
        &mut self,
        is_matched: &[bool],
        mut read_again: impl FnMut(usize, &Options) -> Result<Profile, E>,
    ) -> Result<(), E> {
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
                self.take_merged(run, &read_again(run, &options)?, is_matched);
            } else {
                self.merge_along_tree(run, &zones, is_matched);
            }
        }
        Ok(())
    }

    /// The position in `zones` of each of a profile's cost centres.
    fn positions_in(&self, profile: &Profile) -> Vec<Option<usize>> {
        let centres = profile.zones.centres.iter();
        centres.map(|centre| self.positions.get(&self.names.place_of(centre)).copied()).collect()
    }

    /// The self time that counts of each node in a run's tree.
    fn node_times(&self, run: &Profile) -> Vec<f64> {
        let share = |label| match label {
            NodeLabel::Named(at) => {
                counted_share(&run.zones.centres[at as usize], self.is_running_time)
            }
            _ => 1.0,
        };
        run.zones.tree.nodes.iter().map(|node| node.self_ns as f64 * share(node.label)).collect()
    }

    fn merge_along_tree(&mut self, run: usize, zones: &[Option<usize>], is_matched: &[bool]) {
        let nodes = &self.runs[run].zones.tree.nodes;
        let times = self.node_times(self.runs[run]);
        let mut owners = vec![None::<usize>; nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                let own = zone_of(nodes[child].label, zones).filter(|&zone| is_matched[zone]);
                owners[child] = own.or(owners[parent]);
                if let (None, Some(owner)) = (own, owners[child]) {
                    self.zones[owner].ns[run] += times[child];
                }
            }
        }
    }

    /// `merged` was read with the matched zones as its owners.
    fn take_merged(&mut self, run: usize, merged: &Profile, is_matched: &[bool]) {
        let zones = self.positions_in(merged);
        // Several cost centres can be one zone.
        let mut added = FxHashMap::<usize, f64>::default();
        for node in &merged.zones.tree.nodes {
            if let Some(zone) = zone_of(node.label, &zones) {
                *added.entry(zone).or_default() += node.self_ns as f64;
            }
        }
        let mut unmatched = Centre::default();
        for (centre, zone) in merged.zones.centres.iter().zip(zones) {
            match zone.filter(|&zone| is_matched[zone]) {
                Some(zone) => *added.entry(zone).or_default() -= centre.self_ns as f64,
                None => {
                    unmatched.self_ns = unmatched.self_ns.saturating_add(centre.self_ns);
                    unmatched.queued_ns = unmatched.queued_ns.saturating_add(centre.queued_ns);
                }
            }
        }
        for (zone, ns) in added {
            self.zones[zone].ns[run] +=
                ns.max(0.0) * counted_share(&unmatched, self.is_running_time);
        }
    }

    /// The outermost matched zones that ran more than once, each with all that ran inside it.
    fn outermost_calls(&self, is_matched: &[bool]) -> FxHashMap<usize, ZoneRuns> {
        let mut wholes = FxHashMap::<usize, ZoneRuns>::default();
        for (run, profile) in self.runs.iter().enumerate() {
            let zones = self.positions_in(profile);
            let nodes = &profile.zones.tree.nodes;
            let mut owners = vec![None::<usize>; nodes.len()];
            for (at, (node, ns)) in nodes.iter().zip(self.node_times(profile)).enumerate() {
                let own =
                    zone_of(node.label, &zones).filter(|&zone| is_matched[zone] && node.count > 1);
                let Some(owner) = owners[at].or(own) else { continue };
                let whole = wholes.entry(owner).or_insert_with(|| {
                    let ZoneRuns { place, path, .. } = &self.zones[owner];
                    // With no medians of its own, it must not look like a zone without children.
                    ZoneRuns {
                        total_ns: f64::INFINITY,
                        ..ZoneRuns::new(place.clone(), path.clone(), self.runs.len())
                    }
                });
                whole.ns[run] += ns;
                whole.by_median_ns[run] += ns;
                if owners[at].is_none() {
                    whole.calls[run] += node.count as f64;
                }
                node.children.iter().for_each(|&child| owners[child] = Some(owner));
            }
        }
        wholes
    }
}

/// How much of a centre's self time is compared. Time in which it was blocked always is, as that is the program's own.
fn counted_share(centre: &Centre, is_running_time: bool) -> f64 {
    if is_running_time { 1.0 - centre.queued_ns as f64 / centre.self_ns.max(1) as f64 } else { 1.0 }
}

fn zone_of(label: NodeLabel, zones: &[Option<usize>]) -> Option<usize> {
    let NodeLabel::Named(centre) = label else { return None };
    zones[centre as usize]
}
