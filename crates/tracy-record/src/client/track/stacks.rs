//! Call stacks. One arrives as an event of its own, and a later event says what it belongs to.

use std::mem::take;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_builder::StackEntry;

use super::names::Names;
use crate::client::follow::Runner;
use crate::client::translate::mark_return_addresses;
use crate::wire::event::{Event, SampleEvent, StackEvent, StackSource};
use crate::wire::stored::StoredEvents;

/// How far down a crash's stack the failed instruction can be.
const MAX_HANDLER_DEPTH: usize = 8;

/// The events that sent it.
pub type Stack = Rc<StoredEvents>;

#[derive(Default)]
pub struct Stacks {
    last: StoredEvents,
    is_unused: bool,
    /// Many blocks of memory share each. Their addresses have been asked about.
    known: FxHashSet<Stack>,
    by_runner: FxHashMap<Runner, Stack>,
    serial: Option<Stack>,
}

fn entries(stack: &StoredEvents) -> Vec<StackEntry> {
    let Some(Event::Stack(StackEvent::Native(addresses))) = stack.iter().next() else {
        return Vec::new();
    };
    addresses.iter().map(|&bytes| StackEntry::at(u64::from_le_bytes(bytes))).collect()
}

fn look_up(entries: impl Iterator<Item = StackEntry>, names: &mut Names) {
    entries
        .filter_map(StackEntry::address_to_look_up)
        .for_each(|address| names.note_instruction(address));
}

impl Stacks {
    pub fn take(&mut self, event: StackEvent, runner: Runner, names: &mut Names) {
        match event {
            StackEvent::Native(_) | StackEvent::Scripted(_) => {
                // A script's lines go on top of a native stack just before.
                if !self.is_unused || matches!(event, StackEvent::Native(_)) {
                    self.last.clear();
                }
                self.last.push(Event::Stack(event));
                self.is_unused = true;
            }
            StackEvent::ForThread => match self.intern(names) {
                Some(stack) => _ = self.by_runner.insert(runner, stack),
                None => _ = self.by_runner.remove(&runner),
            },
            StackEvent::ForSerial => self.serial = self.intern(names),
        }
    }

    fn intern(&mut self, names: &mut Names) -> Option<Stack> {
        if !take(&mut self.is_unused) {
            return None;
        }
        Some(self.known.get(&self.last).cloned().unwrap_or_else(|| {
            look_up(entries(&self.last).into_iter().map(StackEntry::as_return_address), names);
            let stack = Rc::new(self.last.clone());
            self.known.insert(stack.clone());
            stack
        }))
    }

    pub fn take_sample(&mut self, event: SampleEvent, names: &mut Names) {
        if !matches!(event, SampleEvent::Hardware { .. }) && take(&mut self.is_unused) {
            let mut entries = entries(&self.last);
            mark_return_addresses(&mut entries);
            look_up(entries.into_iter(), names);
        }
    }

    /// One of its entries is no return address, but the instruction that failed.
    pub fn take_crash(&mut self, runner: Runner, names: &mut Names) {
        if let Some(stack) = self.by_runner.remove(&runner) {
            look_up(entries(&stack).into_iter().take(MAX_HANDLER_DEPTH), names);
        }
    }

    pub fn take_staged(&mut self, source: StackSource, runner: Runner) -> Option<Stack> {
        match source {
            StackSource::None => None,
            StackSource::Thread => self.by_runner.remove(&runner),
            StackSource::Serial => self.take_serial(),
        }
    }

    pub fn take_serial(&mut self) -> Option<Stack> {
        self.serial.take()
    }

    /// Each waits for the next event of a thread or a fiber.
    pub fn staged(&self) -> &FxHashMap<Runner, Stack> {
        &self.by_runner
    }

    /// Writes the others that wait for their event.
    pub fn write_staged(&self, events: &mut StoredEvents) {
        if let Some(stack) = &self.serial {
            events.append(stack);
            events.push(Event::Stack(StackEvent::ForSerial));
        }
        if self.is_unused {
            events.append(&self.last);
        }
    }

    pub fn forget_unused(&mut self) {
        self.known.retain(|stack| Rc::strong_count(stack) > 1);
    }
}
