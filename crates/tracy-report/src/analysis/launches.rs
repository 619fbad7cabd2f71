//! Joins CUDA launches to their work on the device.
//!
//! `tracy-instrument-cuda` gives both the file `<cuda>`. A launch is a CPU zone whose value is its number,
//! modulo 65,536, and each of its GPU zones has that number as its query id. The user's innermost zone
//! around a launch is its *phase*.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::CUDA_FILE;
use tracy_trace::records::GpuZoneEnd;
use tracy_trace::{LocationId, Names, Record, StringId, Warning, ZoneWalker, demangle};

use super::busy::BusyTime;
use super::window::{Selection, Window, elapsed};
use crate::model::{Kernel, Phase};

/// The two clocks agree only so well, so work can seem to start before its launch.
const CLOCK_TOLERANCE_NS: i64 = 1_000_000;

#[derive(Default)]
pub struct Launches {
    window: Window,
    cuda_locations: FxHashSet<LocationId>,
    /// The text of each zone extra.
    texts: Vec<StringId>,
    is_thread_included: bool,
    cpu_zones: ZoneWalker<CpuZone>,
    gpu_zones: ZoneWalker<()>,
    runs: Vec<PhaseRun>,
    by_number: FxHashMap<u16, Vec<Launch>>,
    /// When the last launch began that has work in the trace.
    last_with_work: Option<i64>,
    /// The start and the end of each piece of work on the device.
    work: Vec<(i64, i64)>,
    /// By the locations of the phase and of the kernel.
    kernels: BTreeMap<(LocationId, LocationId), KernelSums>,
}

struct CpuZone {
    is_launch: bool,
    /// A position in `runs`: its own, or for a launch, its phase's.
    run: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Launch {
    time: i64,
    /// A position in `runs`.
    run: Option<usize>,
}

/// One occurrence of a phase.
struct PhaseRun {
    location: LocationId,
    start: i64,
    /// The zone's end, or its last work's if that is later.
    end: i64,
    launch_count: u64,
    launch_ns: u64,
}

#[derive(Default)]
struct KernelSums {
    count: u64,
    device_ns: u64,
}

impl Launches {
    /// `None` unless the trace has CUDA zones.
    pub fn new(
        names: &Names,
        locations: impl Iterator<Item = LocationId>,
        window: Window,
    ) -> Option<Box<Self>> {
        let cuda_locations: FxHashSet<_> =
            locations.filter(|&id| names.place(id).file == CUDA_FILE).collect();
        (!cuda_locations.is_empty())
            .then(|| Box::new(Self { window, cuda_locations, ..Self::default() }))
    }

    pub fn begin_thread(&mut self, selection: Selection) {
        self.is_thread_included = selection == Selection::Included;
    }

    /// Takes the zone's fields one by one, so that the hot loop can keep them in registers.
    #[cold]
    pub fn start(&mut self, location: LocationId, time: i64, extra: u32, names: &Names) {
        let is_launch = self.cuda_locations.contains(&location);
        let is_counted = is_launch && self.is_thread_included;
        let run = if is_counted { self.run_of_parent() } else { None };
        if is_launch && let Some(number) = self.launch_number(extra, names) {
            let launch = Launch { time, run: run.or(self.run_of_outer_launch()) };
            self.by_number.entry(number).or_default().push(launch);
        }
        self.cpu_zones.start(location, time, CpuZone { is_launch, run });
    }

    /// Makes the innermost open zone a phase, and returns its run. The runtime's call and the driver's
    /// inside it are one launch, so a launch is never a phase.
    fn run_of_parent(&mut self) -> Option<usize> {
        let parent = self.cpu_zones.innermost_mut().filter(|parent| !parent.payload.is_launch)?;
        if parent.payload.run.is_none() {
            parent.payload.run = Some(self.runs.len());
            self.runs.push(PhaseRun {
                location: parent.location,
                start: parent.start,
                end: parent.start,
                launch_count: 0,
                launch_ns: 0,
            });
        }
        parent.payload.run
    }

    fn run_of_outer_launch(&self) -> Option<usize> {
        let parent = &self.cpu_zones.open_zones().last()?.payload;
        parent.run.filter(|_| parent.is_launch)
    }

    /// Tracy stores a zone's value as text, such as `12 [0xc]`.
    fn launch_number(&self, extra: u32, names: &Names) -> Option<u16> {
        let text = names.text(*self.texts.get(extra as usize)?)?;
        let number: u64 = text.split([' ', '\n']).next()?.parse().ok()?;
        Some(number as u16)
    }

