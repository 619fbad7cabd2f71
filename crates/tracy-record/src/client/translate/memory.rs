//! Allocations and frees.

use std::mem::take;

use tracy_builder::{self as builder, Label};

use super::context::Context;
use crate::wire::event::{MemoryEvent, StackSource, Time};
use crate::wire::queries::Query;

#[derive(Default)]
pub struct Memory {
    /// The address of the next event's pool's name, or 0 for the ordinary heap.
    staged_pool: u64,
}

impl Memory {
    pub fn take(&mut self, context: &mut Context, event: MemoryEvent) {
        match event {
            MemoryEvent::Pool(name) => self.staged_pool = name,
            MemoryEvent::Allocate { time, thread, address, size } => {
                let event = self.describe(context, time, thread);
                context.builder.allocate(event, address, size);
            }
            MemoryEvent::Free { time, thread, address } => {
                let event = self.describe(context, time, thread);
                context.builder.free(event, address);
            }
            MemoryEvent::FreeAll { time, thread, pool } => {
                self.staged_pool = 0;
                let event = self.describe(context, time, thread);
                // A pool whose name was never seen has nothing to free.
                if let Some(pool) = context.builder.find_label(pool) {
                    context.builder.free_all(builder::MemoryEvent { pool, ..event });
                }
            }
        }
    }

    fn describe(&mut self, context: &mut Context, time: Time, thread: u32) -> builder::MemoryEvent {
        let time = context.clock.advance(time);
        let thread = context.thread_or_fiber(thread);
        let stack = context.take_stack(StackSource::Serial);
        let pool = match take(&mut self.staged_pool) {
            0 => Label::DEFAULT,
            name => context.label(Query::String, name),
        };
        builder::MemoryEvent { pool, thread, time, stack }
    }
}
