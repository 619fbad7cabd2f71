use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;

use super::blobs::Blobs;
use super::scratch::Scratch;

/// A map doubles as it grows. With many small ones, the old and the new memory are never both large.
const SHARDS: usize = 64;

/// [`Blobs`] that stores a repeated one once.
///
/// Only a hash of each stays in memory, at 20 to 40 bytes however long the blob is. With its shard, a hash
/// has 102 bits, so the chance that any two of 16 million are equal is below one in 10^16.
pub struct Interner {
    pub blobs: Blobs,
    /// Positions by hash.
    shards: [FxHashMap<[u32; 3], u32>; SHARDS],
    max_remembered: u32,
}

impl Interner {
    /// Remembers the first `max_remembered` distinct blobs. Any other is stored each time that it comes.
    pub fn new(scratch: &Scratch, max_remembered: u32) -> Self {
        let shards = std::array::from_fn(|_| FxHashMap::default());
        Self { blobs: Blobs::new(scratch), shards, max_remembered }
    }

    /// The position of `blob`, which is added if it is new and there are fewer than `limit`.
    pub fn intern(&mut self, blob: &[u8], limit: u64) -> Option<u64> {
        let hash = XxHash3_128::oneshot(blob);
        let key = [hash as u32, (hash >> 32) as u32, (hash >> 64) as u32];
        let shard = &mut self.shards[(hash >> 96) as usize % SHARDS];
        if let Some(&position) = shard.get(&key) {
            return Some(position.into());
        }
        if self.blobs.len() >= limit {
            return None;
        }
        let position = self.blobs.push(blob);
        if position < self.max_remembered.into() {
            shard.insert(key, position as u32);
        }
        Some(position)
    }
}
