//! The compressed container of a trace.
//!
//! The bytes are cut into 64 KiB blocks, which go to several independent streams in turn. A block depends on
//! the earlier blocks of its own stream only, so the streams are compressed and decompressed in parallel.

mod blocks;
mod compress;
mod decompress;
mod format;
mod stream;
mod tap;
mod workers;

pub use blocks::Blocks;
pub use compress::Compressor;
pub use decompress::BlockError;
pub use tap::{Tap, Tapped, tap};
