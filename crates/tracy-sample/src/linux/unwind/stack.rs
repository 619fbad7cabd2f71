//! A thread's stack: the copy that was taken with a sample, and the process's own memory beyond that.

use std::fs::File;
use std::os::unix::fs::FileExt;

const WORD: usize = 8;
const CHUNK_BYTES: usize = 32 << 10;
/// A frame's saved registers are read in any order, so a chunk starts a little early.
const CHUNK_MARGIN: u64 = 256;
/// How many of the last return addresses in the copy must still be in place.
const WITNESSES: usize = 4;

pub struct Stack<'a> {
    start: u64,
    copy: &'a [u8],
    /// The thread whose memory to read beyond the copy, until that turns out to be of no use.
    live_thread: Option<u32>,
    memory: Option<File>,
    chunk_start: u64,
    chunk: Vec<u8>,
    /// The places and values of return addresses.
    witnesses: [(u64, u64); WITNESSES],
    last_read: (u64, u64),
}

impl<'a> Stack<'a> {
    /// `copy` holds the bytes from `start` up.
    pub fn new(start: u64, copy: &'a [u8], live_thread: Option<u32>) -> Self {
        Self {
            start,
            copy,
            live_thread,
            memory: None,
            chunk_start: 0,
            chunk: Vec::new(),
            witnesses: Default::default(),
            last_read: Default::default(),
        }
    }

    pub fn read(&mut self, address: u64) -> Option<u64> {
        if let Some(value) = word_at(self.copy, address.checked_sub(self.start)?) {
            self.last_read = (address, value);
            return Some(value);
        }
        let in_chunk =
            |stack: &Self| word_at(&stack.chunk, address.wrapping_sub(stack.chunk_start));
        in_chunk(self).or_else(|| {
            self.load_chunk(address)?;
            in_chunk(self)
        })
    }

    /// Whether there is a copy and it was not enough, so that a part is from a later moment.
    pub fn was_read_later(&self) -> bool {
        !self.copy.is_empty() && self.memory.is_some()
    }

    /// Says that the word that was read last is a return address.
    pub fn note_return_address(&mut self) {
        if self.witnesses[0] != self.last_read {
            self.witnesses.rotate_right(1);
            self.witnesses[0] = self.last_read;
        }
    }

    /// The thread has run on since the copy. If the outermost calls in the copy are still in place, then so are,
    /// very likely, those beyond them.
    fn load_chunk(&mut self, address: u64) -> Option<()> {
        let thread = self.live_thread.take()?;
        let memory = match &mut self.memory {
            Some(memory) => memory,
            none => none.insert(File::open(format!("/proc/{thread}/mem")).ok()?),
        };
        let is_first = self.chunk.is_empty();
        self.chunk.resize(CHUNK_BYTES, 0);
        self.chunk_start = address.saturating_sub(CHUNK_MARGIN).max(self.start);
        let count = memory.read_at(&mut self.chunk, self.chunk_start).unwrap_or(0);
        let is_in_place = |&(address, value): &(u64, u64)| {
            let mut word = [0; WORD];
            address == 0
                || memory.read_exact_at(&mut word, address).is_ok() && word == value.to_le_bytes()
        };
        let is_valid = !is_first || self.witnesses.iter().all(is_in_place);
        self.chunk.truncate(if is_valid { count } else { 0 });
        self.live_thread = (!self.chunk.is_empty()).then_some(thread);
        Some(())
    }
}

fn word_at(bytes: &[u8], offset: u64) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset.try_into().ok()?..)?.first_chunk()?))
}
