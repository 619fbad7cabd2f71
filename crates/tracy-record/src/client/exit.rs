//! The time of a program's exit, on its client's clock.

use std::time::Duration;

use tracy_builder::Builder;

use super::clock::client_clock;
use crate::host::{Exit, read_clocks};
use crate::wire::welcome::Welcome;

/// The most by which an exit is put later than it can have been.
const MAX_OVERSHOOT: Duration = Duration::from_millis(1);
/// An exit that was seen no more closely than this counts as unknown.
const MAX_UNCERTAINTY: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub struct ExitTime {
    /// The last time at which the program is known to have run.
    pub last_running: i64,
    uncertainty: Duration,
}

impl ExitTime {
    /// Call this once. It reads two clocks, and a pause between them gives another result.
    pub fn new(welcome: &Welcome, exit: Exit) -> Option<Self> {
        let reading = read_clocks()?;
        let age = exit.after.elapsed();
        Some(Self {
            last_running: client_clock(welcome, reading)?(reading) - age.as_nanos() as i64,
            uncertainty: exit.by.saturating_duration_since(exit.after),
        })
    }

    pub fn is_known(self) -> bool {
        self.uncertainty <= MAX_UNCERTAINTY
    }

    /// Makes the trace last until the exit, or as near to it as is known.
    pub fn extend(self, builder: &mut Builder, skipped_ns: i64) {
        let last_running = self.last_running - skipped_ns;
        if self.is_known() {
            let later_by = |time: Duration| last_running + time.as_nanos() as i64;
            let latest = later_by(self.uncertainty);
            builder.program_ended_between(later_by(MAX_OVERSHOOT).min(latest), latest);
        } else {
            builder.extend_to(last_running);
        }
    }
}
