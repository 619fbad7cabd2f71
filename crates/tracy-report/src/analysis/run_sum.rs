//! Sums the profiles of several runs into one.
//!
//! Times and counts add up, and so do the durations, so a share stays a share. What has a moment, such as a chart or a
//! slow frame, belongs to one run and is left out.

use std::hash::Hash;
use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::Warning;

use super::heat::{set_files, update_file_positions};
use super::merged::{Merged, merge};
use super::tree::TreeBuilder;
use crate::model::{
    AllocatingLine, Blocks, Caller, Centre, Costs, File, FrameSet, Function, Heat, HotSpot, Lock,
    Phase, Plot, Pool, Profile, RanIn, Series, Slowest, Tree, sum,
};

const OTHER_SOURCE_NOTE: &str = "The runs have different texts of this file. The first is shown, so the others' lines may be misplaced.";

/// Takes runs one by one, and keeps one copy of each source file.
#[derive(Default)]
pub struct RunSum {
    runs: Vec<Profile>,
    files: Vec<File>,
    by_path: FxHashMap<String, usize>,
    /// Each run's spots, with their files' positions.
    spots: Vec<Vec<(usize, HotSpot)>>,
}

impl RunSum {
    /// The run needs no more than [`Extent::RunningTimes`](crate::Extent).
    pub fn add(&mut self, mut run: Profile) {
        let position = |file: &mut File| {
            let at = *self.by_path.entry(file.path.clone()).or_insert(self.files.len());
            if at == self.files.len() {
                self.files.push(File { path: file.path.clone(), ..File::default() });
            }
            take_source(&mut self.files[at], file);
            at
        };
        let positions: Vec<usize> = run.files.iter_mut().map(position).collect();
        update_file_positions(&mut run, &positions);
        let files = take(&mut run.files).into_iter().zip(positions);
        self.spots.push(
            files
                .flat_map(|(file, at)| file.spots.into_iter().map(move |spot| (at, spot)))
                .collect(),
        );
        self.runs.push(run);
    }

    /// Sums the processes of one run. They may have run at once, so it lasts as long as the longest.
    pub fn of_processes(mut processes: Vec<Profile>) -> Profile {
        if processes.len() <= 1 {
            return processes.pop().unwrap_or_default();
        }
        let label = processes[0].label.clone();
        let duration_ns = processes.iter().map(|one| one.duration_ns).max().unwrap_or(0);
        let warnings = processes.iter().flat_map(|one| one.warnings.clone()).collect();
        let mut sum = Self::default();
        processes.into_iter().for_each(|process| sum.add(process));
        Profile { label, duration_ns, warnings, summed_runs: None, ..sum.finish() }
    }

    /// The profile of all the runs.
    pub fn finish(self) -> Profile {
        let Self { mut runs, mut files, mut spots, .. } = self;
        let mut total = outline(&mut runs);
        let (zones, zone_positions) = costs(each(&mut runs, |run| &mut run.zones));
        let (gpu, gpu_positions) = costs(each(&mut runs, |run| &mut run.gpu));
        total.zones = zones;
        total.gpu = gpu;
        for (at, run) in runs.iter_mut().enumerate() {
            let zones = &zone_positions[at];
            let lines = run.pools.iter_mut().flat_map(|pool| &mut pool.lines);
            lines.for_each(|line| line.zone = line.zone.map(|zone| zones[zone]));
            for (_, spot) in &mut spots[at] {
                move_centres(spot, if spot.heat == Heat::Gpu { &gpu_positions[at] } else { zones });
            }
        }
        add_functions(&mut total, &mut runs);
        total.sample_tree = call_tree(each(&mut runs, |run| &mut run.sample_tree));
        total.allocation_tree = call_tree(each(&mut runs, |run| &mut run.allocation_tree));
        total.frames = frames(each(&mut runs, |run| &mut run.frames));
        total.plots = plots(each(&mut runs, |run| &mut run.plots));
        total.pools = pools(each(&mut runs, |run| &mut run.pools));
        total.locks = locks(each(&mut runs, |run| &mut run.locks));
        total.phases = phases(each(&mut runs, |run| &mut run.phases));

        let key = |(file, spot): &(usize, HotSpot)| (*file, spot.heat as u8, spot.line);
        for (file, spot) in merge(spots, key, |(_, spot), (_, other)| add_spot(spot, other)).items {
            files[file].spots.push(spot);
        }
        set_files(&mut total, files);
        total
    }
}

