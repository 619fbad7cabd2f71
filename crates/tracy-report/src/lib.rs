//! Reports from Tracy traces: a source heatmap, terminal summaries, comparisons and exports.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! An [`Analysis`] reduces a trace's records to a [`Profile`], whose memory does not depend on the length of the
//! run. Every report is written from a profile, except the [`export`]s, which keep each event and so stream
//! from the trace. Names and paths in a trace are untrusted, and each format escapes them in its own way.
//!
//! ```no_run
//! use tracy_report::{Options, Profile};
//!
//! let profile = Profile::read(std::fs::File::open("game.tracy")?, &Options::default())?;
//! profile.write_html(&mut std::fs::File::create("game.html")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
pub mod csv;
pub mod diff;
mod escape;
pub mod export;
mod histogram;
mod html;
mod model;
mod source;
mod summary;
mod svg;
// For the live view, which looks like a summary.
#[doc(hidden)]
pub mod terminal;
mod text;
#[doc(hidden)]
pub mod units;
mod wording;

pub use analysis::{Analysis, RunSum};
pub use escape::Escaped;
pub use html::is_own_page;
pub use model::{Extent, Options, Profile, TimeOrigin};
pub use summary::Stacks;
pub use text::{SortKey, TextOptions};
