//! The devices, and their clocks. A zone that still waits for its times is not kept.

use std::collections::BTreeMap;

use tracy_builder::GpuInfo;

use crate::client::gpu_clock::DeviceClock;
use crate::wire::event::{Event, GpuEvent, Time};
use crate::wire::stored::StoredEvents;
use crate::wire::welcome::Welcome;

#[derive(Default)]
pub struct Gpus {
    devices: BTreeMap<u8, Device>,
    /// The last timestamp of any device.
    last_ticks: i64,
}

struct Device {
    info: GpuInfo,
    clock: DeviceClock,
    /// Its counter and the time at one moment since the counter last wrapped.
    anchor: (i64, i64),
    /// The last two give its clock's rate.
    calibrations: [Option<GpuEvent>; 2],
    name: Option<Box<[u8]>>,
    note_names: BTreeMap<i64, Box<[u8]>>,
}

impl Gpus {
    pub fn is_empty(&self) -> bool {
        self.devices.is_empty()
    }

    /// `time` is the event's, and `text` the one that came last.
    pub fn take(&mut self, event: GpuEvent, time: i64, text: &[u8]) -> Option<()> {
        match event {
            GpuEvent::Create { ticks, device, info, .. } => {
                self.devices.entry(device).or_insert(Device {
                    info,
                    clock: DeviceClock::new(info.ns_per_tick, ticks, time),
                    anchor: (ticks, time),
                    calibrations: [None; 2],
                    name: None,
                    note_names: BTreeMap::new(),
                });
            }
            GpuEvent::Name { device } => self.devices.get_mut(&device)?.name = Some(text.into()),
            GpuEvent::NameNote { note, device } => {
                _ = self.devices.get_mut(&device)?.note_names.insert(note, text.into())
            }
            GpuEvent::Timestamp { difference, device, .. } => {
                self.last_ticks = self.last_ticks.wrapping_add(difference);
                let device = self.devices.get_mut(&device)?;
                let time = device.clock.trace_time(self.last_ticks);
                if device.clock.wraps_at() > 0 {
                    device.anchor = (self.last_ticks, time);
                }
            }
            GpuEvent::Calibrate { device, .. } => {
                let calibrations = &mut self.devices.get_mut(&device)?.calibrations;
                *calibrations = [calibrations[1], Some(event)];
            }
            GpuEvent::Synchronize { ticks, device, .. } => {
                let device =
                    self.devices.get_mut(&device).filter(|device| !device.info.calibrated)?;
                device.clock = DeviceClock::new(device.info.ns_per_tick, ticks, time);
                device.anchor = (ticks, time);
            }
            GpuEvent::Begin { .. } | GpuEvent::End { .. } | GpuEvent::Note { .. } => {}
        }
        Some(())
    }

    pub fn write(&self, welcome: &Welcome, events: &mut StoredEvents) {
        // With no device yet, this only sets what the next timestamp counts from.
        if !self.is_empty() {
            events.push(Event::Gpu(GpuEvent::Timestamp {
                difference: self.last_ticks,
                query: 0,
                device: 0,
            }));
        }
        for (&device, Device { info, anchor, calibrations, name, note_names, .. }) in &self.devices
        {
            let time = Time::Absolute(welcome.ticks_at(anchor.1));
            events.push(Event::Gpu(GpuEvent::Create {
                time,
                ticks: anchor.0,
                device,
                info: *info,
            }));
            events.extend(calibrations.iter().flatten().copied().map(Event::Gpu));
            if let Some(name) = name {
                events.extend([Event::Text(name), Event::Gpu(GpuEvent::Name { device })]);
            }
            for (&note, name) in note_names {
                events.extend([Event::Text(name), Event::Gpu(GpuEvent::NameNote { note, device })]);
            }
        }
    }
}
