//! Putting GPU work in start order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How many rounds of collection work waits for records that started before it. What
/// waits is lost if the recording ends first.
const ROUNDS_HELD: u64 = 1;
const MAX_HELD: usize = 1 << 16;

/// One kernel, copy or memset. It sorts by its start.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work {
    pub start: u64,
    pub end: u64,
    pub device: u32,
    pub stream: u32,
    pub launch: u32,
    /// Still mangled.
    pub name: Box<[u8]>,
}

/// How much work to take from the queue.
#[derive(Clone, Copy, PartialEq)]
pub enum Drain {
    /// Only what has waited long enough for late records.
    Due,
    All,
}

#[derive(Default)]
pub struct Queue {
    held: BinaryHeap<Reverse<(Work, u64)>>,
    round: u64,
}

impl Queue {
    /// Begins a round.
    pub fn add(&mut self, batch: Vec<Work>) {
        self.round += 1;
        self.held.extend(batch.into_iter().map(|work| Reverse((work, self.round))));
    }

    /// The earliest work, if `drain` includes it.
    pub fn next(&mut self, drain: Drain) -> Option<Work> {
        let Reverse((_, arrival)) = self.held.peek()?;
        let due = drain == Drain::All
            || self.held.len() > MAX_HELD
            || arrival + ROUNDS_HELD <= self.round;
        due.then(|| self.held.pop())?.map(|Reverse((work, _))| work)
    }
}
