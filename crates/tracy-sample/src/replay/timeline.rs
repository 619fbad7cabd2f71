//! From the sampler's clock to the trace's.

use std::ops::RangeInclusive;

use crate::event::{Program, Reading};

/// Which clock a trace has, and which part of the run it covers.
pub enum Timeline<'a> {
    /// The program has no client. Its trace starts and ends as its feed does.
    Own {
        /// Starts it this many nanoseconds later, for a run that is too long for a trace's clock.
        skipped: i64,
        /// Ends it earlier, at this time of its own.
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
            Self::Own { skipped, .. } => program.start_ns.wrapping_add(*skipped).wrapping_neg(),
            Self::Client { time_of, .. } => time_of(reading).wrapping_sub(reading.monotonic_ns),
        }
    }

    pub(super) fn run(&self) -> RangeInclusive<i64> {
        match self {
            Self::Own { limit, .. } => 0..=limit.unwrap_or(i64::MAX),
            Self::Client { run, .. } => run.clone(),
        }
    }
}