fn take_source(kept: &mut File, other: &mut File) {
    match (&kept.source, &other.source) {
        (None, _) => {
            kept.source = other.source.take();
            kept.notes = take(&mut other.notes);
        }
        (Some(one), Some(another))
            if !one.has_same_text(another)
                && !kept.notes.iter().any(|note| note == OTHER_SOURCE_NOTE) =>
        {
            kept.notes.push(OTHER_SOURCE_NOTE.into());
        }
        _ => {}
    }
}

fn each<T: Default>(runs: &mut [Profile], part: impl Fn(&mut Profile) -> &mut T) -> Vec<T> {
    runs.iter_mut().map(|run| take(part(run))).collect()
}

/// Adds these fields of `other` to those of `kept`. No file can make them overflow.
macro_rules! add_fields {
    ($kept:expr, $other:expr; $($field:ident)*) => {{
        $($kept.$field = $kept.$field.saturating_add($other.$field);)*
    }};
}

fn outline(runs: &mut [Profile]) -> Profile {
    let programs = Vec::from_iter(runs.iter().map(Profile::program_name));
    let program = match FxHashSet::from_iter(&programs).len() {
        1 => programs[0].into(),
        count => format!("{count} programs"),
    };
    let mut total = Profile {
        program,
        summed_runs: Some(runs.len() as u64),
        warnings: warnings(runs),
        ..Profile::default()
    };
    if let Some(first) = runs.first_mut() {
        total.tracy_version = take(&mut first.tracy_version);
        total.host = take(&mut first.host);
        total.filter = take(&mut first.filter);
        total.date = first.date;
        total.origin_ns = first.origin_ns;
    }
    for run in runs {
        add_fields!(total, run; run_ns exit_ns duration_ns sample_count);
        total.has_zones |= run.has_zones;
        total.sample_period_ns = total.sample_period_ns.max(run.sample_period_ns);
        total.folded_sites.extend(&run.folded_sites);
        total.lineless_samples.add(run.lineless_samples);
        total.threads.append(&mut run.threads);
        total.crash = total.crash.or(run.crash.take());
    }
    total
}

/// One of each kind. Its figures are those of the first run that has it.
fn warnings(runs: &[Profile]) -> Vec<Warning> {
    let of_run = |(position, run): (usize, &Profile)| {
        Vec::from_iter(
            run.warnings.iter().map(|warning| (warning.clone(), FxHashSet::from_iter([position]))),
        )
    };
    let merged = merge(
        runs.iter().enumerate().map(of_run),
        |(warning, _)| warning.code.clone(),
        |kept, other| kept.1.extend(other.1),
    );
    let describe = |(warning, found_in): (Warning, FxHashSet<usize>)| {
        Warning::new(
            &warning.code,
            format!("In {} of {} runs: {}", found_in.len(), runs.len(), warning.message),
        )
    };
    merged.items.into_iter().map(describe).collect()
}

/// Also returns where each run's centres went.
fn costs(runs: Vec<Costs>) -> (Costs, Vec<Vec<usize>>) {
    let (centres, trees): (Vec<_>, Vec<_>) =
        runs.into_iter().map(|run| (run.centres, run.tree)).unzip();
    let add = |kept: &mut Centre, other: Centre| {
        add_fields!(kept, other; count open_count total_ns outermost_ns self_ns queued_ns threads saved_ns);
        kept.cpu_ns = kept.cpu_ns.zip(other.cpu_ns).map(|(one, other)| one.saturating_add(other));
        kept.durations.merge(&other.durations);
        if let Some(other) = other.latency {
            let latency = kept.latency.get_or_insert_default();
            add_fields!(latency, other; total_ns);
            latency.durations.merge(&other.durations);
        }
    };
    let Merged { items, positions } =
        merge(centres, Centre::place, add).largest_first(|centre| centre.self_ns);
    let labels = items.iter().map(|centre| centre.name.clone()).collect();
    (Costs { tree: tree(&trees, &positions, labels), centres: items }, positions)
}

