//! The blocks of memory that are live.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::stacks::{Stack, Stacks};
use crate::wire::event::{Event, MemoryEvent, StackEvent, Time};
use crate::wire::stored::StoredEvents;

#[derive(Default)]
pub struct Memory {
    /// By the address of the pool's name, or 0, and then by their own.
    pools: FxHashMap<u64, FxHashMap<u64, Block>>,
    staged_pool: u64,
}

struct Block {
    ticks: i64,
    size: u64,
    thread: u32,
    stack: Option<Stack>,
}

impl Memory {
    pub fn take(&mut self, event: MemoryEvent, ticks: i64, stacks: &mut Stacks) {
        if let MemoryEvent::Pool(name) = event {
            self.staged_pool = name;
            return;
        }
        let pool = take(&mut self.staged_pool);
        let stack = stacks.take_serial();
        match event {
            MemoryEvent::Allocate { thread, address, size, .. } => {
                self.pools
                    .entry(pool)
                    .or_default()
                    .insert(address, Block { ticks, size, thread, stack });
            }
            MemoryEvent::Free { address, .. } => {
                _ = self.pools.entry(pool).or_default().remove(&address)
            }
            MemoryEvent::FreeAll { pool, .. } => _ = self.pools.remove(&pool),
            MemoryEvent::Pool(_) => {}
        }
    }

    pub fn write(&mut self, events: &mut StoredEvents) {
        self.pools.retain(|_, blocks| !blocks.is_empty());
        let pool_event = |name: u64| (name != 0).then_some(Event::Memory(MemoryEvent::Pool(name)));
        for (&pool, blocks) in &self.pools {
            let mut blocks = Vec::from_iter(blocks);
            blocks.sort_unstable_by_key(|&(address, block)| (block.ticks, address));
            for (&address, &Block { ticks, size, thread, ref stack }) in blocks {
                if let Some(stack) = stack {
                    events.append(stack);
                    events.push(Event::Stack(StackEvent::ForSerial));
                }
                events.extend(pool_event(pool));
                events.push(Event::Memory(MemoryEvent::Allocate {
                    time: Time::Absolute(ticks),
                    thread,
                    address,
                    size,
                }));
            }
        }
        events.extend(pool_event(self.staged_pool));
    }
}
