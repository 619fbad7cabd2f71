//! A client's time at a reading of this machine's clocks.

use tracy_sample::Reading;

use crate::wire::welcome::Welcome;

/// The client's date is in whole seconds, and is taken at some point of its start-up.
const DATE_TOLERANCE_NS: u64 = 10_000_000_000;
/// It has measured its clock's rate to within one part in this many.
const RATE_TOLERANCE: u64 = 1000;

/// The client does not say which clock it uses, so this takes the one that best fits the date of its start.
/// `None` if neither does.
pub fn client_clock(welcome: &Welcome, reading: Reading) -> Option<impl Fn(Reading) -> i64> {
    let started_ns = i64::try_from(welcome.date).ok()?.checked_mul(1_000_000_000)?;
    // The date is rounded down, by half a second on average.
    let age_ns = reading.date_ns.checked_sub(started_ns)?.checked_sub(500_000_000)?;
    let time_of = |ticks: i64| welcome.time_of(ticks);
    let clocks: [fn(Reading) -> i64; 2] = [|reading| reading.monotonic_ns, |reading| reading.ticks];
    let error = |clock: &fn(Reading) -> i64| {
        time_of(clock(reading)).abs_diff(age_ns.saturating_sub(welcome.skipped_ns))
    };
    let best = clocks.into_iter().min_by_key(error)?;
    let fits = error(&best) <= DATE_TOLERANCE_NS + age_ns.unsigned_abs() / RATE_TOLERANCE;
    fits.then_some(move |reading| time_of(best(reading)))
}
