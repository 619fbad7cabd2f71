//! The constants of the container's format.

pub const MAGIC: [u8; 4] = *b"tr\xfdP";
pub const LZ4: u8 = 0;
pub const ZSTD: u8 = 1;
/// Every block but the last expands to exactly this.
pub const BLOCK_BYTES: usize = 64 * 1024;
