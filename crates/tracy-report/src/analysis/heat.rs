//! Puts costs on source lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::files::{Files, is_placeholder};
use crate::model::{File, Heat, Profile, Spot};

/// Fewer samples than this say less about a program than its zones do.
const ENOUGH_SAMPLES: u64 = 50;
const FUNCTIONS_KEPT: usize = 5;

/// Amounts by file, line and kind, and within those by function.
#[derive(Default)]
pub struct Lines(BTreeMap<(usize, u32, u8), (Heat, ByFunction)>);

type ByFunction = BTreeMap<String, u64>;

impl Lines {
    pub fn add(&mut self, heat: Heat, (file, line): (usize, u32), function: &str, amount: u64) {
        let (_, functions) =
            self.0.entry((file, line, heat as u8)).or_insert((heat, BTreeMap::new()));
        let sum = functions.entry(function.into()).or_default();
        *sum = sum.saturating_add(amount);
    }
}

/// Fills in the profile's files, and what refers to them.
pub fn apply(profile: &mut Profile, mut files: Files, lines: Lines) {
    for (heat, costs) in [(Heat::Zones, &mut profile.zones), (Heat::Gpu, &mut profile.gpu)] {
        let mut blocks = BTreeMap::<(usize, u32), (u64, Vec<usize>)>::new();
        for (position, centre) in
            costs.centres.iter_mut().enumerate().filter(|(_, centre)| !is_placeholder(&centre.file))
        {
            let file = *centre.file_index.insert(files.position(&centre.file));
            let (amount, centres) =
                blocks.entry((file, centre.line.clamp(1, u32::MAX - 1))).or_default();
            *amount = amount.saturating_add(centre.self_ns);
            centres.push(position);
        }
        // CUDA's zones have no place of their own, so their heat goes to the zone that launched them.
        for phase in profile
            .phases
            .iter_mut()
            .filter(|phase| heat == Heat::Gpu && !is_placeholder(&phase.file))
        {
            let file = *phase.file_index.insert(files.position(&phase.file));
            let (amount, centres) =
                blocks.entry((file, phase.line.clamp(1, u32::MAX - 1))).or_default();
            *amount = amount.saturating_add(phase.device_ns());
            centres.extend(phase.kernels.iter().filter_map(|kernel| {
                costs.centres.iter().position(|centre| centre.name == kernel.name)
            }));
        }
        for ((file, line), (amount, centres)) in blocks {
            let File { source, spots, .. } = &mut files.files[file];
            let lines = source.as_ref().map_or(line..line + 1, |source| source.block(line));
            spots.push(Spot { heat, line, lines, amount, centres, functions: Vec::new() });
        }
    }
    for ((file, line, _), (heat, functions)) in lines.0 {
        let (spots, line) = (&mut files.files[file].spots, line.min(u32::MAX - 1));
        let around = spots
            .iter()
            .filter(|spot| spot.heat == Heat::Zones && spot.lines.contains(&line))
            .max_by_key(|spot| spot.line);
        let centres = around.map(|spot| spot.centres.clone()).unwrap_or_default();
        let amount = functions.values().fold(0u64, |sum, &amount| sum.saturating_add(amount));
        let mut functions: Vec<_> = functions.into_iter().collect();
        functions.sort_by_key(|&(_, amount)| Reverse(amount));
        functions.truncate(FUNCTIONS_KEPT);
        spots.push(Spot { heat, line, lines: line..line + 1, amount, centres, functions });
    }

    let has = |heat| files.files.iter().any(|file| file.total(heat) > 0);
    let sampled = (profile.sample_count >= ENOUGH_SAMPLES).then_some(Heat::Samples);
    profile.main_heat = sampled
        .into_iter()
        .chain([Heat::Zones, Heat::Samples, Heat::Gpu, Heat::Bytes])
        .find(|&heat| has(heat))
        .unwrap_or_default();
    rank(profile, files.files);
}

/// Stores the files hottest first, and moves every position that refers to one.
fn rank(profile: &mut Profile, files: Vec<File>) {
    let mut files: Vec<_> = files.into_iter().enumerate().collect();
    files.sort_by_cached_key(|(_, file)| {
        (
            Reverse(file.total(profile.main_heat)),
            Reverse(file.total(Heat::Zones)),
            file.path.clone(),
        )
    });
    let mut new_position = vec![0; files.len()];
    for (new, (old, mut file)) in files.into_iter().enumerate() {
        new_position[old] = new;
        file.spots.sort_by_key(|spot| (spot.heat as u8, Reverse(spot.amount)));
        let lines = file.source.as_ref().map_or(u32::MAX, |source| source.line_count());
        if file.spots.iter().any(|spot| spot.line > lines) {
            file.notes.push("The trace names lines beyond the end of this file, so it is not the text that was compiled.".into());
        }
        profile.files.push(file);
    }
    let of_centres = profile
        .zones
        .centres
        .iter_mut()
        .chain(&mut profile.gpu.centres)
        .filter_map(|centre| centre.file_index.as_mut());
    let of_leaks = profile
        .pools
        .iter_mut()
        .flat_map(|pool| &mut pool.leaks)
        .filter_map(|leak| Some(&mut leak.place.as_mut()?.0));
    let of_phases = profile.phases.iter_mut().filter_map(|phase| phase.file_index.as_mut());
    of_centres
        .chain(of_leaks)
        .chain(of_phases)
        .for_each(|position| *position = new_position[*position]);
}
