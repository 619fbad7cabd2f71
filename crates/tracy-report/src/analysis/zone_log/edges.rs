//! An edge as bytes.

pub const BLOCK_BYTES: usize = if cfg!(test) { 64 } else { 2048 };
pub const WORD_BYTES: usize = 8;
pub const EXTRA_BYTES: usize = 4;
/// An edge is a word without its high zero bytes. From the lowest bit, it has how many bytes follow the first,
/// its kind, the zone that is innermost from then on, and the time since the edge before.
pub const LENGTH_BITS: u32 = 3;
pub const KIND_BITS: u32 = 2;
pub const END: u64 = 0;
pub const START: u64 = 1;
/// The position of the zone's extra follows the word.
pub const START_WITH_EXTRA: u64 = 2;
/// Closes a zone that never ended. It takes no time, and leaves the innermost zone as it was.
pub const NO_END: u64 = 3;
/// Leaves room for both edges of a zone.
pub const MAX_USED: usize = BLOCK_BYTES - 2 * WORD_BYTES - EXTRA_BYTES;
/// A longer pause may not fit a word, and so starts a block.
pub const MAX_PAUSE_NS: u64 = 1 << 40;

/// 0 outside all zones, and else a location's id, moved up to begin at 1.
pub type Owner = u32;
pub const NO_ZONE: Owner = 0;

/// One block of edges, as it is written.
pub struct EdgeBuffer {
    pub bytes: [u8; BLOCK_BYTES + WORD_BYTES],
    /// One nanosecond of a pause, in a word. Multiplying by it is cheaper than a shift that varies.
    time_unit: u64,
}

impl EdgeBuffer {
    pub fn new(time_shift: u32) -> Self {
        Self { bytes: [0; _], time_unit: 1 << time_shift }
    }

    /// Returns where the edge ends, as does [`Self::write`].
    #[inline(always)]
    pub fn write_start(&mut self, at: usize, pause: u64, owner: Owner, extra: u32) -> usize {
        if extra == 0 {
            return self.write(at, pause, START, owner);
        }
        let at = self.write(at, pause, START_WITH_EXTRA, owner);
        self.bytes[at..][..EXTRA_BYTES].copy_from_slice(&extra.to_le_bytes());
        at + EXTRA_BYTES
    }

    #[inline(always)]
    pub fn write(&mut self, at: usize, pause: u64, kind: u64, owner: Owner) -> usize {
        let word = pause * self.time_unit + ((u64::from(owner) << KIND_BITS | kind) << LENGTH_BITS);
        // The remainder changes nothing, but spares a bounds check.
        let room = &mut self.bytes[at % BLOCK_BYTES..][..WORD_BYTES];
        // A branch is the fastest way to the length, where zones are short and alike.
        if let Ok(short) = u16::try_from(word) {
            room[..2].copy_from_slice(&(short + 1).to_le_bytes());
            return at + 2;
        }
        let more_bytes = word.ilog2() / 8;
        room.copy_from_slice(&(word + u64::from(more_bytes)).to_le_bytes());
        at + more_bytes as usize + 1
    }
}
