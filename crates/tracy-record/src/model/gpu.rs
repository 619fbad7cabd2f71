//! GPU contexts and their zones. A zone is opened and closed on the CPU with two query ids, and the
//! device's time for each id arrives later.

mod clock;

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::records::{
    GpuContext, GpuNotes, GpuTimeline, GpuTotals, GpuZoneEnd, GpuZoneStart,
};
use tracy_trace::{List, LocationId, StackId, StringId};

use super::faults::Fault;
use super::threads::Threads;
use super::zones::Parents;
use super::{Context, Out};
use crate::spool::{Ledger, Scratch};
use crate::wire::Fields;
use clock::DeviceClock;

/// The most that a table in a file may hold.
const MAX_NOTES: usize = 1 << 16;

pub struct Gpu {
    devices: Vec<Device>,
    by_id: FxHashMap<u8, usize>,
    /// Group, ticket, CPU start, location, stack, thread, query; then CPU end, GPU start, GPU end, children.
    rows: Ledger<11, 4>,
    /// Zones that still wait for something, by ticket.
    unfinished: FxHashMap<i64, Zone>,
    with_children: u64,
    /// Device times are differences from the previous one, whichever context that had.
    ticks: i64,
}

struct Device {
    record: GpuContext,
    clock: DeviceClock,
    /// By thread.
    timelines: BTreeMap<u32, Timeline>,
    /// The ticket of the zone that waits for each query, and whether for its end.
    queries: FxHashMap<u16, (i64, bool)>,
    note_names: BTreeMap<i64, StringId>,
    notes: BTreeMap<u16, BTreeMap<i64, f64>>,
}

#[derive(Default)]
struct Timeline {
    open: Vec<i64>,
    top_level: u64,
}

struct Zone {
    group: i64,
    location: LocationId,
    cpu_end: i64,
    gpu_start: i64,
    gpu_end: i64,
    children: i64,
    times_due: u8,
}

/// The fields that a zone's begin and end share.
pub struct Edge {
    pub time: i64,
    pub thread: u32,
    pub query: u16,
    pub device: u8,
}

fn group(device: usize, thread: u32) -> i64 {
    (device as i64) << 32 | i64::from(thread)
}

