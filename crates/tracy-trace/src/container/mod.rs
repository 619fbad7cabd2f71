//! The compressed envelope of a trace: 64 KiB blocks dealt in turn to independent streams, so that the
//! streams can be packed and unpacked in parallel.

mod compress;
mod decompress;
mod workers;

pub use compress::Compressor;
pub use decompress::{Decompressor, Fault};

const MAGIC: [u8; 4] = *b"tr\xfdP";
const LZ4: u8 = 0;
const ZSTD: u8 = 1;
/// Every block but the last expands to exactly this.
const BLOCK: usize = 64 * 1024;
