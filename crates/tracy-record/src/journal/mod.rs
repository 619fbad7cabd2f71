//! `FILE.partial`: all that the sources delivered, as it arrived, so that a recorder that is killed loses
//! nothing. Replaying it rebuilds the trace. A client's queries are not stored: they follow from its frames.
//!
//! The file opens with 16 bytes of magic and its version as a `u32`. All numbers are little-endian.
//!
//! | Version | What follows |
//! |---|---|
//! | 4 | Entries: a `u8` source, a `u8` kind, a `u32` length and that many bytes. `entry` lists the tags |
//! | 3 | The same, without anchors and windows |
//! | 2 | The same, with a client as the only source |
//! | 1 | One client only: its `u32` protocol, its welcome and its frames, each after a `u32` size. A size of 0 is the stop |
//!
//! A journal that starts with a client's welcome holds at most one feed of the sampler, which is that client's
//! program. Any other holds only feeds, one for each program.
//!
//! With a window, the file is replaced again and again by one that begins later. See `flight`.
//!
//! A new source or kind needs a new version, because a reader takes an unknown tag for damage.

mod entry;
mod lock;
mod read;
mod write;

pub use entry::{ClientEntry, Entry, MAGIC, SamplerEntry, Window};
pub use lock::{open_to_read, open_to_write};
pub use read::{ReadError, Reader, Snapshot};
pub use write::{MAX_PIECE_BYTES, Writer};
