//! What a program reports besides zones: frames, sections, plots, messages, locks and memory.

use tracy_trace::Anchor;
use tracy_trace::records::{Crash, FrameImage, Lock};

use super::state::Builder;
use crate::faults::Fault;
use crate::handles::{Label, LocationHandle, StackHandle, TextHandle, ThreadHandle};
use crate::lock_uses::LockAction;
use crate::parts::frames::FrameEnd;
use crate::parts::locks::{LockHandle, LockKind};
use crate::parts::memory::MemoryEvent;
use crate::parts::messages::{Message, Sender};
use crate::parts::plots::{PlotName, PlotStyle};
use crate::time::clamp_time;

impl Builder {
    /// Ends one frame of a set, and starts the next. A set has either marks, or starts and ends.
    pub fn frame_mark(&mut self, set: Label, time: i64) {
        let time = self.accept_time(time);
        self.frames.mark(set, time, &mut self.faults);
    }

    /// Starts a frame that has an end of its own.
    pub fn frame_start(&mut self, set: Label, time: i64) {
        let time = self.accept_time(time);
        self.frames.start(set, time, &mut self.faults);
    }

    /// Ends the frame that [`Self::frame_start`] started.
    pub fn frame_end(&mut self, set: Label, time: i64) {
        let time = self.accept_time(time);
        let outcome = self.frames.end(set, time, &mut self.faults);
        if outcome == FrameEnd::NotStarted && self.options.attached_at.is_none() {
            self.faults.note(Fault::UnmatchedFrame);
        }
    }

    /// Says that a set had this many more frames before the first that the source gives.
    pub fn skip_frames(&mut self, set: Label, count: u64) {
        self.frames.skip(set, count);
    }

    /// Adds a screenshot to a frame of the main set, counted from 0 with the builder's own frames.
    pub fn frame_image(&mut self, frame: u64, image: FrameImage) {
        self.images.add(frame, image, &mut self.faults);
    }

    /// Starts a section. The source chooses `id`.
    pub fn section_enter(&mut self, id: u32, time: i64, category: u16, text: TextHandle) {
        let time = self.accept_time(time);
        self.sections.enter(id, time, category, text.0);
    }

    /// Ends a section. This may come before its start does.
    pub fn section_leave(&mut self, id: u32, time: i64) {
        let time = self.accept_time(time);
        self.sections.leave(id, time);
    }

    /// Names a category of sections.
    pub fn set_section_category_name(&mut self, category: u16, name: TextHandle) {
        self.sections.name_category(category, name.0);
    }

    /// Adds a point to a plot, unless the value is infinite or NaN.
    pub fn plot_point(&mut self, plot: PlotName, time: i64, value: f64) {
        let time = match plot {
            PlotName::User(_) => self.accept_time(time),
            PlotName::CpuLoad | PlotName::Power(_) => clamp_time(time),
        };
        self.plots.add_point(plot, time, value, &mut self.faults);
    }

    /// Says how a plot is drawn.
    pub fn set_plot_style(&mut self, plot: PlotName, style: PlotStyle) {
        self.plots.set_style(plot, style);
    }

    /// Adds a line to the log.
    pub fn message(&mut self, thread: ThreadHandle, time: i64, message: Message) {
        let time = match message.sender {
            Sender::Program => self.accept_time(time),
            Sender::Profiler => clamp_time(time),
        };
        if self.keeps(time) {
            self.messages.add(thread, time, message);
        }
    }

    /// Adds a text about the program.
    pub fn app_info(&mut self, text: TextHandle) {
        self.app_info.push(text.0);
    }

    /// Ties the trace's time to other clocks.
    pub fn anchor(&mut self, anchor: &Anchor) {
        self.add_info(&anchor.to_app_info());
    }

    /// Adds an app-info entry of our own.
    pub fn add_info(&mut self, text: &str) {
        self.app_info.push(self.strings.name(text.as_bytes()));
    }

    /// Says how the program crashed. A part of the run keeps that, as its report does.
    pub fn crash(&mut self, thread: ThreadHandle, time: i64, message: Label, stack: StackHandle) {
        let time = self.accept_time(time);
        let thread = self.threads.get(thread).id;
        self.crash = Crash { thread, time, message: message.0, stack: stack.id.0 };
    }

    /// A new lock. No other may have the same `id`.
    pub fn add_lock(
        &mut self,
        id: u32,
        time: i64,
        location: &LocationHandle,
        kind: LockKind,
    ) -> LockHandle {
        let created = self.accept_time(time);
        self.locks.add(Lock {
            id,
            location: location.id,
            shared: kind == LockKind::ReaderWriter,
            valid: true,
            created,
            late_releases: self.options.late_lock_releases,
            ..Lock::default()
        })
    }

    /// Names a lock.
    pub fn set_lock_name(&mut self, lock: LockHandle, name: TextHandle) {
        self.locks.record_mut(lock).name = name.0;
    }

    /// Says of one lock what [`Options::late_lock_releases`](crate::Options::late_lock_releases) says of all.
    pub fn set_late_releases(&mut self, lock: LockHandle, are_late: bool) {
        self.locks.record_mut(lock).late_releases = are_late;
    }

    /// Ends a lock's life.
    pub fn destroy_lock(&mut self, lock: LockHandle, time: i64) {
        let time = self.accept_time(time);
        self.locks.record_mut(lock).destroyed = time;
    }

    /// Whether a lock of this kind can be used so. A mutex has no shared actions.
    pub fn lock_allows(&self, lock: LockHandle, action: LockAction) -> bool {
        self.locks.allows(lock, action)
    }

    /// Adds a thread's use of a lock. A lock's events must come in the order in which they happened, and
    /// the source must leave out a release that has no acquire.
    pub fn lock_event(
        &mut self,
        lock: LockHandle,
        thread: ThreadHandle,
        time: i64,
        action: LockAction,
    ) {
        let time = self.accept_time(time);
        let thread_id = self.threads.get(thread).id;
        self.locks.add_event(lock, thread_id, time, action, &mut self.faults);
    }

    /// Says where in the source the thread's last wait or acquire was.
    pub fn mark_lock(&mut self, lock: LockHandle, thread: ThreadHandle, location: &LocationHandle) {
        self.locks.mark(lock, self.threads.get(thread).id, location.id);
    }

    /// Adds an allocation. A pool's events must come in the order in which they happened.
    pub fn allocate(&mut self, mut event: MemoryEvent, address: u64, size: u64) {
        event.time = self.accept_time(event.time);
        self.memory.allocate(event, address, size, &mut self.faults);
    }

    /// Adds an allocation together with its free, if it has one. A pool's must come in the order of their making.
    pub fn add_block(
        &mut self,
        mut event: MemoryEvent,
        address: u64,
        size: u64,
        free: Option<MemoryEvent>,
    ) {
        event.time = self.accept_time(event.time);
        let free = free.map(|free| MemoryEvent { time: self.accept_time(free.time), ..free });
        self.memory.add_block(event, address, size, free);
    }

    /// Frees the block at `address`.
    pub fn free(&mut self, mut event: MemoryEvent, address: u64) {
        event.time = self.accept_time(event.time);
        self.memory.free(event, address, &mut self.faults);
    }

    /// Frees all of a pool at once.
    pub fn free_all(&mut self, mut event: MemoryEvent) {
        event.time = self.accept_time(event.time);
        self.memory.discard(event);
    }
}
