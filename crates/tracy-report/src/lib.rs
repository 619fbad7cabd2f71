//! Reports from Tracy traces: a source heatmap, terminal summaries, comparisons and exports.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! ```no_run
//! use tracy_report::{Options, Profile};
//!
//! let profile = Profile::read(std::fs::File::open("game.tracy")?, &Options::default())?;
//! profile.write_html(&mut std::fs::File::create("game.html")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod demangle;
pub mod diff;
pub mod export;
mod histogram;
mod html;
mod model;
mod source;
mod summary;
mod text;
mod units;

pub use model::{Options, Profile};
pub use summary::Stacks;
pub use text::{Escaped, SortKey, TextOptions};
