//! Measuring costs. A thread-local sums what is nested in the measurement in progress.

use std::cell::Cell;
use std::panic::Location;
use std::time::Instant;

use super::value::Cost;

/// The name of the rows for hits.
const HIT_ROW: &str = "cache hit";

/// Seconds of the measurements and hits inside the measurement in progress.
#[derive(Clone, Copy, Default)]
struct Totals {
    nested: f64,
    saved: f64,
}

thread_local! {
    static CURRENT: Cell<Totals> = const { Cell::new(Totals { nested: 0.0, saved: 0.0 }) };
}

/// Runs `produce`, and returns its result with its cost.
///
/// Measurements on one thread nest: an inner one's time is part of the outer one's total but not of
/// its self time, and its savings are the outer one's too. That also holds if it panics.
pub fn measure<T>(produce: impl FnOnce() -> T) -> (T, Cost) {
    let mut cost = Cost::ZERO;
    let measurement = Measurement { outer: CURRENT.take(), cost: &mut cost, start: Instant::now() };
    let result = produce();
    drop(measurement);
    (result, cost)
}

struct Measurement<'a> {
    outer: Totals,
    cost: &'a mut Cost,
    start: Instant,
}

impl Drop for Measurement<'_> {
    fn drop(&mut self) {
        let total = self.start.elapsed().as_secs_f64();
        let Totals { nested, saved } = CURRENT.get();
        *self.cost = Cost::new(total - nested, total, saved, 0.0);
        CURRENT.set(Totals { nested: self.outer.nested + total, saved: self.outer.saved + saved });
    }
}

/// Reports that a cached result with this cost was used again.
///
/// That saved [`Cost::uncached_seconds`], which is added to this thread's measurement in
/// progress, if there is one. Snapshots and traces show it in a row called `cache hit` at the
/// caller's line. Mark a wrapper `#[track_caller]` to give each of its callers a row.
#[track_caller]
pub fn hit(cost: Cost) {
    let seconds = cost.uncached_seconds();
    let current = CURRENT.get();
    CURRENT.set(Totals { saved: current.saved + seconds, ..current });

    let nanoseconds = (seconds * 1e9).round() as u64;
    let caller = Location::caller();
    if crate::timings::ENABLED {
        crate::timings::add_saved_time(HIT_ROW, caller, nanoseconds);
    }
    #[cfg(feature = "tracy-remote")]
    super::plot::send(HIT_ROW, caller.file(), caller.line(), nanoseconds);
}
