//! The constants of the container's format.

pub const MAGIC: [u8; 4] = *b"tr\xfdP";
/// Before 0.11, the magic alone names the codec, and there is one stream.
pub const OLD_LZ4_MAGIC: [u8; 4] = *b"tlZ\x04";
pub const OLD_ZSTD_MAGIC: [u8; 4] = *b"tZst";
pub const LZ4: u8 = 0;
pub const ZSTD: u8 = 1;
/// Every block but the last expands to exactly this.
pub const BLOCK_BYTES: usize = 64 * 1024;
