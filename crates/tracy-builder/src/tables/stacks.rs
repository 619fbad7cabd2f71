//! Call stacks, each stored once.

use std::io;

use rustc_hash::FxHashSet;
use tracy_trace::records::CallStack;
use tracy_trace::{List, StackId};

use crate::faults::{Fault, Faults};
use crate::handles::{StackEntry, StackHandle};
use crate::sink::Sink;
use crate::spool::{Interner, Scratch};

/// The deepest stack that a file holds. The outermost entries of a deeper one are left out.
pub const MAX_STACK_DEPTH: usize = u16::MAX as usize;

pub struct Stacks {
    stacks: Interner,
    /// Reused for each stack's bytes.
    bytes: Vec<u8>,
    /// Those of all stacks, but for the lines of scripts.
    entries: FxHashSet<StackEntry>,
    /// The addresses that describe them.
    addresses: FxHashSet<u64>,
    /// Those that no source has been told of yet.
    new_addresses: Vec<u64>,
}

impl Stacks {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            stacks: Interner::new(scratch, StackId::MAX),
            bytes: Vec::new(),
            entries: FxHashSet::default(),
            addresses: FxHashSet::default(),
            new_addresses: Vec::new(),
        }
    }

    pub fn intern(&mut self, entries: &[StackEntry], faults: &mut Faults) -> StackHandle {
        // Tracy's viewer takes every stack to have a top.
        let Some(innermost) = entries.first() else { return StackHandle::default() };
        let entries = &entries[..entries.len().min(MAX_STACK_DEPTH)];
        self.bytes.clear();
        self.bytes.extend(entries.iter().flat_map(|entry| entry.0.to_le_bytes()));

        let known = self.stacks.blobs.len();
        let Some(position) = self.stacks.intern(&self.bytes, StackId::MAX.into()) else {
            faults.note(Fault::TooManyStacks);
            return StackHandle::default();
        };
        if position == known {
            entries.iter().for_each(|&entry| self.note_entry(entry));
        }
        StackHandle { id: StackId(position as u32 + 1), is_in_kernel: innermost.is_in_kernel() }
    }

    fn note_entry(&mut self, entry: StackEntry) {
        if let Some(address) = entry.address_to_look_up()
            && self.entries.insert(entry)
            && self.addresses.insert(address)
        {
            self.new_addresses.push(address);
        }
    }

    /// Asks for the description of this very address, whatever the stacks hold.
    pub fn look_up(&mut self, address: u64) {
        if self.addresses.insert(address) {
            self.new_addresses.push(address);
        }
    }

    /// The different instructions that the stacks hold.
    pub fn entries(&self) -> &FxHashSet<StackEntry> {
        &self.entries
    }

    /// Whether `address` describes an entry, or is one.
    pub fn needs(&self, address: u64) -> bool {
        self.addresses.contains(&address)
            || self.entries.contains(&StackEntry::at(address).as_return_address())
    }

    pub fn take_new_addresses(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.new_addresses)
    }

    /// Returns [`Self::entries`].
    pub fn write(self, out: &mut Sink) -> io::Result<FxHashSet<StackEntry>> {
        out.list(List::CallStacks, self.stacks.blobs.len())?;
        self.stacks.blobs.for_each(|bytes| {
            let entry = |&bytes| StackEntry(u64::from_le_bytes(bytes));
            let frames = bytes.as_chunks().0.iter().map(entry).map(StackEntry::frame);
            out.write(CallStack { frames: frames.collect() })
        })?;
        Ok(self.entries)
    }
}
