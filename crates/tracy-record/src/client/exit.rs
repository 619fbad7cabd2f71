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

/// The last time at which the program is known to have run.
pub fn exit_time(welcome: &Welcome, exit: Exit) -> Option<i64> {
    let now = read_clocks().and_then(|reading| Some(client_clock(welcome, reading)?(reading)))?;
    Some(now - exit.after.elapsed().as_nanos() as i64)
}

/// Makes the trace last until the exit, or as near to it as is known. Returns whether the exit is known.
pub fn extend_to_exit(builder: &mut Builder, welcome: &Welcome, exit: Exit) -> bool {
    let Some(last_running) = exit_time(welcome, exit) else { return false };
    let uncertainty = exit.by.saturating_duration_since(exit.after);
    if uncertainty <= MAX_UNCERTAINTY {
        let later_by = |time: Duration| last_running + time.as_nanos() as i64;
        builder
            .program_ended_between(later_by(uncertainty.min(MAX_OVERSHOOT)), later_by(uncertainty));
    } else {
        builder.extend_to(last_running);
    }
    uncertainty <= MAX_UNCERTAINTY
}
