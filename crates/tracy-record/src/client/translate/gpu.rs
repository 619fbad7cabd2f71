//! GPU zones. A zone is opened and closed on the CPU with two query ids, and the device's time for each id
//! arrives later, in the device's own ticks.

use rustc_hash::FxHashMap;
use tracy_builder::{self as builder, Builder, Fault, GpuEdge, GpuHandle, GpuInfo, GpuZone};

use super::context::Context;
use crate::client::gpu_clock::DeviceClock;
use crate::wire::event::{GpuEvent, GpuQuery, Site, StackSource};

#[derive(Default)]
pub struct Gpus {
    devices: FxHashMap<u8, Device>,
    /// The last timestamp of any device.
    last_ticks: i64,
}

struct Device {
    handle: GpuHandle,
    info: GpuInfo,
    clock: DeviceClock,
    /// By query id.
    waiting: FxHashMap<u16, GpuEdge>,
}

impl Gpus {
    pub fn take(&mut self, context: &mut Context, event: GpuEvent) {
        if self.try_take(context, event).is_none() {
            context.builder.note_fault(Fault::StrayGpuEvent);
        }
    }

    /// `None` means that the event names a device, a thread or a query that it cannot be about.
    fn try_take(&mut self, context: &mut Context, event: GpuEvent) -> Option<()> {
        let Context { builder, clock, staged, .. } = context;
        match event {
            GpuEvent::Create { time, ticks, device, info } => {
                let clock = DeviceClock::new(info.ns_per_tick, ticks, clock.advance(time));
                self.create(builder, device, info, clock)?;
            }
            GpuEvent::Name { device } => {
                let name = builder.name(&staged.text);
                builder.set_gpu_name(self.devices.get(&device)?.handle, name);
            }
            GpuEvent::Begin { query, site, stack } => self.begin(context, query, site, stack)?,
            GpuEvent::End { query } => self.end(context, query)?,
            GpuEvent::Timestamp { difference, query, device } => {
                self.last_ticks = self.last_ticks.wrapping_add(difference);
                let device = self.devices.get_mut(&device)?;
                let time = device.clock.trace_time(self.last_ticks);
                builder.set_gpu_time(device.waiting.remove(&query)?, Some(time));
            }
            GpuEvent::Calibrate { time, ticks, elapsed, device } => {
                let time = clock.advance(time);
                self.devices.get_mut(&device)?.clock.calibrate(ticks, time, elapsed);
            }
            GpuEvent::Synchronize { time, ticks, device } => {
                let time = clock.advance(time);
                let device = self.devices.get_mut(&device)?;
                if !device.info.calibrated {
                    device.clock = DeviceClock::new(device.info.ns_per_tick, ticks, time);
                }
            }
            GpuEvent::NameNote { note, device } => {
                let name = builder.name(&staged.text);
                builder.set_gpu_note_name(self.devices.get(&device)?.handle, note, name);
            }
            GpuEvent::Note { note, value, query, device } => {
                builder.gpu_note(self.devices.get(&device)?.handle, query, note, value);
            }
        }
        Some(())
    }

    fn create(
        &mut self,
        builder: &mut Builder,
        id: u8,
        info: GpuInfo,
        clock: DeviceClock,
    ) -> Option<()> {
        if self.devices.contains_key(&id) {
            return None;
        }
        let handle = builder.add_gpu(info);
        self.devices.insert(id, Device { handle, info, clock, waiting: FxHashMap::default() });
        Some(())
    }

    fn begin(
        &mut self,
        context: &mut Context,
        query: GpuQuery,
        site: Site,
        stack: StackSource,
    ) -> Option<()> {
        let stack = context.take_stack(stack);
        let time = context.clock.advance(query.time);
        let location = context.location(site);
        let device = self.devices.get_mut(&query.device)?;
        let thread = device.timeline_thread(query).map(|id| context.thread(id));
        let event = builder::GpuEvent { gpu: device.handle, thread, time };
        let zone = GpuZone { location: &location, stack, note_key: query.id };
        let edge = context.builder.gpu_zone_begin(event, zone);
        device.await_timestamp(&mut context.builder, query.id, edge);
        Some(())
    }

    fn end(&mut self, context: &mut Context, query: GpuQuery) -> Option<()> {
        let time = context.clock.advance(query.time);
        let device = self.devices.get_mut(&query.device)?;
        let thread = match device.timeline_thread(query) {
            Some(id) => Some(context.builder.find_thread(id)?),
            None => None,
        };
        let event = builder::GpuEvent { gpu: device.handle, thread, time };
        if let Some(edge) = context.builder.gpu_zone_end(event) {
            device.await_timestamp(&mut context.builder, query.id, edge);
        }
        Some(())
    }

    pub fn finish(self, builder: &mut Builder) {
        for device in self.devices.into_values() {
            builder.set_gpu_counter_limit(device.handle, device.clock.wraps_at());
        }
    }
}

impl Device {
    /// A device that is bound to one thread has a single timeline, which belongs to none.
    fn timeline_thread(&self, query: GpuQuery) -> Option<u32> {
        (self.info.bound_thread == 0 && query.thread != 0).then_some(query.thread)
    }

    fn await_timestamp(&mut self, builder: &mut Builder, query: u16, edge: GpuEdge) {
        // The id is in use again, so the time of its last user will never come.
        if let Some(abandoned) = self.waiting.insert(query, edge) {
            builder.set_gpu_time(abandoned, None);
        }
    }
}