/// `positions` has, for each tree, the place of each of its labels among `labels`.
fn tree(trees: &[Tree], positions: &[Vec<usize>], labels: Vec<String>) -> Tree {
    let mut builder = TreeBuilder::default();
    trees.iter().zip(positions).for_each(|(tree, positions)| builder.add_tree(tree, positions));
    let count = labels.len();
    builder.finish(labels, |label| (label < count).then_some(label))
}

fn call_tree(trees: Vec<Tree>) -> Tree {
    let labels = trees
        .iter()
        .map(|tree| Vec::from_iter(tree.labels.iter().zip(tree.places.iter().copied())));
    let merged = merge(
        labels,
        |&(name, place)| (name, place.map(|place| place.file)),
        |kept, other| kept.1 = kept.1.min(other.1),
    );
    let (labels, places) =
        merged.items.into_iter().map(|(name, place)| (name.clone(), place)).unzip();
    Tree { places, ..tree(&trees, &merged.positions, labels) }
}

fn add_functions(total: &mut Profile, runs: &mut [Profile]) {
    let mut lists = each(runs, |run| &mut run.functions);
    lists.iter_mut().for_each(|list| list.sort_by_key(|function| function.label));
    let add = |kept: &mut Function, other: Function| {
        add_fields!(kept, other; self_ns total_ns);
        kept.file_index = kept.file_index.or(other.file_index);
        kept.line = kept.line.into_iter().chain(other.line).min();
        // A run knows only its main caller's share, so the sum is known only where all agree.
        kept.main_caller = match (kept.main_caller.take(), other.main_caller) {
            (Some((name, ns)), Some((same, more))) if name == same => {
                Some((name, ns.saturating_add(more)))
            }
            (known, None) if other.self_ns == 0 => known,
            (None, known) if kept.self_ns == other.self_ns => known,
            _ => None,
        };
    };
    let key = |function: &Function| (function.name.clone(), function.file.clone());
    let Merged { mut items, positions } =
        merge(lists, key, add).largest_first(|function| function.self_ns);
    items.iter_mut().enumerate().for_each(|(label, function)| function.label = label);
    let labels = items.iter().map(|function| function.name.clone()).collect();
    total.function_tree = tree(&each(runs, |run| &mut run.function_tree), &positions, labels);
    total.functions = items;
}

fn move_centres(spot: &mut HotSpot, positions: &[usize]) {
    spot.centres = spot.centres.iter().map(|&centre| positions[centre]).collect();
    for (zone, _) in &mut spot.zones {
        *zone = zone.centre().map_or(*zone, |centre| RanIn::Zone(positions[centre]));
    }
}

fn add_spot(kept: &mut HotSpot, other: HotSpot) {
    add_fields!(kept, other; amount);
    kept.centres =
        merge([kept.centres.to_vec(), other.centres.to_vec()], |&centre| centre, |_, _| {})
            .items
            .into();
    kept.functions = add_amounts([take(&mut kept.functions), other.functions]);
    let key = |caller: &Caller| (caller.site, caller.function.clone());
    let callers = merge(
        [take(&mut kept.callers), other.callers],
        key,
        |kept, other| add_fields!(kept, other; ns),
    );
    kept.callers = callers.largest_first(|caller| caller.ns).items;
    kept.zones = add_amounts([take(&mut kept.zones), other.zones]);
    kept.zones.retain(|&(zone, _)| zone != RanIn::Other);
    // A run without zones, or whose samples have no times, does not say where its part ran.
    let other_ns = kept.amount.saturating_sub(sum(kept.zones.iter().map(|&(_, ns)| ns)));
    if other_ns > 0 && !kept.zones.is_empty() {
        kept.zones.push((RanIn::Other, other_ns));
    }
}

