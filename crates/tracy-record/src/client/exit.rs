//! The time of a program's exit, on its client's clock.

use std::time::{Duration, SystemTime};

use tracy_builder::Builder;

use crate::host::{Exit, client_clocks};
use crate::wire::welcome::Welcome;

/// The most by which an exit is put later than it can have been.
const MAX_OVERSHOOT: Duration = Duration::from_millis(1);
/// An exit that was seen no more closely than this counts as unknown.
const MAX_UNCERTAINTY: Duration = Duration::from_millis(20);
/// The client's date is in whole seconds, and is taken at some point of its start-up.
const DATE_TOLERANCE_NS: u64 = 10_000_000_000;

/// Makes the trace last until the exit, or as near to it as is known.
pub fn extend_to_exit(builder: &mut Builder, welcome: &Welcome, exit: Exit) {
    let Some(now) = client_time(welcome) else { return };
    let last_running = now - exit.after.elapsed().as_nanos() as i64;
    let uncertainty = exit.by.saturating_duration_since(exit.after);
    if uncertainty <= MAX_UNCERTAINTY {
        let later_by = |time: Duration| last_running + time.as_nanos() as i64;
        builder
            .program_ended_between(later_by(uncertainty.min(MAX_OVERSHOOT)), later_by(uncertainty));
    } else {
        builder.extend_to(last_running);
    }
}

/// The client does not say which clock it uses, so this takes the one that best fits the date of its start.
fn client_time(welcome: &Welcome) -> Option<i64> {
    let started = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(welcome.date))?;
    let age_ns = started.elapsed().ok()?.as_nanos() as i64;
    let time_of = |ticks: i64| ticks.wrapping_sub(welcome.start_ticks) as f64 * welcome.ns_per_tick;
    // The date is rounded down, by half a second on average.
    let error = |time: &i64| time.abs_diff(age_ns - 500_000_000);
    let best = client_clocks().into_iter().map(|ticks| time_of(ticks) as i64).min_by_key(error)?;
    (error(&best) <= DATE_TOLERANCE_NS).then_some(best)
}
