//! Call stacks. One arrives as an event of its own, and the next event says what it belongs to.

use tracy_builder::{Builder, MAX_STACK_DEPTH, StackEntry, StackHandle};

use super::context::Context;
use crate::wire::event::StackEvent;
use crate::wire::payload::script_lines;

/// The stack that arrived last.
#[derive(Default)]
pub struct StagedStack {
    /// Innermost first.
    entries: Vec<StackEntry>,
    is_unused: bool,
}

impl StagedStack {
    pub fn take(&mut self, context: &mut Context, event: StackEvent) {
        match event {
            StackEvent::Native(addresses) => {
                let entry = |&bytes| StackEntry::at(u64::from_le_bytes(bytes));
                self.entries.clear();
                self.entries.extend(addresses.iter().map(entry));
                self.is_unused = true;
            }
            StackEvent::Scripted(payload) => {
                let lines: Vec<_> = script_lines(payload, context.welcome.dialect)
                    .map(|at| context.builder.script_line(at.function, at.file, at.line))
                    .collect();
                if !self.is_unused {
                    self.entries.clear();
                }
                self.push_callees(&lines);
            }
            StackEvent::ForThread => {
                let stack = self.intern_calls(&mut context.builder);
                context.staged_for_current_thread().1.stack = stack;
            }
            StackEvent::ForSerial => {
                context.staged.serial_stack = self.intern_calls(&mut context.builder)
            }
        }
    }

    pub fn entries(&self) -> &[StackEntry] {
        &self.entries
    }

    /// Makes a new stack, in which `callees` were called from the last one.
    pub fn push_callees(&mut self, callees: &[StackEntry]) {
        self.entries.splice(..0, callees.iter().copied());
        self.entries.truncate(MAX_STACK_DEPTH);
        self.is_unused = true;
    }

    /// The stack's handle, or none if an earlier event has used it.
    pub fn intern(&mut self, builder: &mut Builder) -> StackHandle {
        if !std::mem::take(&mut self.is_unused) {
            return StackHandle::default();
        }
        builder.stack(&self.entries)
    }

    /// For a stack that the program took itself, which holds only return addresses.
    fn intern_calls(&mut self, builder: &mut Builder) -> StackHandle {
        self.entries.iter_mut().for_each(|entry| *entry = entry.as_return_address());
        self.intern(builder)
    }

    pub fn mark_return_addresses(&mut self) {
        mark_return_addresses(&mut self.entries);
    }
}

/// For a sample. Its innermost address is exact, as is the one at which the kernel interrupted the program.
pub fn mark_return_addresses(entries: &mut [StackEntry]) {
    let mut callee_in_kernel = None;
    for entry in entries {
        let in_kernel = entry.is_in_kernel();
        if callee_in_kernel == Some(in_kernel) {
            *entry = entry.as_return_address();
        }
        callee_in_kernel = Some(in_kernel);
    }
}
