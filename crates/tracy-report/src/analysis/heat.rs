//! Puts costs on source lines.
//!
//! A zone's self time covers the block in which it is declared. Where waiting is known, that is a heat of its
//! own, so that a zone which only waits does not look like hot code. Samples and allocations have a single line.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::files::Files;
use super::paths::is_placeholder;
use super::sample_zones::ZonesByLine;
use crate::model::{
    Caller, Centre, Costs, File, FileLine, Heat, HotSpot, MIN_SAMPLES, Phase, Profile, RanIn, sum,
};

/// A spot's range of lines ends after its line, and that end must fit too.
const MAX_LINE: u32 = u32::MAX - 1;
const WRONG_SOURCE_NOTE: &str =
    "The trace names lines beyond the end of this file, so it is not the text that was compiled.";

/// Amounts by line and kind.
#[derive(Default)]
pub struct Lines(BTreeMap<(FileLine, Heat), Line>);

#[derive(Default)]
struct Line {
    functions: BTreeMap<String, u64>,
    /// By the place and the function of the call.
    callers: BTreeMap<(FileLine, String), u64>,
}

/// How the zones of a sampled line are found.
pub enum LineZones {
    ByTime {
        zones: ZonesByLine,
        period_ns: u64,
    },
    /// For samples without times: the zone whose block the line stands in.
    ByPosition,
    Unknown,
}

impl Lines {
    pub fn add(&mut self, heat: Heat, place: FileLine, function: &str, amount: u64) {
        let line = self.0.entry((place, heat)).or_default();
        let sum = line.functions.entry(function.into()).or_default();
        *sum = sum.saturating_add(amount);
    }

    pub fn add_caller(&mut self, place: FileLine, site: FileLine, function: &str, ns: u64) {
        let line = self.0.entry((place, Heat::Samples)).or_default();
        let sum = line.callers.entry((site, function.into())).or_default();
        *sum = sum.saturating_add(ns);
    }
}

/// Fills in the profile's files, and what refers to them. Returns where each of `files` is in the profile.
pub fn apply(
    profile: &mut Profile,
    mut files: Files,
    lines: Lines,
    line_zones: LineZones,
) -> Vec<usize> {
    for lock in profile.locks.iter_mut().filter(|lock| !is_placeholder(&lock.file)) {
        lock.file_index = Some(files.position(&lock.file));
    }
    let zone_blocks = Blocks::of_zones(&mut profile.zones, &mut files, Centre::heat_ns);
    zone_blocks.add_spots(Heat::Zones, &mut files.files);
    let waiting_ns = |centre: &Centre| centre.waiting_ns().unwrap_or(0);
    let mut waiting_blocks = Blocks::of_zones(&mut profile.zones, &mut files, waiting_ns);
    waiting_blocks.0.retain(|_, block| block.amount > 0);
    waiting_blocks.add_spots(Heat::Waiting, &mut files.files);
    let mut gpu_blocks = Blocks::of_zones(&mut profile.gpu, &mut files, Centre::heat_ns);
    gpu_blocks.add_phases(&mut profile.phases, &profile.gpu, &mut files);
    gpu_blocks.add_spots(Heat::Gpu, &mut files.files);
    for ((place, heat), line) in lines.0 {
        let file = &mut files.files[place.file];
        let mut spot = line_spot(heat, place.line.min(MAX_LINE), line);
        match (heat, &line_zones) {
            (Heat::Samples, LineZones::ByTime { zones, period_ns }) => {
                set_zones(&mut spot, zones.get(&place).map_or(&[], Vec::as_slice), *period_ns);
            }
            (Heat::Samples, LineZones::Unknown) => {}
            _ => spot.centres = centres_around(file, spot.line),
        }
        file.spots.push(spot);
    }
    set_files(profile, files.files)
}

/// Moves the files into the profile, hottest first, and updates what refers to them. Returns their new positions.
pub fn set_files(profile: &mut Profile, files: Vec<File>) -> Vec<usize> {
    profile.main_heat = main_heat(&files, profile.sample_count);
    let new_positions = store_hottest_first(profile, files);
    update_file_positions(profile, &new_positions);
    for Costs { centres, tree } in [&mut profile.zones, &mut profile.gpu] {
        tree.places = centres.iter().map(Centre::file_line).collect();
    }
    new_positions
}

/// Self times by the line on which the zones are declared.
#[derive(Default)]
struct Blocks(BTreeMap<FileLine, Block>);

#[derive(Default)]
struct Block {
    amount: u64,
    centres: Vec<usize>,
}

impl Blocks {
    /// Also gives each centre its file.
    fn of_zones(costs: &mut Costs, files: &mut Files, amount: fn(&Centre) -> u64) -> Self {
        let mut blocks = Self::default();
        for (position, centre) in costs.centres.iter_mut().enumerate() {
            if !is_placeholder(&centre.file) {
                let file = centre.file_index.unwrap_or_else(|| files.position(&centre.file));
                centre.file_index = Some(file);
                blocks.add(file, centre.line, amount(centre), [position]);
            }
        }
        blocks
    }

    /// CUDA's zones have no place of their own, so their heat goes to the zone that launched them.
    fn add_phases(&mut self, phases: &mut [Phase], gpu: &Costs, files: &mut Files) {
        for phase in phases.iter_mut().filter(|phase| !is_placeholder(&phase.file)) {
            let file = files.position(&phase.file);
            phase.file_index = Some(file);
            let centres = phase.kernels.iter().filter_map(|kernel| {
                gpu.centres.iter().position(|centre| centre.name == kernel.name)
            });
            self.add(file, phase.line, phase.device_ns(), centres);
        }
    }

