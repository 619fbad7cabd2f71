//! GPU zones. The source turns the device's ticks into the trace's time.

use super::state::Builder;
use crate::faults::Fault;
use crate::handles::TextHandle;
use crate::parts::gpu::{GpuEdge, GpuEvent, GpuHandle, GpuInfo, GpuZone};
use crate::time::clamp_time;

impl Builder {
    /// A new device queue.
    pub fn add_gpu(&mut self, info: GpuInfo) -> GpuHandle {
        self.gpus.add(info)
    }

    /// Names a device queue.
    pub fn set_gpu_name(&mut self, gpu: GpuHandle, name: TextHandle) {
        self.gpus.record_mut(gpu).name = name.0;
    }

    /// Notes the value at which the device's counter was seen to wrap.
    pub fn set_gpu_counter_limit(&mut self, gpu: GpuHandle, limit: u64) {
        self.gpus.record_mut(gpu).overflow = limit;
    }

    /// Opens a zone inside those that are open on its timeline.
    pub fn gpu_zone_begin(&mut self, mut event: GpuEvent, zone: GpuZone) -> GpuEdge {
        event.time = self.accept_time(event.time);
        self.locations.count_gpu_zone(zone.location.id);
        self.gpus.begin(event, zone, &self.threads)
    }

    /// Closes the innermost zone of a timeline, if there is one.
    pub fn gpu_zone_end(&mut self, mut event: GpuEvent) -> Option<GpuEdge> {
        event.time = self.accept_time(event.time);
        let edge = self.gpus.end(event, &self.threads);
        if edge.is_none() {
            self.faults.note(Fault::StrayGpuEvent);
        }
        edge
    }

    /// Says when the device reached an edge. `None` means that this will never be known.
    pub fn set_gpu_time(&mut self, edge: GpuEdge, time: Option<i64>) {
        let time = time.map(clamp_time);
        self.gpus.set_time(edge, time, &mut self.faults);
    }

    /// Changes the [`GpuZone::note_key`] of a zone that still waits for a time.
    pub fn set_gpu_note_key(&mut self, edge: &GpuEdge, note_key: u16) {
        self.gpus.set_note_key(edge, note_key);
    }

    /// Names a kind of note, such as a counter.
    pub fn set_gpu_note_name(&mut self, gpu: GpuHandle, note: i64, name: TextHandle) {
        self.gpus.name_note(gpu, note, name.0);
    }

    /// Gives a note's value for the zones with this [`GpuZone::note_key`].
    pub fn gpu_note(&mut self, gpu: GpuHandle, note_key: u16, note: i64, value: f64) {
        self.gpus.add_note(gpu, note_key, note, value);
    }
}
