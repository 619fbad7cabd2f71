//! Joins CUDA launches to their work on the device.
//!
//! `tracy-instrument-cuda` gives both the file `<cuda>`. A launch is a CPU zone whose value is its number,
//! modulo 65,536, and each of its GPU zones has that number as its query id. The user's innermost zone
//! around a launch is its *phase*.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::CUDA_FILE;
use tracy_trace::records::{GpuZoneEnd, GpuZoneStart, ZoneStart};
use tracy_trace::{LocationId, Names, Record, StringId};

use super::{Window, elapsed};
use crate::demangle::demangle;
use crate::model::{Kernel, Phase};

/// The two clocks agree only so well, so work can seem to start before its launch.
const CLOCK_SLACK_NS: i64 = 1_000_000;

#[derive(Default)]
pub struct Launches {
    cuda_locations: FxHashSet<LocationId>,
    /// The text of each zone extra.
    texts: Vec<StringId>,
    pub is_thread_chosen: bool,
    open: Vec<Open>,
    /// Each time that a phase ran.
    visits: Vec<Visit>,
    /// By number: when it was launched, and in which visit.
    launches: FxHashMap<u16, Vec<(i64, Option<usize>)>>,
    open_on_device: Vec<GpuZoneStart>,
    busy: Vec<(i64, i64)>,
    /// Count and device time, by phase and kernel.
    kernels: BTreeMap<(LocationId, LocationId), (u64, u64)>,
}

struct Open {
    zone: ZoneStart,
    is_launch: bool,
    /// Its own, or for a launch, its phase's.
    visit: Option<usize>,
}

struct Visit {
    location: LocationId,
    start: i64,
    /// The zone's end, or its last work's if that is later.
    end: i64,
    launch_count: u64,
    launch_ns: u64,
}

impl Launches {
    /// `None` unless the trace has CUDA zones.
    pub fn new(names: &Names, locations: impl Iterator<Item = LocationId>) -> Option<Box<Self>> {
        let cuda_locations: FxHashSet<_> =
            locations.filter(|&id| names.place(id).file == CUDA_FILE).collect();
        (!cuda_locations.is_empty()).then(|| Box::new(Self { cuda_locations, ..Self::default() }))
    }

    /// Takes the zone in pieces, so that the hot loop can keep them in registers.
    #[cold]
    pub fn start(
        &mut self,
        location: LocationId,
        time: i64,
        extra: u32,
        names: &Names,
        window: &Window,
    ) {
        let zone = ZoneStart { location, time, extra, children: 0 };
        let is_launch = self.cuda_locations.contains(&zone.location);
        let counts = is_launch && self.is_thread_chosen && window.contains(zone.time);
        // The runtime's call and the driver's inside it are one launch.
        let phase = self.open.last_mut().filter(|parent| counts && !parent.is_launch);
        let visit = phase.map(|Open { zone, visit, .. }| {
            *visit.get_or_insert_with(|| {
                self.visits.push(Visit {
                    location: zone.location,
                    start: zone.time,
                    end: zone.time,
                    launch_count: 0,
                    launch_ns: 0,
                });
                self.visits.len() - 1
            })
        });
        let text = self
            .texts
            .get(zone.extra as usize)
            .filter(|_| is_launch)
            .and_then(|&text| names.text(text));
        if let Some(number) =
            text.and_then(|text| text.split([' ', '\n']).next()?.parse::<u64>().ok())
        {
            let inherited =
                self.open.last().filter(|parent| parent.is_launch).and_then(|parent| parent.visit);
            self.launches.entry(number as u16).or_default().push((zone.time, visit.or(inherited)));
        }
        self.open.push(Open { zone, is_launch, visit });
    }

    #[cold]
    pub fn end(&mut self, time: i64) {
        let Some(Open { zone, is_launch, visit: Some(visit) }) = self.open.pop() else { return };
        let visit = &mut self.visits[visit];
        visit.end = visit.end.max(time);
        if is_launch {
            visit.launch_count += 1;
            visit.launch_ns = visit.launch_ns.saturating_add(elapsed(zone.time, time));
        }
    }

