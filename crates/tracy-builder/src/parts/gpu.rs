//! GPU contexts and their zones.
//!
//! A zone is opened and closed on the CPU, and the device's own time for each edge comes later. A zone
//! stays in memory only until both have come.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::records::{
    GpuContext, GpuNotes, GpuTimeline, GpuTotals, GpuZoneEnd, GpuZoneStart,
};
use tracy_trace::{List, LocationId, StackId, StringId};

use super::gpu_order::{Depths, Nested, TimeOrder};
use super::nesting::Nesting;
use crate::faults::{Fault, Faults};
use crate::handles::{LocationHandle, StackHandle, ThreadHandle};
use crate::sink::Sink;
use crate::spool::{Pair, RowId, Scratch, UpdatableSpool, UpdatedRows, row};
use crate::tables::locations::Locations;
use crate::tables::threads::Threads;
use crate::time::{NO_TIME, clip, reaches_into};

/// The most that a table in a file may hold.
const MAX_NOTES: usize = 1 << 16;

/// A device queue.
#[derive(Clone, Copy, Debug)]
pub struct GpuHandle(usize);

/// What a device queue is.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct GpuInfo {
    /// The id of the one thread that may use it, or 0.
    pub bound_thread: u32,
    /// Whether its clock is compared with the CPU's again and again.
    pub calibrated: bool,
    /// The period of its clock.
    pub ns_per_tick: f32,
    /// As in [`GpuContext::api`]. It is stored as given, so it must be one that the file's version knows.
    pub api: u8,
}

/// Where and when the CPU opens or closes a GPU zone.
#[derive(Clone, Copy, Debug)]
pub struct GpuEvent {
    /// The queue.
    pub gpu: GpuHandle,
    /// Each thread has a timeline of its own. A queue that is bound to a thread has just one, `None`.
    pub thread: Option<ThreadHandle>,
    /// The time on the CPU.
    pub time: i64,
}

/// A GPU zone, as the CPU opens it.
#[derive(Clone, Copy, Debug)]
pub struct GpuZone<'a> {
    /// Where it is in the source.
    pub location: &'a LocationHandle,
    /// The calls that led to it.
    pub stack: StackHandle,
    /// The number by which notes refer to it.
    pub note_key: u16,
}

/// The start or the end of a GPU zone, waiting for the device's time.
#[derive(Debug)]
#[must_use = "the zone has no times until both of its edges get theirs"]
pub struct GpuEdge {
    gpu: GpuHandle,
    row: RowId,
    side: Side,
}

#[derive(Debug, PartialEq)]
enum Side {
    Start,
    End,
}

row! {
    struct StartRow {
        cpu_start: i64,
        location: LocationId,
        stack: StackId,
        /// A position in the thread table.
        thread: u16,
    }
}

row! {
    struct EndRow {
        cpu_end: i64,
        gpu_start: i64,
        gpu_end: i64,
        children: u32,
        note_key: u16,
    }
}

const UNFINISHED: EndRow =
    EndRow { cpu_end: NO_TIME, gpu_start: NO_TIME, gpu_end: NO_TIME, children: 0, note_key: 0 };

pub struct Gpus {
    devices: Vec<Device>,
    /// Grouped by timeline.
    rows: UpdatableSpool<StartRow, EndRow>,
    unfinished: FxHashMap<RowId, UnfinishedZone>,
    with_children: u64,
}

struct Device {
    record: GpuContext,
    /// By thread id.
    timelines: BTreeMap<u64, Timeline>,
    note_names: BTreeMap<i64, StringId>,
    notes: BTreeMap<u16, BTreeMap<i64, f64>>,
}

#[derive(Default)]
struct Timeline {
    open: Vec<RowId>,
    top_level: u64,
}

struct UnfinishedZone {
    group: i64,
    location: LocationId,
    end: EndRow,
    times_due: u8,
}

/// Sorts timelines by device, then by thread id. Even a fiber's id has fewer than 40 bits.
fn group(gpu: GpuHandle, thread_id: u64) -> i64 {
    (gpu.0 as i64) << 40 | thread_id as i64
}

fn timeline_id(event: GpuEvent, threads: &Threads) -> u64 {
    event.thread.map_or(0, |thread| threads.get(thread).id)
}

