//! Samples from the CPU's own counters.

use std::collections::BTreeMap;
use std::io;

use tracy_trace::List;
use tracy_trace::records::{HardwareSampleTime, HardwareSamples};

use crate::sink::Sink;
use crate::spool::{Scratch, Spool, row};

const COUNTERS: usize = 6;
/// An address's top bits are all equal, so three of them make way for the counter.
const COUNTER_BITS: u32 = 3;

/// A hardware counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Counter {
    Cycles = 0,
    RetiredInstructions = 1,
    CacheReferences = 2,
    CacheMisses = 3,
    RetiredBranches = 4,
    BranchMisses = 5,
}

row! {
    struct CounterRow sorted by (address_and_counter, time) {
        address_and_counter: i64,
        time: i64,
    }
}

pub struct Hardware {
    rows: Spool<CounterRow>,
    /// By shifted address.
    counts: BTreeMap<i64, [u64; COUNTERS]>,
}

impl Hardware {
    pub fn new(scratch: &Scratch) -> Self {
        Self { rows: Spool::new(scratch), counts: BTreeMap::new() }
    }

    pub fn add(&mut self, counter: Counter, address: u64, time: i64) {
        let shifted = (address << COUNTER_BITS) as i64;
        self.counts.entry(shifted).or_default()[counter as usize] += 1;
        self.rows.push(CounterRow { address_and_counter: shifted | counter as i64, time });
    }

    pub fn write(self, out: &mut Sink) -> io::Result<()> {
        let mut rows = self.rows.into_rows();
        out.list(List::HardwareSamples, self.counts.len() as u64)?;
        for (shifted, counts) in self.counts {
            out.write(HardwareSamples { address: (shifted >> COUNTER_BITS) as u64 })?;
            for (counter, count) in (0..).zip(counts) {
                out.list(List::HardwareSampleTimes, count)?;
                while let Some(row) = rows.next_in(shifted | counter) {
                    out.write(HardwareSampleTime { time: row.time })?;
                }
            }
        }
        Ok(())
    }
}
