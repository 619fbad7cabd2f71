//! Call stacks, each stored once.

use std::io;

use rustc_hash::FxHashSet;
use tracy_trace::records::CallStack;
use tracy_trace::{List, StackId};

use crate::faults::{Fault, Faults};
use crate::handles::{StackEntry, StackHandle};
use crate::sink::Sink;
use crate::spool::{Interner, Scratch};

const REMEMBERED_BYTES: usize = 16 << 20;
/// The deepest stack that a file holds. The outermost entries of a deeper one are left out.
pub const MAX_STACK_DEPTH: usize = u16::MAX as usize;

pub struct Stacks {
    stacks: Interner,
    /// Reused for each stack's bytes.
    bytes: Vec<u8>,
    addresses: FxHashSet<u64>,
    /// Those that no source has been told of yet.
    new_addresses: Vec<u64>,
}

impl Stacks {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            stacks: Interner::new(scratch, REMEMBERED_BYTES),
            bytes: Vec::new(),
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
            let addresses = entries.iter().filter_map(|entry| entry.address());
            self.new_addresses.extend(addresses.filter(|&address| self.addresses.insert(address)));
        }
        StackHandle { id: StackId(position as u32 + 1), is_in_kernel: innermost.is_in_kernel() }
    }

    /// How many different instructions the stacks hold.
    pub fn address_count(&self) -> usize {
        self.addresses.len()
    }

    pub fn take_new_addresses(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.new_addresses)
    }

    pub fn write(self, out: &mut impl Sink) -> io::Result<()> {
        out.list(List::CallStacks, self.stacks.blobs.len())?;
        self.stacks.blobs.for_each(|bytes| {
            let frames = bytes.as_chunks().0.iter().map(|&entry| u64::from_le_bytes(entry));
            out.write(CallStack { frames: frames.collect() })
        })
    }
}
