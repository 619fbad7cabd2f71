//! Storage for everything that grows with the length of a recording.
//!
//! Each spool keeps a fixed buffer in memory. When that is full it is sorted and appended to an unnamed
//! file, which the system removes however the process ends. Reading a spool merges those sorted runs.
//! What comes in order already goes on tapes instead.

mod blobs;
mod codec;
mod interner;
mod merge;
mod row;
mod runs;
mod scratch;
mod sorted;
mod tapes;
#[cfg(test)]
mod tests;
mod updatable;

pub use blobs::Blobs;
pub use interner::Interner;
pub use merge::Rows;
pub(crate) use row::row;
pub use row::{Columns, Key, Row};
pub use scratch::Scratch;
pub use sorted::Spool;
pub use tapes::{Tape, TapeReader, Tapes};
pub use updatable::{Keyed, Pair, RowId, UpdatableSpool, UpdatedRows};
