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
                let stack = self.intern(&mut context.builder);
                context.staged_for_current_thread().1.stack = stack;
            }
            StackEvent::ForSerial => {
                context.staged.serial_stack = self.intern(&mut context.builder)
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

    /// A return address is that of the instruction after the call. That often belongs to the next line,
    /// which would then get the call's time.
    pub fn move_return_addresses_into_calls(&mut self) {
        let mut callee_in_kernel = None;
        for entry in &mut self.entries {
            let in_kernel = entry.is_in_kernel();
            // The innermost address is exact, as is the one at which the kernel interrupted the program.
            if callee_in_kernel == Some(in_kernel)
                && let Some(address) = entry.address()
            {
                *entry = StackEntry::at(address.saturating_sub(1));
            }
            callee_in_kernel = Some(in_kernel);
        }
    }
}