impl Gpus {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            devices: Vec::new(),
            rows: UpdatableSpool::new(scratch),
            unfinished: FxHashMap::default(),
            with_children: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 0
    }

    pub fn add(&mut self, info: GpuInfo) -> GpuHandle {
        let GpuInfo { bound_thread, calibrated, ns_per_tick, api } = info;
        let thread = bound_thread.into();
        self.devices.push(Device {
            record: GpuContext { thread, calibrated, ns_per_tick, api, ..GpuContext::default() },
            timelines: BTreeMap::new(),
            note_names: BTreeMap::new(),
            notes: BTreeMap::new(),
        });
        GpuHandle(self.devices.len() - 1)
    }

    pub fn record_mut(&mut self, gpu: GpuHandle) -> &mut GpuContext {
        &mut self.devices[gpu.0].record
    }

    pub fn begin(&mut self, event: GpuEvent, zone: GpuZone, threads: &Threads) -> GpuEdge {
        let thread_id = timeline_id(event, threads);
        let group = group(event.gpu, thread_id);
        let location = zone.location.id;
        let start = StartRow {
            cpu_start: event.time,
            location,
            stack: zone.stack.id,
            thread: event.thread.map_or(0, Threads::table_position),
        };
        let row = self.rows.push(group, start, UNFINISHED);
        let end = EndRow { note_key: zone.note_key, ..UNFINISHED };

        let timeline = self.devices[event.gpu.0].timelines.entry(thread_id).or_default();
        match timeline.open.last().and_then(|parent| self.unfinished.get_mut(parent)) {
            Some(parent) => parent.end.children += 1,
            None => timeline.top_level += 1,
        }
        timeline.open.push(row);
        self.unfinished.insert(row, UnfinishedZone { group, location, end, times_due: 2 });
        GpuEdge { gpu: event.gpu, row, side: Side::Start }
    }

    pub fn end(&mut self, event: GpuEvent, threads: &Threads) -> Option<GpuEdge> {
        let timeline = self.devices[event.gpu.0].timelines.get_mut(&timeline_id(event, threads))?;
        let row = timeline.open.pop()?;
        self.unfinished.get_mut(&row)?.end.cpu_end = event.time;
        Some(GpuEdge { gpu: event.gpu, row, side: Side::End })
    }

    pub fn set_time(&mut self, edge: GpuEdge, time: Option<i64>, faults: &mut Faults) {
        let Some(zone) = self.unfinished.get_mut(&edge.row) else { return };
        match (time, edge.side) {
            (Some(time), Side::Start) => {
                zone.end.gpu_start = time;
                self.devices[edge.gpu.0].record.zones += 1;
            }
            (Some(time), Side::End) => zone.end.gpu_end = time,
            (None, _) => {}
        }
        zone.times_due -= 1;
        if zone.times_due == 0 {
            self.close(edge.row, faults);
        }
    }

    fn close(&mut self, row: RowId, faults: &mut Faults) {
        let Some(zone) = self.unfinished.remove(&row) else { return };
        let mut end = zone.end;
        if end.gpu_start == NO_TIME || end.gpu_end == NO_TIME {
            faults.note_at(Fault::MissingGpuTime, zone.location);
            end.gpu_end = NO_TIME;
        } else {
            end.gpu_end = end.gpu_end.max(end.gpu_start);
        }
        self.with_children += u64::from(end.children > 0);
        self.rows.update(zone.group, row, end);
    }

    pub fn set_note_key(&mut self, edge: &GpuEdge, note_key: u16) {
        if let Some(zone) = self.unfinished.get_mut(&edge.row) {
            zone.end.note_key = note_key;
        }
    }

    pub fn name_note(&mut self, gpu: GpuHandle, note: i64, name: StringId) {
        let names = &mut self.devices[gpu.0].note_names;
        if names.len() < MAX_NOTES {
            names.insert(note, name);
        }
    }

    pub fn add_note(&mut self, gpu: GpuHandle, note_key: u16, note: i64, value: f64) {
        let notes = self.devices[gpu.0].notes.entry(note_key).or_default();
        if notes.len() < MAX_NOTES {
            notes.insert(note, value);
        }
    }

    /// Stores the zones that still wait for something.
    pub fn finish(&mut self, faults: &mut Faults) {
        let mut rows: Vec<RowId> = self.unfinished.keys().copied().collect();
        rows.sort_unstable();
        rows.into_iter().for_each(|row| self.close(row, faults));
    }

    /// After [`Self::finish`], cuts the zones to `range` by the device's times.
    pub fn keep(&mut self, range: &Range<i64>, scratch: &Scratch, locations: &mut Locations) {
        let mut rows = std::mem::replace(&mut self.rows, UpdatableSpool::new(scratch)).into_rows();
        locations.forget_gpu_zones();
        self.with_children = 0;
        for (position, device) in self.devices.iter_mut().enumerate() {
            device.record.zones = 0;
            for (&thread, timeline) in &mut device.timelines {
                let group = group(GpuHandle(position), thread);
                let mut depths = Depths::default();
                // The kept zones around the next one, each with the depth that it had.
                let mut open: Vec<(usize, RowId, EndRow)> = Vec::new();
                timeline.top_level = 0;
                loop {
                    let zone = rows.next_in(group);
                    let depth = zone.as_ref().map_or(0, |zone| depths.of_next(zone));
                    while let Some((_, row, end)) = open.pop_if(|outer| outer.0 >= depth) {
                        self.with_children += u64::from(end.children > 0);
                        self.rows.update(group, row, end);
                    }
                    let Some(zone) = zone else { break };
                    let Some(Pair { start, end }) = zone.within(range) else { continue };
                    match open.last_mut() {
                        Some((.., parent)) => parent.children += 1,
                        None => timeline.top_level += 1,
                    }
                    device.record.zones += u64::from(end.gpu_start != NO_TIME);
                    locations.count_gpu_zone(start.location);
                    open.push((depth, self.rows.push(group, start, end), end));
                }
            }
            device.timelines.retain(|_, timeline| timeline.top_level > 0);
        }
    }

    pub fn write(self, scratch: &Scratch, out: &mut Sink) -> io::Result<()> {
        let zones = self.devices.iter().map(|device| device.record.zones).sum();
        out.write(GpuTotals { zones, zones_with_children: self.with_children })?;
        out.list(List::GpuContexts, self.devices.len() as u64)?;
        let mut rows = self.rows.into_rows();
        for (position, device) in self.devices.into_iter().enumerate() {
            let note_names = device.note_names.into_iter().collect();
            out.write(GpuContext { note_names, ..device.record })?;
            out.list(List::GpuTimelines, device.timelines.len() as u64)?;
            for (thread, timeline) in device.timelines {
                out.write(GpuTimeline { thread, top_level_zones: timeline.top_level })?;
                write_zones(&mut rows, group(GpuHandle(position), thread), scratch, out)?;
            }
            let notes = device.notes.into_iter();
            let notes = notes.map(|(key, values)| (key, values.into_iter().collect())).collect();
            out.write(GpuNotes { notes })?;
        }
        Ok(())
    }
}

