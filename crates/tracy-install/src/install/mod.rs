//! Putting tools into the store.
//!
//! The methods are tried in order: upstream's `prebuilt` archive, then a build `from_source`. A
//! method installs the tools that it can and records why it failed for the others, so the final
//! error lists every reason. They share one `job`, which holds the version's lock. `packing` and
//! `outlook` take the same `request` and install nothing.

mod choose;
mod client;
mod from_source;
mod job;
mod outlook;
mod packing;
mod prebuilt;
mod request;
mod run;
mod sources;

pub use packing::Packed;
pub use request::{CrateSearch, FindCrate, Installer};
