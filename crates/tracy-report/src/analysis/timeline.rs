//! Which zone was the innermost on each thread at any moment.
//!
//! Samples and context switches come after the zones in a file, so each start and end of a zone is kept as an
//! *edge*: a time, and the cost centre that is innermost from then on. That costs far less than reading the file
//! twice, and works for a pipe. Edges take two or three bytes each, and go to a temporary file in blocks. Only
//! the blocks that a question touches are read back.

use std::io;
use std::ops::Range;

use tracy_trace::{SpillBytes, Table};

use super::window::elapsed;

const BLOCK_BYTES: usize = if cfg!(test) { 32 } else { 4096 };
const WORD_BYTES: usize = 8;
/// An edge is a word without its high zero bytes. From the lowest bit, it has how many bytes follow the first,
/// the owner, and the time since the edge before.
const LENGTH_BITS: u32 = 3;
/// A longer pause may not fit a word, and so starts a block.
const MAX_PAUSE_NS: u64 = 1 << 40;

/// 0 outside all zones, and else one more than a centre's position.
type Owner = u32;
const NO_ZONE: Owner = 0;

pub struct Timeline {
    bytes: SpillBytes,
    /// For each block, the time of its first edge, its place in `bytes` and its length.
    index: Table<3>,
    /// Where an edge's time starts in its word.
    time_shift: u32,
    block: [u8; BLOCK_BYTES],
    used: usize,
    block_start: i64,
    /// Of the latest edge.
    time: i64,
    owner: Owner,
    outer_owners: Vec<Owner>,
    /// The current thread's first block.
    first_block: u64,
    cached: Decoded,
}

/// One thread's part of the timeline.
#[derive(Clone, Default)]
pub struct Track {
    blocks: Range<u64>,
    /// The latest start or end of a zone.
    pub last_edge: i64,
}

/// The block that was read last.
#[derive(Default)]
struct Decoded {
    number: u64,
    /// From its first edge to that of its track's next block.
    times: Range<i64>,
    edges: Vec<(i64, Owner)>,
}

impl Timeline {
    pub fn new(centre_count: usize) -> Self {
        Self {
            bytes: SpillBytes::default(),
            index: Table::default(),
            time_shift: LENGTH_BITS + centre_count.max(1).ilog2() + 1,
            block: [0; BLOCK_BYTES],
            used: 0,
            block_start: 0,
            time: 0,
            owner: NO_ZONE,
            outer_owners: Vec::new(),
            first_block: 0,
            cached: Decoded::default(),
        }
    }

    #[inline(always)]
    pub fn start(&mut self, centre: usize, time: i64) {
        self.outer_owners.push(self.owner);
        self.owner = centre as Owner + 1;
        self.push(time, self.owner);
    }

    #[inline(always)]
    pub fn end(&mut self, time: i64) {
        self.owner = self.outer_owners.pop().unwrap_or(NO_ZONE);
        // A zone that never ended stays the innermost.
        if time >= 0 {
            self.push(time, self.owner);
        }
    }

    #[inline(always)]
    pub fn leaf(&mut self, centre: usize, start: i64, end: i64) {
        self.push(start, centre as Owner + 1);
        if end >= 0 {
            self.push(end, self.owner);
        }
    }

    #[inline(always)]
    fn push(&mut self, time: i64, owner: Owner) {
        let mut pause = time.wrapping_sub(self.time) as u64;
        if self.used > BLOCK_BYTES - WORD_BYTES || pause >= MAX_PAUSE_NS {
            self.make_room(time);
            pause = 0;
        } else {
            self.time = time;
        }
        let word = pause << self.time_shift | u64::from(owner) << LENGTH_BITS;
        let more_bytes = (word | 1).ilog2() / 8;
        let bytes = (word | u64::from(more_bytes)).to_le_bytes();
        self.block[self.used..][..WORD_BYTES].copy_from_slice(&bytes);
        self.used += more_bytes as usize + 1;
    }

    /// For an edge with no pause before it. One that lies before the latest is moved up to that.
    #[cold]
    fn make_room(&mut self, time: i64) {
        if time > self.time || self.used > BLOCK_BYTES - WORD_BYTES {
            self.time = self.time.max(time);
            self.store_block();
        }
    }

    fn store_block(&mut self) {
        if self.used > 0 {
            self.index.push([self.block_start, self.bytes.len() as i64, self.used as i64]);
            self.bytes.append(&self.block[..self.used]);
        }
        self.used = 0;
        self.block_start = self.time;
    }

