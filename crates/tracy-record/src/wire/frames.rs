//! After the welcome, a client sends frames: a `u32` size and an LZ4 block of whole events, which may refer
//! to the 64 KiB before it.

const LARGEST_PLAIN: usize = 256 * 1024;
const HISTORY: usize = 64 * 1024;
/// LZ4's worst case for the largest frame.
pub const LARGEST_PACKED: usize = LARGEST_PLAIN + LARGEST_PLAIN / 255 + 16;

/// The first frame of `bytes`, after its size. `Ok(None)` means that it has not all arrived.
pub fn first(bytes: &[u8]) -> Result<Option<&[u8]>, String> {
    let Some((size, rest)) = bytes.split_first_chunk() else { return Ok(None) };
    match u32::from_le_bytes(*size) as usize {
        size @ 1..=LARGEST_PACKED => Ok(rest.get(..size)),
        size => Err(format!("a frame of {size} bytes is impossible")),
    }
}

/// Decompresses a client's frames, in order.
pub struct Unpacker {
    window: Vec<u8>,
    filled: usize,
}

impl Unpacker {
    pub fn new() -> Self {
        Self { window: vec![0; 2 * HISTORY + LARGEST_PLAIN], filled: 0 }
    }

    pub fn unpack(&mut self, frame: &[u8]) -> Result<&[u8], String> {
        if self.filled + LARGEST_PLAIN > self.window.len() {
            self.window.copy_within(self.filled - HISTORY..self.filled, 0);
            self.filled = HISTORY;
        }
        let (history, free) = self.window.split_at_mut(self.filled);
        let size =
            lz4_flex::block::decompress_into_with_dict(frame, &mut free[..LARGEST_PLAIN], history)
                .map_err(|error| format!("a frame does not decompress ({error})"))?;
        self.filled += size;
        Ok(&free[..size])
    }
}

/// The whole frames at the start of `bytes`.
pub fn each(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let frame = first(bytes).ok()??;
        bytes = &bytes[4 + frame.len()..];
        Some(frame)
    })
}