impl Gpu {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            devices: Vec::new(),
            by_id: FxHashMap::default(),
            rows: Ledger::new(scratch),
            unfinished: FxHashMap::default(),
            with_children: 0,
            ticks: 0,
        }
    }

    pub fn any(&self) -> bool {
        self.rows.next_ticket() > 0
    }

    pub fn new_device(&mut self, context: &mut Context, mut fields: Fields) {
        let (cpu_time, ticks, thread) =
            (context.clock.absolute(fields.i64()), fields.i64(), fields.u32());
        let (ns_per_tick, id, calibrated, api) =
            (fields.f32(), fields.u8(), fields.u8() & 1 != 0, fields.u8());
        if self.by_id.contains_key(&id) {
            return context.faults.note(Fault::StrayGpuEvent);
        }
        self.by_id.insert(id, self.devices.len());
        self.devices.push(Device {
            record: GpuContext {
                thread: thread.into(),
                calibrated,
                ns_per_tick,
                api,
                ..GpuContext::default()
            },
            clock: DeviceClock::new(ns_per_tick, ticks, cpu_time),
            timelines: BTreeMap::new(),
            queries: FxHashMap::default(),
            note_names: BTreeMap::new(),
            notes: BTreeMap::new(),
        });
    }

    fn find(&self, context: &mut Context, id: u8) -> Option<usize> {
        let position = self.by_id.get(&id).copied();
        if position.is_none() {
            context.faults.note(Fault::StrayGpuEvent);
        }
        position
    }

    fn device(&mut self, context: &mut Context, id: u8) -> Option<&mut Device> {
        self.find(context, id).map(|position| &mut self.devices[position])
    }

    /// A context that is bound to one thread has a single timeline, filed under thread 0.
    fn timeline_of(&self, context: &mut Context, edge: &Edge) -> Option<(usize, u32)> {
        let device = self.find(context, edge.device)?;
        Some((device, if self.devices[device].record.thread == 0 { edge.thread } else { 0 }))
    }

    pub fn begin(
        &mut self,
        context: &mut Context,
        edge: Edge,
        location: LocationId,
        stack: StackId,
    ) {
        let Some((device, thread)) = self.timeline_of(context, &edge) else { return };
        let (group, ticket) = (group(device, thread), self.rows.next_ticket());
        let timeline = self.devices[device].timelines.entry(thread).or_default();
        match timeline.open.last().and_then(|parent| self.unfinished.get_mut(parent)) {
            Some(parent) => parent.children += 1,
            None => timeline.top_level += 1,
        }
        timeline.open.push(ticket);
        context.locations.count_gpu_zone(location);
        let thread =
            if thread == 0 { 0 } else { Threads::table_position(context.thread_track(thread)) };
        let (place, stack) = (location.0.into(), stack.0.into());
        self.rows.push([
            group,
            ticket,
            edge.time,
            place,
            stack,
            thread.into(),
            edge.query.into(),
            -1,
            -1,
            -1,
            0,
        ]);
        let zone = Zone {
            group,
            location,
            cpu_end: -1,
            gpu_start: -1,
            gpu_end: -1,
            children: 0,
            times_due: 2,
        };
        self.unfinished.insert(ticket, zone);
        self.await_time(context, device, edge.query, ticket, false);
    }

    pub fn end(&mut self, context: &mut Context, edge: Edge) {
        let Some((device, thread)) = self.timeline_of(context, &edge) else { return };
        let Some(ticket) = self.devices[device]
            .timelines
            .get_mut(&thread)
            .and_then(|timeline| timeline.open.pop())
        else {
            return context.faults.note(Fault::StrayGpuEvent);
        };
        self.unfinished.entry(ticket).and_modify(|zone| zone.cpu_end = edge.time);
        self.await_time(context, device, edge.query, ticket, true);
    }

    fn await_time(
        &mut self,
        context: &mut Context,
        device: usize,
        query: u16,
        ticket: i64,
        is_end: bool,
    ) {
        // The id is in use again, so the time of its last user will never come.
        if let Some((abandoned, was_end)) =
            self.devices[device].queries.insert(query, (ticket, is_end))
        {
            self.resolve(context, abandoned, was_end, -1);
        }
    }

    pub fn time(&mut self, context: &mut Context, mut fields: Fields) {
        self.ticks = self.ticks.wrapping_add(fields.i64());
        let (ticks, query) = (self.ticks, fields.u16());
        let Some(device) = self.device(context, fields.u8()) else { return };
        let time = device.clock.cpu_time(ticks);
        let Some((ticket, is_end)) = device.queries.remove(&query) else {
            return context.faults.note(Fault::StrayGpuEvent);
        };
        device.record.zones += u64::from(!is_end);
        context.clock.latest = context.clock.latest.max(time);
        self.resolve(context, ticket, is_end, time);
    }

    fn resolve(&mut self, context: &mut Context, ticket: i64, is_end: bool, time: i64) {
        let Some(zone) = self.unfinished.get_mut(&ticket) else { return };
        *(if is_end { &mut zone.gpu_end } else { &mut zone.gpu_start }) = time;
        zone.times_due -= 1;
        if zone.times_due == 0 {
            self.finish(context, ticket);
        }
    }

    fn finish(&mut self, context: &mut Context, ticket: i64) {
        let Some(zone) = self.unfinished.remove(&ticket) else { return };
        let is_timed = zone.gpu_start >= 0 && zone.gpu_end >= 0;
        if !is_timed {
            context.faults.note_at(Fault::MissingGpuTime, zone.location);
        }
        self.with_children += u64::from(zone.children > 0);
        let gpu_end = if is_timed { zone.gpu_end.max(zone.gpu_start) } else { -1 };
        self.rows.amend(zone.group, ticket, [zone.cpu_end, zone.gpu_start, gpu_end, zone.children]);
    }

    pub fn calibrate(&mut self, context: &mut Context, mut fields: Fields) {
        let (ticks, cpu_time, cpu_elapsed) =
            (fields.i64(), context.clock.absolute(fields.i64()), fields.i64());
        if let Some(device) = self.device(context, fields.u8()) {
            device.clock.calibrate(ticks, cpu_time, cpu_elapsed);
        }
    }

    pub fn synchronize(&mut self, context: &mut Context, mut fields: Fields) {
        let (ticks, cpu_time) = (fields.i64(), context.clock.absolute(fields.i64()));
        if let Some(device) =
            self.device(context, fields.u8()).filter(|device| !device.record.calibrated)
        {
            device.clock = DeviceClock::new(device.record.ns_per_tick, ticks, cpu_time);
        }
    }

    pub fn name(&mut self, context: &mut Context, id: u8, name: StringId) {
        if let Some(device) = self.device(context, id) {
            device.record.name = name;
        }
    }

    pub fn name_note(&mut self, context: &mut Context, note: i64, id: u8, name: StringId) {
        if let Some(device) =
            self.device(context, id).filter(|device| device.note_names.len() < MAX_NOTES)
        {
            device.note_names.insert(note, name);
        }
    }

    pub fn note(&mut self, context: &mut Context, mut fields: Fields) {
        let (note, value, _thread, query) =
            (fields.i64(), fields.f64(), fields.u32(), fields.u16());
        let notes =
            self.device(context, fields.u8()).map(|device| device.notes.entry(query).or_default());
        if let Some(notes) = notes.filter(|notes| notes.len() < MAX_NOTES) {
            notes.insert(note, value);
        }
    }

    /// Files the zones that still wait for something.
    pub fn settle(&mut self, context: &mut Context) {
        let mut tickets: Vec<i64> = self.unfinished.keys().copied().collect();
        tickets.sort_unstable();
        tickets.into_iter().for_each(|ticket| self.finish(context, ticket));
    }

    pub fn write(self, out: &mut Out) -> io::Result<()> {
        let zones = self.devices.iter().map(|device| device.record.zones).sum();
        out.write(GpuTotals { zones, zones_with_children: self.with_children })?;
        out.list(List::GpuContexts, self.devices.len() as u64)?;
        let mut rows = self.rows.into_rows();
        for (position, device) in self.devices.into_iter().enumerate() {
            let note_names = device.note_names.into_iter().collect();
            out.write(GpuContext {
                overflow: device.clock.wraps_at(),
                note_names,
                ..device.record
            })?;
            out.list(List::GpuTimelines, device.timelines.len() as u64)?;
            for (thread, timeline) in device.timelines {
                out.write(GpuTimeline {
                    thread: thread.into(),
                    top_level_zones: timeline.top_level,
                })?;
                let mut parents = Parents::default();
                while let Some(row) = rows.next_in(group(position, thread)) {
                    let [
                        _,
                        _,
                        cpu_time,
                        location,
                        stack,
                        thread,
                        query,
                        cpu_end,
                        gpu_time,
                        gpu_end,
                        children,
                    ] = row;
                    let (location, stack, thread) =
                        (LocationId(location as i16), StackId(stack as u32), thread as u16);
                    out.write(GpuZoneStart {
                        cpu_time,
                        gpu_time,
                        location,
                        stack,
                        thread,
                        children: children as u64,
                    })?;
                    let end =
                        GpuZoneEnd { cpu_time: cpu_end, gpu_time: gpu_end, query: query as u16 };
                    parents.after_start(children, end, |end| out.write(end))?;
                }
            }
            let notes =
                device.notes.into_iter().map(|(query, notes)| (query, notes.into_iter().collect()));
            out.write(GpuNotes { notes: notes.collect() })?;
        }
        Ok(())
    }
}
