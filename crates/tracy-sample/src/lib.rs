//! Samples a Linux process from outside, as a source for [`tracy_builder`]. The program needs no Tracy client,
//! and we need no privileges.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! A [`Sampler`] takes registers and stacks through `perf_event_open` or `ptrace`, unwinds them with call-frame
//! information, and looks each new address up on a second thread. All that goes into a [`Feed`] for each program
//! that runs. A feed is a stream of bytes that needs nothing else to be read, so it can be copied into a journal
//! as it grows. Only once it is closed is it given to a builder: by then it is known whether the program has a
//! client, and what that client's clock is.
//!
//! ```no_run
//! use tracy_sample::{Options, Sampler, Timeline};
//!
//! let sampler = Sampler::new(Options::new(std::env::temp_dir()))?;
//! sampler.spawn(std::process::Command::new("./game"))?.wait()?;
//! sampler.catch_up();
//! for feed in sampler.take_feeds() {
//!     feed.close();
//!     let mut builder = feed.new_builder(tracy_trace::FileVersion::NEWEST, std::env::temp_dir(), None);
//!     let warnings = feed.add_to(&mut builder, Timeline::Own { skipped: 0, limit: None }, &[])?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(target_os = "linux")]
mod clocks;
mod event;
mod feed;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
mod options;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod other;
mod recent;
mod replay;
mod trim;

#[cfg(target_os = "linux")]
pub use clocks::read_clocks;
pub use event::{Program, Reading};
pub use feed::Feed;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use linux::{IS_SUPPORTED, Sampler, try_method};
pub use options::{MAX_RATE_HZ, Method, Options, Refusal, Refusals};
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub use other::{IS_SUPPORTED, Sampler, try_method};
pub use recent::{HotLine, RecentLines};
pub use replay::Timeline;
