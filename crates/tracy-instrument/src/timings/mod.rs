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

mod clock;
mod ledger;
mod output;
mod site;
mod snapshot;
mod storage;
mod thread;

#[doc(hidden)]
pub use ledger::Entered;
#[doc(hidden)]
pub use site::Site;
pub(crate) use site::credit_saving;
pub use snapshot::{Snapshot, ZoneTimings, snapshot};

/// Whether the `timings` feature is on.
pub const ENABLED: bool = cfg!(feature = "timings");

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/timings.md")]
struct Guide;
