//! Mutexes and reader-writer locks.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::records::{Lock, LockEvent};
use tracy_trace::{List, LocationId};

use crate::faults::{Fault, Faults};
use crate::lock_uses::{LockAction, LockUses};
use crate::sink::Sink;
use crate::spool::{Pair, RowId, Scratch, UpdatableSpool, row};
use crate::time::{NO_TIME, reaches_into};

/// A mutex or a reader-writer lock.
#[derive(Clone, Copy, Debug)]
pub struct LockHandle(usize);

/// Whether a lock can be held by several readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum LockKind {
    Mutex,
    ReaderWriter,
}

row! {
    struct EventRow {
        time: i64,
        slot: u16,
        action: u8,
    }
}

pub struct Locks {
    locks: Vec<State>,
    /// Grouped by lock. An event is updated with the location that marks it.
    events: UpdatableSpool<EventRow, LocationId>,
    /// By the lock's position and the thread's id.
    slots: FxHashMap<(usize, u64), usize>,
    max_threads: usize,
    range: Range<i64>,
}

#[derive(Clone, Copy)]
struct Event {
    thread_id: u64,
    time: i64,
    action: LockAction,
    mark: LocationId,
}

struct State {
    record: Lock,
    event_count: u64,
    latest: i64,
    /// By slot: the thread's last wait or acquire, which a mark refers to.
    markable: Vec<Option<RowId>>,
    /// What matters of the events before the range, until it has one within.
    early: Option<Box<LockUses<Event>>>,
}

impl State {
    fn lives_in(&self, range: &Range<i64>) -> bool {
        let Lock { created, destroyed, .. } = self.record;
        self.event_count > 0
            || reaches_into(range, created, if destroyed > 0 { destroyed } else { NO_TIME })
    }
}

impl Locks {
    pub fn new(scratch: &Scratch, max_threads: usize, range: Range<i64>) -> Self {
        let events = UpdatableSpool::new(scratch);
        Self { locks: Vec::new(), events, slots: FxHashMap::default(), max_threads, range }
    }

    pub fn is_empty(&self) -> bool {
        self.events.len() == 0
    }

    pub fn add(&mut self, record: Lock) -> LockHandle {
        let latest = record.created;
        self.locks.push(State {
            record,
            event_count: 0,
            latest,
            markable: Vec::new(),
            early: None,
        });
        LockHandle(self.locks.len() - 1)
    }

    pub fn record_mut(&mut self, lock: LockHandle) -> &mut Lock {
        &mut self.locks[lock.0].record
    }

    pub fn allows(&self, lock: LockHandle, action: LockAction) -> bool {
        let is_exclusive =
            matches!(action, LockAction::Wait | LockAction::Obtain | LockAction::Release);
        is_exclusive || self.locks[lock.0].record.shared
    }

    pub fn add_event(
        &mut self,
        lock: LockHandle,
        thread_id: u64,
        time: i64,
        action: LockAction,
        faults: &mut Faults,
    ) {
        if !self.allows(lock, action) {
            return faults.note(Fault::StrayLockEvent);
        }
        let state = &mut self.locks[lock.0];
        // Tracy's viewer needs a lock's events in time order.
        state.latest = state.latest.max(time);
        let event = Event { thread_id, time: state.latest, action, mark: LocationId(0) };
        if event.time < self.range.start {
            state.early.get_or_insert_default().add(thread_id, action, event);
        } else if event.time < self.range.end {
            self.store_early(lock, faults);
            self.store(lock, event, faults);
        } else {
            state.markable.fill(None);
        }
    }

    fn store_early(&mut self, lock: LockHandle, faults: &mut Faults) {
        if let Some(early) = self.locks[lock.0].early.take() {
            early.events().for_each(|&event| self.store(lock, event, faults));
        }
    }

    fn store(&mut self, lock: LockHandle, event: Event, faults: &mut Faults) {
        let Event { thread_id, time, action, mark } = event;
        let state = &mut self.locks[lock.0];
        let slot = self.slots.get(&(lock.0, thread_id)).copied().unwrap_or(state.markable.len());
        if slot >= self.max_threads {
            return faults.note_at(Fault::TooManyLockThreads, state.record.location);
        }
        if slot == state.markable.len() {
            self.slots.insert((lock.0, thread_id), slot);
            state.record.threads.push(thread_id);
            state.markable.push(None);
        }
        state.event_count += 1;
        let event = EventRow { time, slot: slot as u16, action: action as u8 };
        let row = self.events.push(lock.0 as i64, event, mark);
        if !matches!(action, LockAction::Release | LockAction::ReleaseShared) {
            state.markable[slot] = Some(row);
        }
    }

    pub fn mark(&mut self, lock: LockHandle, thread_id: u64, location: LocationId) {
        let state = &mut self.locks[lock.0];
        if let Some(event) = state.early.as_mut().and_then(|early| early.latest_mut(thread_id)) {
            event.mark = location;
        } else if let Some(row) =
            self.slots.get(&(lock.0, thread_id)).and_then(|&slot| state.markable[slot])
        {
            self.events.update(lock.0 as i64, row, location);
        }
    }

    /// Stores the waits and holds that last all through the range.
    pub fn finish(&mut self, faults: &mut Faults) {
        for position in 0..self.locks.len() {
            if self.locks[position].lives_in(&self.range) {
                self.store_early(LockHandle(position), faults);
            }
        }
    }

    pub fn write(self, out: &mut Sink) -> io::Result<()> {
        let mut events = self.events.into_rows();
        let is_kept = |state: &State| state.lives_in(&self.range);
        out.list(List::Locks, self.locks.iter().filter(|state| is_kept(state)).count() as u64)?;
        for (position, state) in (0..).zip(self.locks).filter(|(_, state)| is_kept(state)) {
            out.write(state.record)?;
            out.list(List::LockEvents, state.event_count)?;
            while let Some(Pair { start, end: location }) = events.next_in(position) {
                let EventRow { time, slot, action } = start;
                out.write(LockEvent { time, location, slot, kind: action })?;
            }
        }
        Ok(())
    }
}
