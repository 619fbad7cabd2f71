//! Mutexes and reader-writer locks.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tracy_builder::{Fault, LockAction, LockHandle, ThreadHandle};

use super::context::Context;
use crate::wire::event::{LockEvent, Site};

#[derive(Default)]
pub struct Locks {
    by_id: FxHashMap<u32, Lock>,
}

struct Lock {
    handle: LockHandle,
    /// An exclusive release names no thread. Old clients can report it late, so the oldest holder gets it.
    holders: VecDeque<ThreadHandle>,
}

impl Locks {
    pub fn take(&mut self, context: &mut Context, event: LockEvent) {
        if self.try_take(context, event).is_none() {
            context.builder.note_fault(Fault::StrayLockEvent);
        }
    }

    /// `None` means that the event makes no sense for its lock, or that there is no such lock.
    fn try_take(&mut self, context: &mut Context, event: LockEvent) -> Option<()> {
        match event {
            LockEvent::Create { time, id, location, kind } => {
                let time = context.clock.advance(time);
                let location = context.location(Site::Address(location));
                self.by_id.entry(id).or_insert_with(|| Lock {
                    handle: context.builder.add_lock(id, time, &location, kind),
                    holders: VecDeque::new(),
                });
            }
            LockEvent::Destroy { time, id } => {
                let time = context.clock.advance(time);
                context.builder.destroy_lock(self.by_id.get(&id)?.handle, time);
            }
            LockEvent::Name { id } => {
                let name = context.builder.text(&context.staged.text);
                context.builder.set_lock_name(self.by_id.get(&id)?.handle, name);
            }
            LockEvent::Use { time, id, thread, action } => {
                let time = context.clock.advance(time);
                self.by_id.get_mut(&id)?.add_use(context, time, thread, action)?;
            }
            LockEvent::Release { time, id } => {
                let time = context.clock.advance(time);
                self.by_id.get_mut(&id)?.release(context, time)?;
            }
            LockEvent::Mark { id, thread, location } => {
                let location = context.location(Site::Address(location));
                let lock = self.by_id.get(&id)?.handle;
                if let Some(thread) = context.builder.find_thread(thread) {
                    context.builder.mark_lock(lock, thread, &location);
                }
            }
        }
        Some(())
    }
}

impl Lock {
    fn add_use(
        &mut self,
        context: &mut Context,
        time: i64,
        thread: u32,
        action: LockAction,
    ) -> Option<()> {
        if !context.builder.lock_allows(self.handle, action) {
            return None;
        }
        let thread = context.thread(thread);
        if action == LockAction::Obtain {
            self.holders.push_back(thread);
        }
        context.builder.lock_event(self.handle, thread, time, action);
        Some(())
    }

    fn release(&mut self, context: &mut Context, time: i64) -> Option<()> {
        match self.holders.pop_front() {
            Some(thread) => {
                context.builder.lock_event(self.handle, thread, time, LockAction::Release)
            }
            // It was acquired before the connection.
            None if context.welcome.on_demand => {}
            None => return None,
        }
        Some(())
    }
}
