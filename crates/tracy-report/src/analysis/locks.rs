use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tracy_trace::Names;
use tracy_trace::records::{self, LockEvent};

use super::{Window, elapsed};
use crate::model::Lock;

#[derive(Default)]
pub struct Locks {
    locks: Vec<Lock>,
    by_place: FxHashMap<(String, String, u32), usize>,
    current: usize,
    /// By slot: since when a thread waits, and whether the lock was taken then.
    waiting: FxHashMap<u16, (i64, bool)>,
    /// An old client can report a release after the next acquire, so there may be two exclusive holders.
    exclusive_since: VecDeque<i64>,
    shared_since: FxHashMap<u16, i64>,
}

impl Locks {
    pub fn begin(&mut self, lock: &records::Lock, names: &Names) {
        let place = names.place(lock.location);
        let (name, file) =
            (names.text(lock.name).unwrap_or(place.name).into_owned(), place.file.into_owned());
        self.current =
            *self.by_place.entry((name.clone(), file.clone(), place.line)).or_insert_with(|| {
                self.locks.push(Lock { name, file, line: place.line, ..Lock::default() });
                self.locks.len() - 1
            });
        (self.waiting, self.exclusive_since, self.shared_since) = Default::default();
    }

    pub fn event(&mut self, &LockEvent { time, slot, kind, .. }: &LockEvent, window: &mut Window) {
        let (mut ignored, counts) = (Lock::default(), window.admit(time));
        let lock = self.locks.get_mut(self.current).filter(|_| counts).unwrap_or(&mut ignored);
        let is_exclusive = kind <= LockEvent::RELEASE;
        match kind {
            LockEvent::WAIT | LockEvent::WAIT_SHARED => {
                let is_taken = !self.exclusive_since.is_empty()
                    || (is_exclusive && !self.shared_since.is_empty());
                self.waiting.insert(slot, (time, is_taken));
            }
            LockEvent::OBTAIN | LockEvent::OBTAIN_SHARED => {
                let (since, was_taken) = self.waiting.remove(&slot).unwrap_or((time, false));
                lock.acquisitions += 1;
                lock.contended += u64::from(was_taken);
                lock.wait_ns = lock.wait_ns.saturating_add(elapsed(since, time));
                lock.longest_wait_ns = lock.longest_wait_ns.max(elapsed(since, time));
                if is_exclusive {
                    self.exclusive_since.push_back(time)
                } else {
                    self.shared_since.insert(slot, time);
                }
            }
            _ => {
                let since = if is_exclusive {
                    self.exclusive_since.pop_front()
                } else {
                    self.shared_since.remove(&slot)
                };
                lock.hold_ns = lock.hold_ns.saturating_add(elapsed(since.unwrap_or(time), time));
            }
        }
    }

    pub fn finish(mut self) -> Vec<Lock> {
        self.locks.retain(|lock| lock.acquisitions > 0);
        self.locks.sort_by_key(|lock| Reverse(lock.wait_ns));
        self.locks
    }
}
