//! What a cached result cost, and what the cache saved. It works with no feature at all.
//!
//! ```
//! use std::collections::HashMap;
//! use tracy_instrument::cost::{self, Cost};
//!
//! fn fibonacci(n: u64, cache: &mut HashMap<u64, (u64, Cost)>) -> u64 {
//!     if let Some(&(value, cost)) = cache.get(&n) {
//!         cost::hit(cost);
//!         return value;
//!     }
//!     let (value, cost) = cost::measure(|| match n {
//!         0 | 1 => n,
//!         _ => fibonacci(n - 1, cache) + fibonacci(n - 2, cache),
//!     });
//!     cache.insert(n, (value, cost));
//!     value
//! }
//!
//! let mut cache = HashMap::new();
//! assert_eq!(fibonacci(40, &mut cache), 102_334_155);
//! let (_, cost) = cache[&40];
//! assert!(cost.saved_seconds() > cost.total_seconds());
//! ```

#[cfg(feature = "tracy-remote")]
mod plot;
mod value;

use std::cell::Cell;
use std::panic::Location;
use std::time::Instant;

pub use value::{Cost, CostCell};

/// The name of the rows for hits.
pub(crate) const HIT_ROW: &str = "cache hit";

/// Seconds that the measurement in progress has gathered.
#[derive(Clone, Copy, Default)]
struct Gathered {
    nested: f64,
    saved: f64,
}

thread_local! {
    static GATHERED: Cell<Gathered> = const { Cell::new(Gathered { nested: 0.0, saved: 0.0 }) };
}

/// Runs `produce`, and returns its result with its cost.
///
/// Measurements on one thread nest: an inner one's time is part of the outer one's total but not of
/// its self time, and its savings are the outer one's too. That also holds if it panics.
pub fn measure<T>(produce: impl FnOnce() -> T) -> (T, Cost) {
    let mut cost = Cost::ZERO;
    let measurement =
        Measurement { outer: GATHERED.take(), cost: &mut cost, start: Instant::now() };
    let result = produce();
    drop(measurement);
    (result, cost)
}

struct Measurement<'a> {
    outer: Gathered,
    cost: &'a mut Cost,
    start: Instant,
}

impl Drop for Measurement<'_> {
    fn drop(&mut self) {
        let total = self.start.elapsed().as_secs_f64();
        let Gathered { nested, saved } = GATHERED.get();
        *self.cost = Cost::new(total - nested, total, saved, 0.0);
        GATHERED
            .set(Gathered { nested: self.outer.nested + total, saved: self.outer.saved + saved });
    }
}

/// Reports that a cached result with this cost was used again.
///
/// That saved [`Cost::uncached_seconds`], which is credited to this thread's measurement in
/// progress, if there is one. Snapshots and traces show it in a row called `cache hit` at the
/// caller's line. Mark a wrapper `#[track_caller]` to give each of its callers a row.
#[track_caller]
pub fn hit(cost: Cost) {
    let seconds = cost.uncached_seconds();
    let gathered = GATHERED.get();
    GATHERED.set(Gathered { saved: gathered.saved + seconds, ..gathered });

    let (nanoseconds, caller) = ((seconds * 1e9).round() as u64, Location::caller());
    if crate::timings::ENABLED {
        crate::timings::credit_saving(nanoseconds, caller);
    }
    #[cfg(feature = "tracy-remote")]
    plot::send((HIT_ROW, caller.file(), caller.line()), nanoseconds);
}
