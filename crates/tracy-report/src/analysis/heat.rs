//! Puts costs on source lines.
//!
//! A zone's self time covers the block in which it is declared. Samples and allocations have a single line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::files::Files;
use super::paths::is_placeholder;
use crate::model::{Costs, File, FileLine, Heat, HotSpot, Phase, Profile};

/// Fewer samples than this say less about a program than its zones do.
pub const MIN_SAMPLES: u64 = 50;
/// A spot's range of lines ends after its line, and that end must fit too.
const MAX_LINE: u32 = u32::MAX - 1;
const WRONG_SOURCE_NOTE: &str =
    "The trace names lines beyond the end of this file, so it is not the text that was compiled.";

/// Amounts by line and kind, and within those by function.
#[derive(Default)]
pub struct Lines(BTreeMap<(FileLine, Heat), BTreeMap<String, u64>>);

impl Lines {
    pub fn add(&mut self, heat: Heat, place: FileLine, function: &str, amount: u64) {
        let functions = self.0.entry((place, heat)).or_default();
        let sum = functions.entry(function.into()).or_default();
        *sum = sum.saturating_add(amount);
    }
}

/// Fills in the profile's files, and what refers to them.
pub fn apply(profile: &mut Profile, mut files: Files, lines: Lines) {
    let zone_blocks = Blocks::of_zones(&mut profile.zones, &mut files);
    zone_blocks.add_spots(Heat::Zones, &mut files.files);
    let mut gpu_blocks = Blocks::of_zones(&mut profile.gpu, &mut files);
    gpu_blocks.add_phases(&mut profile.phases, &profile.gpu, &mut files);
    gpu_blocks.add_spots(Heat::Gpu, &mut files.files);
    for ((place, heat), functions) in lines.0 {
        add_line_spot(&mut files.files[place.file], heat, place.line.min(MAX_LINE), functions);
    }
    profile.main_heat = main_heat(&files.files, profile.sample_count);
    let new_positions = store_hottest_first(profile, files.files);
    update_file_positions(profile, &new_positions);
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
    fn of_zones(costs: &mut Costs, files: &mut Files) -> Self {
        let mut blocks = Self::default();
        for (position, centre) in costs.centres.iter_mut().enumerate() {
            if !is_placeholder(&centre.file) {
                let file = files.position(&centre.file);
                centre.file_index = Some(file);
                blocks.add(file, centre.line, centre.self_ns, [position]);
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
            spots.push(HotSpot { heat, line, lines, amount, centres, functions: Vec::new() });
        }
    }
}

fn add_line_spot(file: &mut File, heat: Heat, line: u32, functions: BTreeMap<String, u64>) {
    // The zones' spots come first, in the order of their lines.
    let above = file.spots.partition_point(|spot| spot.heat == Heat::Zones && spot.line <= line);
    let innermost_zone = file.spots[..above].iter().rfind(|spot| spot.lines.contains(&line));
    let centres = innermost_zone.map(|spot| spot.centres.clone()).unwrap_or_default();
    let amount = functions.values().fold(0u64, |sum, &amount| sum.saturating_add(amount));
    let mut functions: Vec<_> = functions.into_iter().collect();
    functions.sort_by_key(|&(_, amount)| Reverse(amount));
    file.spots.push(HotSpot { heat, line, lines: line..line + 1, amount, centres, functions });
}

fn main_heat(files: &[File], sample_count: u64) -> Heat {
    let has = |heat| files.iter().any(|file| file.total(heat) > 0);
    if sample_count >= MIN_SAMPLES && has(Heat::Samples) {
        return Heat::Samples;
    }
    let by_preference = [Heat::Zones, Heat::Samples, Heat::Gpu, Heat::Bytes];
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
        if file.spots.iter().any(|spot| spot.line > line_count) {
            file.notes.push(WRONG_SOURCE_NOTE.into());
        }
        profile.files.push(file);
    }
    new_positions
}

fn update_file_positions(profile: &mut Profile, new_positions: &[usize]) {
    let centres = profile.zones.centres.iter_mut().chain(&mut profile.gpu.centres);
    let of_centres = centres.filter_map(|centre| centre.file_index.as_mut());
    let leaks = profile.pools.iter_mut().flat_map(|pool| &mut pool.leaks);
    let of_leaks = leaks.filter_map(|leak| Some(&mut leak.place.as_mut()?.file));
    let of_phases = profile.phases.iter_mut().filter_map(|phase| phase.file_index.as_mut());
    for position in of_centres.chain(of_leaks).chain(of_phases) {
        *position = new_positions[*position];
    }
}