    /// Returns the zones since the last call as one thread's.
    pub fn end_track(&mut self) -> Track {
        let last_edge = std::mem::take(&mut self.time);
        self.store_block();
        self.owner = NO_ZONE;
        self.outer_owners.clear();
        let track = Track { blocks: self.first_block..self.index.count(), last_edge };
        self.first_block = track.blocks.end;
        track
    }

    /// The position of the centre that was innermost at `time`. A zone holds its start but not its end.
    pub fn centre_at(&mut self, track: &Track, time: i64) -> io::Result<Option<usize>> {
        let mut found = None;
        self.split(track, time..time.saturating_add(1), |centre, _| found = Some(centre))?;
        Ok(found)
    }

    /// Calls `take` with a centre's position and nanoseconds for each part of `times` that lies in a zone.
    pub fn split(
        &mut self,
        track: &Track,
        times: Range<i64>,
        mut take: impl FnMut(usize, u64),
    ) -> io::Result<()> {
        let mut from = times.start.max(0);
        while from < times.end && !track.blocks.is_empty() {
            self.load(track, from)?;
            let Decoded { edges, times: covered, .. } = &self.cached;
            let until = times.end.min(covered.end);
            let later = edges.partition_point(|&(time, _)| time <= from);
            let mut owner = edges[..later].last().map_or(NO_ZONE, |&(_, owner)| owner);
            let within = edges[later..].iter().take_while(|&&(time, _)| time < until);
            for &(time, next_owner) in within.chain(&[(until, NO_ZONE)]) {
                if owner != NO_ZONE {
                    take(owner as usize - 1, elapsed(from, time));
                }
                from = time;
                owner = next_owner;
            }
        }
        Ok(())
    }

    /// Decodes the last block that starts at or before `time`, or else the first.
    fn load(&mut self, track: &Track, time: i64) -> io::Result<()> {
        if track.blocks.contains(&self.cached.number) && self.cached.times.contains(&time) {
            return Ok(());
        }
        let mut candidates = track.blocks.clone();
        let mut next_start = i64::MAX;
        while candidates.end - candidates.start > 1 {
            let middle = candidates.start.midpoint(candidates.end);
            let [start, ..] = self.index.get(middle)?;
            if start <= time {
                candidates.start = middle;
            } else {
                candidates.end = middle;
                next_start = start;
            }
        }
        let [start, place, length] = self.index.get(candidates.start)?;
        let mut bytes = [0; BLOCK_BYTES + WORD_BYTES];
        self.bytes.copy_to(place as u64, &mut bytes[..length as usize])?;
        self.decode(&bytes, length as usize, start);
        self.cached.number = candidates.start;
        let is_first = candidates.start == track.blocks.start;
        self.cached.times = if is_first { 0 } else { start }..next_start;
        Ok(())
    }

    fn decode(&mut self, bytes: &[u8], length: usize, mut time: i64) {
        self.cached.edges.clear();
        let mut position = 0;
        while let Some(&word) = bytes[position..].first_chunk().filter(|_| position < length) {
            let word = u64::from_le_bytes(word);
            let more_bytes = word % (1 << LENGTH_BITS);
            let word = word & (u64::MAX >> (56 - 8 * more_bytes));
            time = time.saturating_add((word >> self.time_shift) as i64);
            let owner = (word % (1 << self.time_shift)) >> LENGTH_BITS;
            self.cached.edges.push((time, owner as Owner));
            position += more_bytes as usize + 1;
        }
    }
}

#[test]
fn edges_come_back_across_blocks_pauses_and_clocks_that_step_back() {
    let mut timeline = Timeline::new(65_536);
    let start_of = |zone: i64| (1 << 41) + zone.pow(7);
    timeline.start(65_535, 5);
    for zone in 1..100 {
        timeline.leaf(zone as usize, start_of(zone), start_of(zone) + zone);
        timeline.leaf(0, 7, 8);
    }
    timeline.end(-1);
    let track = timeline.end_track();
    let empty = timeline.end_track();
    for zone in (1..100).rev() {
        let found = [-1, 0, zone - 1, zone]
            .map(|offset| timeline.centre_at(&track, start_of(zone) + offset).unwrap().unwrap());
        assert_eq!(found, [65_535, zone as usize, zone as usize, 65_535]);
        assert_eq!(timeline.centre_at(&empty, start_of(zone)).unwrap(), None);
    }
    let mut sums = [0, 0];
    let add = |centre, ns| sums[usize::from(centre == 65_535)] += ns;
    timeline.split(&track, -9..i64::MAX, add).unwrap();
    assert_eq!(sums, [4950, i64::MAX as u64 - 5 - 4950]);
}
