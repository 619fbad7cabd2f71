//! Count, self time and total time of every zone, kept by the program itself.
//!
//! With the `timings` feature, each `zone!` and `#[profile]` keeps its figures continually. It
//! needs no profiler and no C++. Without the feature, this module is the same and its snapshots
//! are empty.
//!
//! ```
//! use tracy_instrument::{timings, zone};
//!
//! let before = timings::snapshot();
//! for _ in 0..3 {
//!     zone!("step");
//! }
//! let steps = timings::snapshot().since(&before);
//! println!("{steps}");
//! assert_eq!(steps.zone("step").map(|step| step.count()), timings::ENABLED.then_some(3));
//! ```

// Each thread writes its own `counters`, so a zone takes no lock and no atomic read-modify-write.
// `thread` gives each thread its counters, `site` opens and ends zones on them, and `snapshot` adds
// up those of all threads. They live in `storage` that is never freed, so reading needs no lock.
mod clock;
mod counters;
mod output;
mod site;
mod site_info;
mod snapshot;
mod storage;
#[cfg(test)]
mod tests;
mod thread;

pub(crate) use site::add_saved_time;
#[doc(hidden)]
pub use site::{Entered, Site};
pub use snapshot::{Snapshot, ZoneTimings, snapshot};

/// Whether the `timings` feature is on.
pub const ENABLED: bool = cfg!(feature = "timings");

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/reference/timings.md")]
struct Guide;
