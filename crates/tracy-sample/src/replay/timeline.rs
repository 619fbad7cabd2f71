//! From the sampler's clock to the trace's.

use std::ops::RangeInclusive;

use crate::event::{Program, Reading};

/// Which clock a trace has, and which part of the run it covers.
pub enum Timeline<'a> {
    /// The program has no client. Its trace starts and ends as its feed does.
    Own {
        /// Ends it earlier, in nanoseconds from that start.
        limit: Option<i64>,
    },
    /// The trace is that of the program's client.
    Client {
        /// The client's time at a reading of this machine's clocks.
        time_of: &'a dyn Fn(Reading) -> i64,
        /// Samples outside of this show the client's start-up or its shutdown, and not the program.
        run: RangeInclusive<i64>,
    },
}

impl Timeline<'_> {
    /// What to add to the times that follow `reading`. A client measures its clock's rate once, and so drifts
    /// from ours, by up to milliseconds in a minute.
    pub(super) fn offset(&self, program: &Program, reading: Reading) -> i64 {
        match self {
            Self::Own { .. } => program.start_ns.wrapping_neg(),
            Self::Client { time_of, .. } => time_of(reading).wrapping_sub(reading.monotonic_ns),
        }
    }

    pub(super) fn run(&self) -> RangeInclusive<i64> {
        match self {
            Self::Own { limit } => 0..=limit.unwrap_or(i64::MAX),
            Self::Client { run, .. } => run.clone(),
        }
    }
}
