//! Sampled call stacks, and hardware counter samples.

use std::io;
use std::iter::Peekable;

use tracy_builder::Counter;
use tracy_trace::records::Sample;
use tracy_trace::{List, Record, Sorter};

use super::context::Context;

const COUNTERS: [Counter; 6] = [
    Counter::Cycles,
    Counter::RetiredInstructions,
    Counter::CacheReferences,
    Counter::CacheMisses,
    Counter::RetiredBranches,
    Counter::BranchMisses,
];
/// The ratio of the slowest rate to the fastest. It bounds the work that a damaged period can cause.
const MAX_WEIGHT: f64 = 10_000.0;

type Times = Peekable<Box<dyn Iterator<Item = io::Result<[i64; 1]>>>>;

#[derive(Default)]
pub struct Samples {
    /// The times of the thread's waits, which are among its samples too.
    waits: Sorter<1>,
    sorted_waits: Option<Times>,
    /// What the samples so far stand for beyond those that were added.
    remainder: f64,
    address: u64,
    /// How many of the address's counters have begun.
    counters: usize,
}

impl Samples {
    pub fn take(&mut self, context: &mut Context, record: &Record) -> io::Result<()> {
        match record {
            Record::WaitSample(wait) => self.waits.push([wait.time]),
            Record::List(List::Samples, _) => {
                let rows: Box<dyn Iterator<Item = _>> =
                    Box::new(std::mem::take(&mut self.waits).into_rows()?);
                self.sorted_waits = Some(rows.peekable());
            }
            Record::Sample(sample) => self.add(context, sample)?,
            Record::HardwareSamples(one) => {
                self.address = context.role.code_address(one.address);
                self.counters = 0;
            }
            Record::List(List::HardwareSampleTimes, _) => self.counters += 1,
            Record::HardwareSampleTime(one) => {
                let counter = COUNTERS[self.counters.clamp(1, COUNTERS.len()) - 1];
                context.builder.hardware_sample(
                    counter,
                    self.address,
                    sample_time(context, one.time),
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn is_wait(&mut self, time: i64) -> io::Result<bool> {
        let Some(waits) = &mut self.sorted_waits else { return Ok(false) };
        while let Some(wait) = waits.next_if(|wait| !matches!(wait, Ok([at]) if *at > time)) {
            if wait? == [time] {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn add(&mut self, context: &mut Context, sample: &Sample) -> io::Result<()> {
        let is_wait = self.is_wait(sample.time)?;
        let time = sample_time(context, sample.time);
        let Some((_, thread)) = context.current.filter(|_| context.builder.keeps(time)) else {
            return Ok(());
        };
        let stack = context.stack(sample.stack);
        if is_wait {
            context.builder.wait_sample(thread, time, stack);
            return Ok(());
        }
        // A trace has one period, so a sample of a slower sampler becomes several.
        self.remainder += context.role.sample_weight.clamp(1.0, MAX_WEIGHT);
        let count = self.remainder.round();
        self.remainder -= count;
        for earlier in 0..count as i64 {
            context.builder.sample(thread, (time - earlier).max(time.min(1)), stack);
        }
        Ok(())
    }
}

/// The time 0 stands for none.
fn sample_time(context: &Context, time: i64) -> i64 {
    if time > 0 { context.time(time).max(1) } else { 0 }
}