    /// Takes every record but those of CPU zones.
    pub fn observe(&mut self, record: &Record) {
        match record {
            Record::ZoneExtra(extra) => self.texts.push(extra.text),
            // The CPU zones are over, and came thread by thread.
            Record::GpuTotals(_) => {
                self.launches.values_mut().for_each(|same_number| same_number.sort_unstable())
            }
            Record::GpuZoneStart(zone) => self.open_on_device.push(zone.clone()),
            Record::GpuZoneEnd(end) => self.gpu_end(end),
            _ => {}
        }
    }

    fn gpu_end(&mut self, end: &GpuZoneEnd) {
        let is_timed_cuda = |zone: &GpuZoneStart| {
            (0..=end.gpu_time).contains(&zone.gpu_time)
                && self.cuda_locations.contains(&zone.location)
        };
        let Some(zone) = self.open_on_device.pop().filter(is_timed_cuda) else { return };
        self.busy.push((zone.gpu_time, end.gpu_time));
        let same_number = self.launches.get(&end.query).map_or(&[][..], Vec::as_slice);
        let earlier = same_number
            .partition_point(|&(time, _)| time <= zone.gpu_time.saturating_add(CLOCK_SLACK_NS));
        let Some(&(_, Some(visit))) = same_number[..earlier].last() else { return };
        let visit = &mut self.visits[visit];
        visit.end = visit.end.max(end.gpu_time);
        let (count, device_ns) = self.kernels.entry((visit.location, zone.location)).or_default();
        (*count, *device_ns) =
            (*count + 1, device_ns.saturating_add(elapsed(zone.gpu_time, end.gpu_time)));
    }

    /// The phases, in the order in which they first ran.
    pub fn finish(mut self, names: &Names) -> Vec<Phase> {
        let busy = Busy::new(self.busy);
        self.visits.sort_by_key(|visit| visit.start);
        let (mut phases, mut positions) = (Vec::new(), FxHashMap::default());
        for visit in self.visits {
            let position = *positions.entry(visit.location).or_insert_with(|| {
                let place = names.place(visit.location);
                phases.push(Phase {
                    name: demangle(&place.name).into(),
                    file: place.file.into(),
                    line: place.line,
                    ..Phase::default()
                });
                phases.len() - 1
            });
            let (phase, duration_ns) = (&mut phases[position], elapsed(visit.start, visit.end));
            let idle_ns = duration_ns
                .saturating_sub(busy.before(visit.end).saturating_sub(busy.before(visit.start)));
            phase.duration_ns = phase.duration_ns.saturating_add(duration_ns);
            phase.idle_ns = phase.idle_ns.saturating_add(idle_ns);
            phase.launch_ns = phase.launch_ns.saturating_add(visit.launch_ns);
            phase.launch_count += visit.launch_count;
        }
        for ((phase, kernel), (count, device_ns)) in self.kernels {
            phases[positions[&phase]].kernels.push(Kernel {
                name: demangle(&names.place(kernel).name).into(),
                count,
                device_ns,
            });
        }
        phases.iter_mut().for_each(|phase| {
            phase.kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.device_ns))
        });
        phases
    }
}

/// The stretches in which any stream had work, each with the busy time before it.
struct Busy(Vec<(i64, i64, u64)>);

impl Busy {
    fn new(mut work: Vec<(i64, i64)>) -> Self {
        work.sort_unstable();
        let mut stretches: Vec<(i64, i64, u64)> = Vec::new();
        for (start, end) in work {
            match stretches.last_mut() {
                Some((_, last_end, _)) if start <= *last_end => *last_end = end.max(*last_end),
                Some(&mut (last_start, last_end, before)) => {
                    stretches.push((start, end, before + elapsed(last_start, last_end)))
                }
                None => stretches.push((start, end, 0)),
            }
        }
        Self(stretches)
    }

    fn before(&self, time: i64) -> u64 {
        let begun = &self.0[..self.0.partition_point(|&(start, ..)| start <= time)];
        begun.last().map_or(0, |&(start, end, before)| before + elapsed(start, end.min(time)))
    }
}

#[test]
fn streams_that_overlap_are_busy_once() {
    let busy = Busy::new(vec![(30, 40), (10, 20), (15, 25), (16, 17)]);
    assert_eq!([5, 12, 27, 35, 99].map(|time| busy.before(time)), [0, 2, 15, 20, 25]);
}
