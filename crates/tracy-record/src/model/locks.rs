//! Mutexes and reader-writer locks.

use std::collections::VecDeque;
use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::records::{Lock, LockEvent};
use tracy_trace::{List, LocationId, StringId};

use super::faults::Fault;
use super::{Context, Out};
use crate::spool::{Ledger, Scratch};
use crate::wire::Fields;
use crate::wire::welcome::Welcome;

pub struct Locks {
    locks: Vec<State>,
    by_id: FxHashMap<u32, usize>,
    /// Lock, ticket, time, slot, kind; then the marked location.
    events: Ledger<6, 1>,
    threads_per_lock: usize,
    late_releases: bool,
    on_demand: bool,
}

struct State {
    lock: Lock,
    events: u64,
    latest: i64,
    /// By slot: the ticket of the thread's last wait or acquire, which a mark refers to.
    markable: Vec<Option<i64>>,
    /// An exclusive release names no thread. Old clients can report it late, so the oldest holder gets it.
    holders: VecDeque<u16>,
}

impl Locks {
    pub fn new(scratch: &Scratch, welcome: &Welcome) -> Self {
        Self {
            locks: Vec::new(),
            by_id: FxHashMap::default(),
            events: Ledger::new(scratch),
            threads_per_lock: super::save::file_version(welcome).threads_per_lock(),
            late_releases: welcome.dialect.late_releases,
            on_demand: welcome.on_demand,
        }
    }

    pub fn any(&self) -> bool {
        self.events.next_ticket() > 0
    }

    pub fn announce(&mut self, context: &mut Context, mut fields: Fields) {
        let (id, created) = (fields.u32(), context.clock.absolute(fields.i64()));
        let (location, shared) = (context.fixed_location(fields.u64()), fields.u8() != 0);
        self.by_id.entry(id).or_insert_with(|| {
            let late_releases = self.late_releases;
            let lock = Lock {
                id,
                location,
                shared,
                valid: true,
                created,
                late_releases,
                ..Lock::default()
            };
            self.locks.push(State {
                lock,
                events: 0,
                latest: created,
                markable: Vec::new(),
                holders: VecDeque::new(),
            });
            self.locks.len() - 1
        });
    }

    fn find(&self, context: &mut Context, id: u32) -> Option<usize> {
        let position = self.by_id.get(&id).copied();
        if position.is_none() {
            context.faults.note(Fault::StrayLockEvent);
        }
        position
    }

    pub fn destroy(&mut self, context: &mut Context, id: u32, time: i64) {
        if let Some(lock) = self.find(context, id) {
            self.locks[lock].lock.destroyed = time;
        }
    }

    pub fn name(&mut self, context: &mut Context, id: u32, name: StringId) {
        if let Some(lock) = self.find(context, id) {
            self.locks[lock].lock.name = name;
        }
    }

    /// Any event but an exclusive release.
    pub fn event(&mut self, context: &mut Context, kind: u8, thread: u32, id: u32, time: i64) {
        let Some(position) = self.find(context, id) else { return };
        let state = &mut self.locks[position];
        if kind >= LockEvent::WAIT_SHARED && !state.lock.shared {
            return context.faults.note(Fault::StrayLockEvent);
        }
        context.thread_track(thread);
        let threads = &mut state.lock.threads;
        let slot =
            threads.iter().position(|&known| known == u64::from(thread)).unwrap_or(threads.len());
        if slot == threads.len() && slot < self.threads_per_lock {
            threads.push(thread.into());
            state.markable.push(None);
        }
        if kind == LockEvent::OBTAIN {
            state.holders.push_back(slot as u16);
        }
        self.add(context, position, slot, kind, time);
    }

    pub fn release(&mut self, context: &mut Context, id: u32, time: i64) {
        let Some(position) = self.find(context, id) else { return };
        match self.locks[position].holders.pop_front() {
            Some(slot) => self.add(context, position, slot.into(), LockEvent::RELEASE, time),
            // It was acquired before the connection.
            None if self.on_demand => {}
            None => context.faults.note(Fault::StrayLockEvent),
        }
    }

    fn add(&mut self, context: &mut Context, position: usize, slot: usize, kind: u8, time: i64) {
        let (state, ticket) = (&mut self.locks[position], self.events.next_ticket());
        let Some(markable) = state.markable.get_mut(slot) else {
            return context.faults.note_at(Fault::TooManyLockThreads, state.lock.location);
        };
        if !matches!(kind, LockEvent::RELEASE | LockEvent::RELEASE_SHARED) {
            *markable = Some(ticket);
        }
        state.events += 1;
        state.latest = state.latest.max(time);
        self.events.push([position as i64, ticket, state.latest, slot as i64, kind.into(), 0]);
    }

    pub fn mark(&mut self, context: &mut Context, mut fields: Fields) {
        let (thread, id, location) =
            (u64::from(fields.u32()), fields.u32(), context.fixed_location(fields.u64()));
        let Some(position) = self.find(context, id) else { return };
        let state = &self.locks[position];
        if let Some(ticket) = state
            .lock
            .threads
            .iter()
            .position(|&known| known == thread)
            .and_then(|slot| state.markable[slot])
        {
            self.events.amend(position as i64, ticket, [location.0.into()]);
        }
    }

    pub fn write(self, out: &mut Out) -> io::Result<()> {
        let mut events = self.events.into_rows();
        out.list(List::Locks, self.locks.len() as u64)?;
        for (position, state) in (0..).zip(self.locks) {
            out.write(state.lock)?;
            out.list(List::LockEvents, state.events)?;
            while let Some([_, _, time, slot, kind, location]) = events.next_in(position) {
                out.write(LockEvent {
                    time,
                    location: LocationId(location as i16),
                    slot: slot as u16,
                    kind: kind as u8,
                })?;
            }
        }
        Ok(())
    }
}