    #[cold]
    pub fn end(&mut self, time: i64) {
        let Some(zone) = self.cpu_zones.end(time) else { return };
        let Some(run) = zone.payload.run else { return };
        let run = &mut self.runs[run];
        run.end = run.end.max(zone.end);
        if zone.payload.is_launch
            && let Some((start, end)) = self.window.clip(zone.start, zone.end)
        {
            run.launch_count += 1;
            run.launch_ns = run.launch_ns.saturating_add(elapsed(start, end));
        }
    }

    /// Takes every record but those of CPU zones.
    pub fn observe(&mut self, record: &Record) {
        match record {
            Record::ZoneExtra(extra) => self.texts.push(extra.text),
            // The CPU zones are over, and came thread by thread.
            Record::GpuTotals(_) => {
                self.by_number.values_mut().for_each(|launches| launches.sort_unstable())
            }
            Record::GpuZoneStart(zone) => self.gpu_zones.start(zone.location, zone.gpu_time, ()),
            Record::GpuZoneEnd(end) => self.end_gpu_zone(end),
            _ => {}
        }
    }

    fn end_gpu_zone(&mut self, end: &GpuZoneEnd) {
        let Some(zone) = self.gpu_zones.end(end.gpu_time) else { return };
        if !zone.is_timed() || !self.cuda_locations.contains(&zone.location) {
            return;
        }
        self.work.push((zone.start, zone.end));
        let Some(launch) = self.launch_of(end.query, zone.start) else { return };
        self.last_with_work = self.last_with_work.max(Some(launch.time));
        let Some(run) = launch.run else { return };
        let run = &mut self.runs[run];
        run.end = run.end.max(zone.end);
        let Some((start, end)) = self.window.clip(zone.start, zone.end) else { return };
        let sums = self.kernels.entry((run.location, zone.location)).or_default();
        sums.count += 1;
        sums.device_ns = sums.device_ns.saturating_add(elapsed(start, end));
    }

    /// Numbers repeat, so work belongs to the last launch with its number before it.
    fn launch_of(&self, number: u16, work_start: i64) -> Option<Launch> {
        let launches = self.by_number.get(&number)?;
        let latest = work_start.saturating_add(CLOCK_TOLERANCE_NS);
        let earlier = launches.partition_point(|launch| launch.time <= latest);
        launches[..earlier].last().copied()
    }

    /// Work reaches the trace some time after its launch, and the program cannot know when a recording will end.
    pub fn missing_work_warning(&self) -> Option<Warning> {
        let times = self.by_number.values().flatten().map(|launch| launch.time);
        let last = times.filter(|&time| Some(time) > self.last_with_work);
        let launches = match last.filter(|&time| self.window.contains(time)).count() {
            0 => return None,
            1 => "CUDA launch has".into(),
            count => format!("{count} CUDA launches have"),
        };
        let message = format!(
            "The last {launches} no GPU zones, so the GPU may seem idle at the end. A call that failed or was \
             captured in a graph has none. Other work was unfinished or not yet collected when the trace ended. To \
             get it, record until the program has waited for the GPU and stopped its CUDA context."
        );
        Some(Warning::new("cuda-dropped-records", message))
    }

    /// The phases, in the order in which they first ran.
    pub fn finish(mut self, names: &Names) -> Vec<Phase> {
        let busy = BusyTime::new(self.work);
        self.runs.sort_by_key(|run| run.start);
        let mut phases = Vec::new();
        let mut positions = FxHashMap::default();
        for mut run in self.runs {
            let Some(part) = self.window.clip(run.start, run.end) else { continue };
            (run.start, run.end) = part;
            let position = *positions.entry(run.location).or_insert_with(|| {
                phases.push(new_phase(run.location, names));
                phases.len() - 1
            });
            run.add_to(&mut phases[position], &busy);
        }
        for ((phase, kernel), KernelSums { count, device_ns }) in self.kernels {
            let name = demangle(&names.place(kernel).name).into();
            let Some(&position) = positions.get(&phase) else { continue };
            phases[position].kernels.push(Kernel { name, count, device_ns });
        }
        for phase in &mut phases {
            phase.kernels.sort_by_key(|kernel| Reverse(kernel.device_ns));
        }
        phases
    }
}

impl PhaseRun {
    fn add_to(&self, phase: &mut Phase, busy: &BusyTime) {
        let duration_ns = elapsed(self.start, self.end);
        let busy_ns = busy.before(self.end).saturating_sub(busy.before(self.start));
        phase.duration_ns = phase.duration_ns.saturating_add(duration_ns);
        phase.idle_ns = phase.idle_ns.saturating_add(duration_ns.saturating_sub(busy_ns));
        phase.launch_ns = phase.launch_ns.saturating_add(self.launch_ns);
        phase.launch_count += self.launch_count;
    }
}

fn new_phase(location: LocationId, names: &Names) -> Phase {
    let place = names.place(location);
    Phase {
        name: demangle(&place.name).into(),
        file: place.file.into(),
        line: place.line,
        ..Phase::default()
    }
}