fn add_amounts<K: Clone + Hash + Eq>(lists: [Vec<(K, u64)>; 2]) -> Vec<(K, u64)> {
    let merged =
        merge(lists, |(key, _)| key.clone(), |kept, other| kept.1 = kept.1.saturating_add(other.1));
    merged.largest_first(|&(_, amount)| amount).items
}

fn frames(runs: Vec<Vec<FrameSet>>) -> Vec<FrameSet> {
    let add = |kept: &mut FrameSet, other: FrameSet| {
        add_fields!(kept, other; total_ns);
        kept.durations.merge(&other.durations);
    };
    let sets = merge(runs, |set| (set.name.clone(), set.is_zone), add).items.into_iter();
    sets.map(|set| FrameSet { slowest: Slowest::default(), series: Series::default(), ..set })
        .collect()
}

fn plots(runs: Vec<Vec<Plot>>) -> Vec<Plot> {
    let add = |kept: &mut Plot, other: Plot| {
        add_fields!(kept, other; count);
        let weight = other.count as f64 / kept.count.max(1) as f64;
        kept.mean = kept.mean * (1.0 - weight) + other.mean * weight;
        kept.min = kept.min.min(other.min);
        kept.max = kept.max.max(other.max);
        kept.last = other.last;
    };
    let plots = merge(runs, |plot| plot.name.clone(), add).items.into_iter();
    plots.map(|plot| Plot { series: Series::default(), ..plot }).collect()
}

/// The runs did not hold their memory at once, so a pool's peak is that of its largest run.
fn pools(runs: Vec<Vec<Pool>>) -> Vec<Pool> {
    let add = |kept: &mut Pool, mut other: Pool| {
        if other.peak_bytes > kept.peak_bytes {
            std::mem::swap(kept, &mut other);
        }
        kept.allocated.add(other.allocated);
        let lines = other
            .lines
            .into_iter()
            .map(|line| AllocatingLine { at_peak: Blocks::default(), ..line });
        let add_line = |kept: &mut AllocatingLine, other: AllocatingLine| {
            kept.allocated.add(other.allocated);
            kept.never_freed.add(other.never_freed);
        };
        let lines = merge(
            [take(&mut kept.lines), lines.collect()],
            |line| (line.place, line.zone),
            add_line,
        );
        kept.lines = lines.largest_first(|line| line.allocated.bytes).items;
    };
    let pools = merge(runs, |pool| pool.name.clone(), add).items.into_iter();
    pools.map(|pool| Pool { series: Series::default(), ..pool }).collect()
}

fn locks(runs: Vec<Vec<Lock>>) -> Vec<Lock> {
    let add = |kept: &mut Lock, other: Lock| {
        add_fields!(kept, other; acquisitions contended wait_ns hold_ns);
        kept.longest_wait_ns = kept.longest_wait_ns.max(other.longest_wait_ns);
    };
    merge(runs, |lock| (lock.name.clone(), lock.file.clone(), lock.line), add)
        .largest_first(|lock| lock.wait_ns)
        .items
}

fn phases(runs: Vec<Vec<Phase>>) -> Vec<Phase> {
    let add = |kept: &mut Phase, other: Phase| {
        add_fields!(kept, other; duration_ns launch_count launch_ns idle_ns);
        let kernels = [take(&mut kept.kernels), other.kernels];
        let kernels = merge(
            kernels,
            |kernel| kernel.name.clone(),
            |kept, other| add_fields!(kept, other; count device_ns),
        );
        kept.kernels = kernels.largest_first(|kernel| kernel.device_ns).items;
    };
    merge(runs, |phase| (phase.name.clone(), phase.file.clone(), phase.line), add).items
}
