//! GPU contexts and their zones.

use tracy_builder::{GpuEdge, GpuEvent, GpuHandle, GpuInfo, GpuZone, ThreadHandle};
use tracy_trace::Record;
use tracy_trace::records::{GpuContext, GpuZoneEnd, GpuZoneStart};

use super::context::Context;

#[derive(Default)]
pub struct Gpu {
    device: Option<GpuHandle>,
    /// Of the timeline.
    thread: Option<ThreadHandle>,
}

impl Gpu {
    pub fn take(&mut self, context: &mut Context, record: &Record) {
        match (record, self.device) {
            (Record::GpuContext(device), _) => self.device = Some(add_device(context, device)),
            (Record::GpuTimeline(one), _) => {
                self.thread = (one.thread != 0).then(|| context.thread(one.thread))
            }
            (Record::GpuZoneStart(zone), Some(gpu)) => self.begin(context, gpu, zone),
            (Record::GpuZoneEnd(end), Some(gpu)) => self.end(context, gpu, end),
            (Record::GpuNotes(all), Some(gpu)) => {
                for (key, values) in &all.notes {
                    values.iter().for_each(|&(note, value)| {
                        context.builder.gpu_note(gpu, *key, note, value)
                    });
                }
            }
            _ => {}
        }
    }

    fn begin(&self, context: &mut Context, gpu: GpuHandle, zone: &GpuZoneStart) {
        let event = GpuEvent { gpu, thread: self.thread, time: context.time(zone.cpu_time) };
        let location = context.location(zone.location);
        let stack = context.stack(zone.stack);
        let edge = context
            .builder
            .gpu_zone_begin(event, GpuZone { location: &location, stack, note_key: 0 });
        set_time(context, edge, zone.gpu_time);
    }

    fn end(&self, context: &mut Context, gpu: GpuHandle, end: &GpuZoneEnd) {
        let cpu_time = if end.cpu_time < 0 { context.input.run.end.exit } else { end.cpu_time };
        let event = GpuEvent { gpu, thread: self.thread, time: context.time(cpu_time) };
        if let Some(edge) = context.builder.gpu_zone_end(event) {
            context.builder.set_gpu_note_key(&edge, end.query);
            set_time(context, edge, end.gpu_time);
        }
    }
}

fn set_time(context: &mut Context, edge: GpuEdge, time: i64) {
    context.builder.set_gpu_time(edge, (time >= 0).then(|| context.time(time)));
}

fn add_device(context: &mut Context, device: &GpuContext) -> GpuHandle {
    let GpuContext { thread, calibrated, ns_per_tick, api, .. } = *device;
    let bound_thread = if thread == 0 { 0 } else { context.thread_id(thread) as u32 };
    let gpu = context.builder.add_gpu(GpuInfo { bound_thread, calibrated, ns_per_tick, api });
    context.builder.set_gpu_counter_limit(gpu, device.overflow);
    let unnamed = context.role.owner.as_ref().map(|_| "GPU".into());
    if let Some(name) = context.text(device.name).or(unnamed) {
        let name = context.builder.name(context.role.qualify(&name).as_bytes());
        context.builder.set_gpu_name(gpu, name);
    }
    for &(note, name) in &device.note_names {
        let name = context.builder.name(context.text(name).unwrap_or_default().as_bytes());
        context.builder.set_gpu_note_name(gpu, note, name);
    }
    gpu
}
