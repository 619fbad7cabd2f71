//! Lists for readers that must hold a part of a trace which grows with the length of the run.
//!
//! Each keeps a few megabytes in memory, and the rest in an unnamed file in the system's temporary folder.
//! Where no such file can be written, all stays in memory.

mod bytes;
mod sorter;
mod table;

pub use bytes::SpillBytes;
pub use sorter::Sorter;
pub use table::Table;
