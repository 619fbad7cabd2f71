//! A streaming reader and writer for the Tracy profiler's `.tracy` files, versions 0.10.0 to 0.15.0.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! A trace is a flat sequence of [`Record`]s in file order. [`read`] hands them to a [`Visitor`] one at a
//! time and [`Writer`] takes the same sequence, so neither holds the trace in memory. The sequence is the
//! same for every file version: what a version lacks is read as a default and skipped when written.
//! [`Names`] turns the references in records into text, and [`ZoneWalker`] pairs zones' starts with their ends.
//!
//! ```no_run
//! use tracy_trace::{Names, ZoneWalker};
//!
//! let mut names = Names::default();
//! let mut walker = ZoneWalker::default();
//! tracy_trace::for_each(std::fs::File::open("game.tracy")?, |record| {
//!     names.observe(&record);
//!     if let Some(zone) = walker.observe(&record) {
//!         println!("{} from {} to {} ns", names.place(zone.location).name, zone.start, zone.end);
//!     }
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anchor;
mod codec;
mod container;
pub mod conventions;
mod convert;
mod date;
mod demangle;
mod error;
mod layout;
mod locations;
mod names;
pub mod part;
mod pending_file;
mod read;
pub mod records;
mod references;
mod source_roots;
pub mod spans;
mod spill;
mod visitor;
mod walker;
mod warning;
mod write;
mod zone_run;

pub use anchor::{Anchor, MachineTime};
pub use codec::MAX_BLOB_BYTES;
pub use container::{Tap, Tapped, tap};
pub use convert::{Conversion, convert};
pub use date::utc_date;
pub use demangle::demangle;
pub use error::Error;
pub use layout::FileVersion;
pub use locations::location_ids;
pub use names::{Names, Place};
pub use pending_file::PendingFile;
pub use read::{for_each, read, read_tapped, read_version};
pub use records::{List, Record};
pub use references::{LocationId, StackId, StringId, StringRef};
pub use source_roots::{LocalSource, SourceRoots};
pub use spill::{Sorter, SpillBytes, Table};
pub use visitor::{Visitor, visit_each};
pub use walker::{OpenZone, Zone, ZoneKind, ZoneWalker};
pub use warning::Warning;
pub use write::Writer;
pub use zone_run::{ZoneEdge, ZoneRun};
