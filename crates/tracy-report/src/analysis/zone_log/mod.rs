//! Every zone of every thread, kept for the questions that come after the zones have passed.
//!
//! Samples, allocations and context switches follow the zones in a file, and which occurrences are the slowest is
//! known only at its end. So each start and end of a zone is kept as an *edge*. That costs far less than reading
//! the file twice, and works for a pipe. Edges take two or three bytes each, and go to a temporary file in
//! blocks. A [`Cursor`](super::cursor::Cursor) reads back only the blocks that a question touches.

mod edges;
mod log;
mod plain;

pub use edges::{
    END, EXTRA_BYTES, KIND_BITS, LENGTH_BITS, NO_END, START, START_WITH_EXTRA, WORD_BYTES,
};
pub use log::{Block, LoggedZone, Track, ZoneLog};
pub use plain::{OpenEdge, PlainLog};
