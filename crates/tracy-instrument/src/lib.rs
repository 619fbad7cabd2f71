//! Instrumentation for the [Tracy](https://github.com/wolfpld/tracy) profiler.
//!
//! ```
//! use tracy_instrument::{frame_mark, message, plot, profile, zone};
//!
//! #[profile]
//! fn simulate(bodies: &mut [f32]) {
//!     {
//!         zone!("integrate");
//!         bodies.iter_mut().for_each(|height| *height -= 0.1);
//!     }
//!     plot!("bodies", bodies.len());
//! }
//!
//! for step in 0..3 {
//!     simulate(&mut [1.0, 2.0]);
//!     message!("step {step} is done");
//!     frame_mark!();
//! }
//! ```
//!
//! The `tracy` feature links the Tracy client, which starts by itself and listens on loopback
//! only. Without the feature the macros leave no code and evaluate no arguments. The compiler
//! still checks them, so a program builds with the feature exactly when it builds without it.
//!
//! | Feature | Adds |
//! |---|---|
//! | `tracy` | The client, on loopback |
//! | `tracy-remote` | The client, on every interface unless `tracy` is on too |
//! | `on-demand` | Events are collected only while a recorder is connected |
//! | `system-tracing` | Context switches and wait stacks |
//! | `timings` | Counts and times that the program reads itself, with no client |

// The `macros` expand to calls into `zone`, `series` and `text`, through `__private`. Those call
// `client`, the only module that talks to Tracy, whose functions are empty without the feature.
mod client;
pub mod cost;
#[allow(missing_docs, reason = "what has none is only reachable through `__private`")]
mod future;
pub mod gpu;
mod macros;
pub mod memory;
mod overhead;
#[allow(missing_docs, reason = "what has none is only reachable through `__private`")]
mod series;
pub mod sync;
#[allow(missing_docs, reason = "what has none is only reachable through `__private`")]
mod text;
pub mod timings;
#[allow(missing_docs, reason = "what has none is only reachable through `__private`")]
mod zone;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use series::{FrameImage, FrameImageError, PlotFormat};
pub use text::Severity;
/// ```
/// use tracy_instrument::profile;
///
/// #[profile]
/// fn parse(text: &str) -> Option<u32> {
///     text.parse().ok()
/// }
///
/// #[profile("sum of lines")]
/// fn sum(text: &str) -> u32 {
///     text.lines().filter_map(parse).sum()
/// }
/// # assert_eq!(sum("1\n2"), 3);
/// ```
pub use tracy_instrument_macros::profile;

/// Whether `tracy` or `tracy-remote` is on. Use it to skip work that only feeds the profiler.
pub const ENABLED: bool = cfg!(feature = "tracy-remote");

/// Our locks guard nothing that a panic could leave half changed.
fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::future::{Measured, of_type};
    pub use crate::series::{PlotOptions, PlotValue, Series, mark_frame, mark_frame_with_image};
    pub use crate::text::{
        MessageOptions, Section, app_info, checked_name, message, set_thread_name,
    };
    pub use crate::zone::{Note, Site, Source, ZoneOptions, annotate, function_name};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/instrumenting.md")]
struct Reference;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/zones.md")]
struct Guide;