    fn add(
        &mut self,
        file: usize,
        line: u32,
        amount: u64,
        centres: impl IntoIterator<Item = usize>,
    ) {
        let block = self.0.entry(FileLine { file, line: line.clamp(1, MAX_LINE) }).or_default();
        block.amount = block.amount.saturating_add(amount);
        block.centres.extend(centres);
    }

    fn add_spots(self, heat: Heat, files: &mut [File]) {
        for (FileLine { file, line }, Block { amount, centres }) in self.0 {
            let File { source, spots, .. } = &mut files[file];
            let lines = source.as_ref().map_or(line..line + 1, |source| source.block(line));
            let centres = centres.into();
            spots.push(HotSpot { heat, line, lines, amount, centres, ..HotSpot::default() });
        }
    }
}

fn line_spot(heat: Heat, line: u32, sums: Line) -> HotSpot {
    let amount = sum(sums.functions.values().copied());
    let mut functions: Vec<_> = sums.functions.into_iter().collect();
    functions.sort_by_key(|&(_, amount)| Reverse(amount));
    let caller = |((site, function), ns)| Caller { function, site, ns };
    let mut callers: Vec<_> = sums.callers.into_iter().map(caller).collect();
    callers.sort_by_key(|caller| Reverse(caller.ns));
    HotSpot { heat, line, lines: line..line + 1, amount, functions, callers, ..HotSpot::default() }
}

fn set_zones(spot: &mut HotSpot, samples: &[(RanIn, u64)], period_ns: u64) {
    spot.zones =
        samples.iter().map(|&(zone, count)| (zone, count.saturating_mul(period_ns))).collect();
    let other_ns = spot.amount.saturating_sub(sum(spot.zones.iter().map(|&(_, ns)| ns)));
    if other_ns > 0 {
        spot.zones.push((RanIn::Other, other_ns));
    }
    spot.centres = samples.iter().filter_map(|(zone, _)| zone.centre()).collect();
}

/// Those of the innermost block around a line.
fn centres_around(file: &File, line: u32) -> Arc<[usize]> {
    // The zones' spots come first, in the order of their lines.
    let above = file.spots.partition_point(|spot| spot.heat == Heat::Zones && spot.line <= line);
    let innermost_zone = file.spots[..above].iter().rfind(|spot| spot.lines.contains(&line));
    innermost_zone.map(|spot| spot.centres.clone()).unwrap_or_default()
}

fn main_heat(files: &[File], sample_count: u64) -> Heat {
    let has = |heat| files.iter().any(|file| file.total(heat) > 0);
    if sample_count >= MIN_SAMPLES && has(Heat::Samples) {
        return Heat::Samples;
    }
    let by_preference = [Heat::Zones, Heat::Waiting, Heat::Samples, Heat::Gpu, Heat::Bytes];
    by_preference.into_iter().find(|&heat| has(heat)).unwrap_or_default()
}

/// Moves the files into the profile, and returns each one's new position.
fn store_hottest_first(profile: &mut Profile, files: Vec<File>) -> Vec<usize> {
    let mut files: Vec<_> = files.into_iter().enumerate().collect();
    files.sort_by_cached_key(|(_, file)| {
        let totals = [profile.main_heat, Heat::Zones].map(|heat| file.total(heat));
        (Reverse(totals), file.path.clone())
    });
    let mut new_positions = vec![0; files.len()];
    for (old, mut file) in files {
        new_positions[old] = profile.files.len();
        file.spots.sort_by_key(|spot| (spot.heat, Reverse(spot.amount)));
        let line_count = file.source.as_ref().map_or(u32::MAX, |source| source.line_count());
        let is_noted = file.notes.iter().any(|note| note == WRONG_SOURCE_NOTE);
        if !is_noted && file.spots.iter().any(|spot| spot.line > line_count) {
            file.notes.push(WRONG_SOURCE_NOTE.into());
        }
        profile.files.push(file);
    }
    new_positions
}

pub fn update_file_positions(profile: &mut Profile, new_positions: &[usize]) {
    let centres = profile.zones.centres.iter_mut().chain(&mut profile.gpu.centres);
    let of_centres = centres.filter_map(|centre| centre.file_index.as_mut());
    let of_pools =
        profile.pools.iter_mut().flat_map(|pool| &mut pool.lines).map(|line| &mut line.place);
    let of_trees = profile.sample_tree.places.iter_mut().chain(&mut profile.allocation_tree.places);
    let of_places = of_pools.chain(of_trees).flatten().map(|place| &mut place.file);
    let of_locks = profile.locks.iter_mut().filter_map(|lock| lock.file_index.as_mut());
    let of_phases = profile.phases.iter_mut().filter_map(|phase| phase.file_index.as_mut());
    let of_functions = profile.functions.iter_mut().filter_map(|one| one.file_index.as_mut());
    let spots = profile.files.iter_mut().flat_map(|file| &mut file.spots);
    let of_callers = spots.flat_map(|spot| &mut spot.callers).map(|caller| &mut caller.site.file);
    for position in of_centres
        .chain(of_places)
        .chain(of_locks)
        .chain(of_phases)
        .chain(of_functions)
        .chain(of_callers)
    {
        *position = new_positions[*position];
    }
}
