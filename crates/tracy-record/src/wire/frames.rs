//! After the welcome, a client sends frames: a `u32` size and an LZ4 block of whole events, which may refer
//! to the 64 KiB before it.

use super::dialect::Dialect;
use super::table::{self, Kind};

pub const SIZE_BYTES: usize = 4;
pub const MAX_DECOMPRESSED: usize = 256 * 1024;
/// LZ4's worst case for the largest frame.
pub const MAX_COMPRESSED: usize = MAX_DECOMPRESSED + MAX_DECOMPRESSED / 255 + 16;
const HISTORY: usize = 64 * 1024;

pub fn parse_size(bytes: [u8; SIZE_BYTES]) -> Result<usize, String> {
    match u32::from_le_bytes(bytes) as usize {
        size @ 1..=MAX_COMPRESSED => Ok(size),
        size => Err(format!("a frame of {size} bytes is impossible")),
    }
}

/// The first frame of `bytes`, after its size. `Ok(None)` means that it has not all arrived.
pub fn first(bytes: &[u8]) -> Result<Option<&[u8]>, String> {
    let Some((size, rest)) = bytes.split_first_chunk() else { return Ok(None) };
    Ok(rest.get(..parse_size(*size)?))
}

/// The whole frames at the start of `bytes`.
pub fn each(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let frame = first(bytes).ok()??;
        bytes = &bytes[SIZE_BYTES + frame.len()..];
        Some(frame)
    })
}

/// The frame with which a client ends. It holds that one event, so it is known without decompressing.
pub fn terminate_frame(dialect: Dialect) -> [u8; 2] {
    const ONE_LITERAL: u8 = 0x10;
    let kinds = table::kinds(dialect.protocol);
    [ONE_LITERAL, kinds.iter().take_while(|&&kind| kind != Kind::Terminate).count() as u8]
}

/// Decompresses a client's frames, in order.
pub struct Decompressor {
    window: Vec<u8>,
    filled: usize,
}

impl Decompressor {
    pub fn new() -> Self {
        Self { window: vec![0; 2 * HISTORY + MAX_DECOMPRESSED], filled: 0 }
    }

    /// For the frames that follow those of which another has kept this [`Self::history`].
    pub fn resume(history: &[u8]) -> Self {
        let history = &history[history.len().saturating_sub(HISTORY)..];
        let mut new = Self { filled: history.len(), ..Self::new() };
        new.window[..history.len()].copy_from_slice(history);
        new
    }

    /// What the next frame may refer to.
    pub fn history(&self) -> &[u8] {
        &self.window[self.filled.saturating_sub(HISTORY)..self.filled]
    }

    pub fn decompress(&mut self, frame: &[u8]) -> Result<&[u8], String> {
        if self.filled + MAX_DECOMPRESSED > self.window.len() {
            self.window.copy_within(self.filled - HISTORY..self.filled, 0);
            self.filled = HISTORY;
        }
        let (history, free) = self.window.split_at_mut(self.filled);
        let free = &mut free[..MAX_DECOMPRESSED];
        let size = lz4_flex::block::decompress_into_with_dict(frame, free, history)
            .map_err(|error| format!("a frame does not decompress ({error})"))?;
        self.filled += size;
        Ok(&free[..size])
    }
}
