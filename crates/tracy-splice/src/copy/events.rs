//! Locks, plots, memory and the crash.

use tracy_builder::{
    Label, LockAction, LockHandle, LockKind, MemoryEvent, Message, PlotFormat, PlotName, PlotStyle,
    Severity,
};
use tracy_trace::conventions::ZonePlot;
use tracy_trace::records::{Allocation, Crash, Lock, LockEvent, Plot};
use tracy_trace::{Record, StackId};

use super::context::Context;

/// By their numbers in a file, as are the formats.
const ACTIONS: [LockAction; 6] = [
    LockAction::Wait,
    LockAction::Obtain,
    LockAction::Release,
    LockAction::WaitShared,
    LockAction::ObtainShared,
    LockAction::ReleaseShared,
];
const FORMATS: [PlotFormat; 4] =
    [PlotFormat::Number, PlotFormat::Bytes, PlotFormat::Percent, PlotFormat::Watts];

/// What the records that follow belong to.
#[derive(Default)]
pub struct Events {
    /// With the id of the thread in each slot.
    lock: Option<(LockHandle, Vec<u64>)>,
    plot: Option<PlotName>,
    pool: Option<Label>,
}

impl Events {
    pub fn take(&mut self, context: &mut Context, record: &Record) {
        match record {
            Record::Crash(crash) if crash.thread != 0 => add_crash(context, crash),
            Record::Lock(lock) => self.lock = Some((add_lock(context, lock), lock.threads.clone())),
            Record::LockEvent(event) => _ = self.add_lock_event(context, event),
            Record::Plot(plot) => self.plot = Some(add_plot(context, plot)),
            Record::PlotPoint(point) => {
                let Some(plot) = self.plot else { return };
                context.builder.plot_point(plot, context.state_time(point.time), point.value);
            }
            // Each process has pools of its own, so that equal addresses are different blocks.
            Record::MemoryPool(pool) => {
                self.pool = Some(match pool.name {
                    0 if context.role.owner.is_none() => Label::DEFAULT,
                    0 => context.label("heap"),
                    name => context.label(&context.input.survey.names.at_address(name)),
                });
            }
            Record::Allocation(block) => {
                self.pool.into_iter().for_each(|pool| add_block(context, pool, block))
            }
            _ => {}
        }
    }

    fn add_lock_event(&self, context: &mut Context, event: &LockEvent) -> Option<()> {
        let (lock, threads) = self.lock.as_ref()?;
        let thread = context.thread(*threads.get(usize::from(event.slot))?);
        let action = *ACTIONS.get(usize::from(event.kind))?;
        context.builder.lock_event(*lock, thread, context.lock_time(event.time), action);
        if event.location.0 != 0 {
            let location = context.location(event.location);
            context.builder.mark_lock(*lock, thread, &location);
        }
        Some(())
    }
}

fn add_crash(context: &mut Context, crash: &Crash) {
    let thread = context.thread(crash.thread);
    let time = context.time(crash.time);
    let stack = context.stack(StackId(crash.stack));
    let text = context.input.survey.names.at_address(crash.message);
    // A file has room for one.
    if context.builder.has_crashed() {
        let text = format!("Crashed: {}", text.trim());
        let message = Message { stack, severity: Severity::Fatal, ..Message::new(text.as_bytes()) };
        return context.builder.message(thread, time, message);
    }
    let label = context.builder.label(text.as_bytes());
    context.builder.crash(thread, time, label, stack);
}

fn add_lock(context: &mut Context, lock: &Lock) -> LockHandle {
    let location = context.location(lock.location);
    let kind = if lock.shared { LockKind::ReaderWriter } else { LockKind::Mutex };
    let id = if context.role.owner.is_some() { context.shared.lock_ids } else { lock.id };
    context.shared.lock_ids += 1;
    let handle = context.builder.add_lock(id, context.time(lock.created), &location, kind);
    context.builder.set_late_releases(handle, lock.late_releases);
    let by_place =
        context.role.owner.as_ref().map(|_| context.input.survey.names.place(lock.location).name);
    if let Some(name) = context.text(lock.name).or(by_place) {
        let name = context.builder.text(context.role.qualify(&name).as_bytes());
        context.builder.set_lock_name(handle, name);
    }
    if let Some(time) = context.end_time(if lock.destroyed > 0 { lock.destroyed } else { -1 }) {
        context.builder.destroy_lock(handle, time);
    }
    handle
}

fn add_plot(context: &mut Context, plot: &Plot) -> PlotName {
    let text = context.input.survey.names.at_address(plot.name);
    let name = match plot.kind {
        Plot::CPU_LOAD if context.role.has_cpus => PlotName::CpuLoad,
        // Like the power, it is the machine's and not the program's.
        Plot::CPU_LOAD => PlotName::Power(context.label("CPU usage")),
        Plot::POWER => PlotName::Power(context.label(&text)),
        // Reports find these by their names.
        _ if ZonePlot::parse(&text).is_some() => {
            PlotName::User(context.builder.label(text.as_bytes()))
        }
        _ => PlotName::User(context.label(&text)),
    };
    let style = PlotStyle {
        format: FORMATS.get(usize::from(plot.format)).copied().unwrap_or_default(),
        steps: plot.steps != 0,
        fill: plot.fill != 0,
        color: if context.input.version.swaps_plot_colors() {
            plot.color.swap_bytes() >> 8
        } else {
            plot.color
        },
    };
    context.builder.set_plot_style(name, style);
    name
}

fn add_block(context: &mut Context, pool: Label, block: &Allocation) {
    let freed = (block.lifetime >= 0).then(|| block.time.saturating_add(block.lifetime));
    let range = &context.role.range;
    if block.time >= range.end || freed.is_some_and(|time| time < range.start) {
        return;
    }
    let mut event = |thread, time, stack| MemoryEvent {
        pool,
        thread: context.thread(context.input.survey.names.thread_id(thread)),
        time: context.state_time(time),
        stack: context.stack(stack),
    };
    let made = event(block.thread, block.time, block.stack);
    let free = freed.map(|time| event(block.free_thread, time, block.free_stack));
    context.builder.add_block(made, block.address, block.size, free);
}
