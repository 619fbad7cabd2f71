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

/// Makes the trace last until the exit, or as near to it as is known. Returns whether the exit is known.
pub fn extend_to_exit(builder: &mut Builder, welcome: &Welcome, exit: Exit) -> bool {
    let now = read_clocks().and_then(|reading| Some(client_clock(welcome, reading)?(reading)));
    let Some(now) = now else { return false };
    let last_running = now - exit.after.elapsed().as_nanos() as i64;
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