impl Pair<StartRow, EndRow> {
    /// The part of it that lies in `range`, with no children. One without times goes by the CPU's.
    fn within(self, range: &Range<i64>) -> Option<Self> {
        let Self { start, end } = self;
        let is_kept = match end.gpu_end {
            NO_TIME => range.contains(&start.cpu_start),
            gpu_end => reaches_into(range, end.gpu_start, gpu_end),
        };
        let [gpu_start, gpu_end] = [end.gpu_start, end.gpu_end].map(|time| clip(range, time));
        is_kept.then_some(Self { start, end: EndRow { gpu_start, gpu_end, children: 0, ..end } })
    }
}

impl Nested for Pair<StartRow, EndRow> {
    fn children(&self) -> u32 {
        self.end.children
    }

    fn start(&self) -> Option<i64> {
        (self.end.gpu_start != NO_TIME).then_some(self.end.gpu_start)
    }
}

fn write_zones(
    rows: &mut UpdatedRows<StartRow, EndRow>,
    group: i64,
    scratch: &Scratch,
    out: &mut Sink,
) -> io::Result<()> {
    let mut order = TimeOrder::new(scratch);
    while let Some(zone) = rows.next_in(group) {
        order.push(zone);
    }
    let mut nesting = Nesting::new();
    for Pair { start, end } in order.into_zones() {
        out.write(GpuZoneStart {
            cpu_time: start.cpu_start,
            gpu_time: end.gpu_start,
            location: start.location,
            stack: start.stack,
            thread: start.thread,
            children: end.children.into(),
        })?;
        let record =
            GpuZoneEnd { cpu_time: end.cpu_end, gpu_time: end.gpu_end, query: end.note_key };
        nesting.after_start(end.children, record, |record| out.write(record))?;
    }
    Ok(())
}
