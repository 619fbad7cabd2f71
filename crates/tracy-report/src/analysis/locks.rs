//! Replays each lock's events, to find how long threads waited for it and held it.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::mem::take;

use rustc_hash::FxHashMap;
use tracy_trace::Names;
use tracy_trace::records::{self, LockEvent};

use super::window::Window;
use crate::model::Lock;

#[derive(Default)]
pub struct Locks {
    locks: Vec<Lock>,
    /// Positions in `locks`, by name, file and line.
    by_place: FxHashMap<(String, String, u32), usize>,
    current: usize,
    state: LockState,
    unended: Vec<Unended>,
}

/// A wait or a hold that has no end, as in a deadlock.
struct Unended {
    /// A position in `locks`.
    lock: usize,
    is_wait: bool,
    since: i64,
    destroyed: Option<i64>,
}

/// Who waits for the current lock, and who holds it. Threads go by their slot.
#[derive(Default)]
struct LockState {
    destroyed: Option<i64>,
    waiting: FxHashMap<u16, Wait>,
    /// An old client can report a release after the next acquire, so there may be two exclusive holders.
    exclusive_since: VecDeque<i64>,
    shared_since: FxHashMap<u16, i64>,
}

struct Wait {
    since: i64,
    /// Whether the lock was taken when the wait began.
    is_contended: bool,
}

impl LockState {
    fn wait(&mut self, event: &LockEvent) {
        let is_blocked_by_readers = event.kind == LockEvent::WAIT && !self.shared_since.is_empty();
        let is_contended = is_blocked_by_readers || !self.exclusive_since.is_empty();
        self.waiting.insert(event.slot, Wait { since: event.time, is_contended });
    }

    /// Returns the wait that this ends.
    fn obtain(&mut self, event: &LockEvent) -> Wait {
        if event.kind == LockEvent::OBTAIN {
            self.exclusive_since.push_back(event.time);
        } else {
            self.shared_since.insert(event.slot, event.time);
        }
        self.waiting.remove(&event.slot).unwrap_or(Wait { since: event.time, is_contended: false })
    }

    /// Returns since when the lock was held.
    fn release(&mut self, event: &LockEvent) -> Option<i64> {
        match event.kind {
            LockEvent::RELEASE => self.exclusive_since.pop_front(),
            _ => self.shared_since.remove(&event.slot),
        }
    }
}

impl Locks {
    pub fn begin(&mut self, lock: &records::Lock, names: &Names) {
        self.end_lock();
        let place = names.place(lock.location);
        let name = names.text(lock.name).unwrap_or(place.name).into_owned();
        let file = place.file.into_owned();
        let key = (name.clone(), file.clone(), place.line);
        self.current = *self.by_place.entry(key).or_insert_with(|| {
            self.locks.push(Lock { name, file, line: place.line, ..Lock::default() });
            self.locks.len() - 1
        });
        self.state.destroyed = (lock.destroyed > 0).then_some(lock.destroyed);
    }

    fn end_lock(&mut self) {
        let LockState { destroyed, waiting, mut exclusive_since, shared_since } =
            take(&mut self.state);
        let unended = |is_wait, since| Unended { lock: self.current, is_wait, since, destroyed };
        self.unended.extend(waiting.into_values().map(|wait| unended(true, wait.since)));
        // Of several exclusive holders, all but the last have let go.
        let holds = exclusive_since.pop_back().into_iter().chain(shared_since.into_values());
        self.unended.extend(holds.map(|since| unended(false, since)));
    }

    /// A wait or a hold counts with the part of it that lies in the window.
    pub fn event(&mut self, event: &LockEvent, window: &mut Window) {
        let is_counted = window.observe(event.time);
        let Some(sums) = self.locks.get_mut(self.current) else { return };
        let in_window = |since: i64| window.clipped_ns(since, event.time);
        match event.kind {
            LockEvent::WAIT | LockEvent::WAIT_SHARED => self.state.wait(event),
            LockEvent::OBTAIN | LockEvent::OBTAIN_SHARED => {
                let wait = self.state.obtain(event);
                sums.acquisitions += u64::from(is_counted);
                sums.contended += u64::from(is_counted && wait.is_contended);
                add_wait(sums, in_window(wait.since));
            }
            _ => {
                let hold_ns = self.state.release(event).map_or(0, in_window);
                sums.hold_ns = sums.hold_ns.saturating_add(hold_ns);
            }
        }
    }

    /// What never ended lasts until the program's `exit`.
    pub fn finish(mut self, window: &Window, exit: i64) -> Vec<Lock> {
        self.end_lock();
        for Unended { lock, is_wait, since, destroyed } in self.unended {
            let Some(sums) = self.locks.get_mut(lock) else { continue };
            let ns = window.clipped_ns(since, destroyed.map_or(exit, |time| time.min(exit)));
            if is_wait {
                add_wait(sums, ns);
            } else {
                sums.hold_ns = sums.hold_ns.saturating_add(ns);
            }
        }
        self.locks.retain(|lock| lock.acquisitions > 0 || lock.wait_ns > 0 || lock.hold_ns > 0);
        self.locks.sort_by_key(|lock| Reverse(lock.wait_ns));
        self.locks
    }
}

fn add_wait(sums: &mut Lock, ns: u64) {
    sums.wait_ns = sums.wait_ns.saturating_add(ns);
    sums.longest_wait_ns = sums.longest_wait_ns.max(ns);
}
