//! Every zone of every thread, kept for the questions that come after the zones have passed.
//!
//! Samples, allocations and context switches follow the zones in a file, and which occurrences are the slowest is
//! known only at its end. So each start and end of a zone is kept as an *edge*. That costs far less than reading
//! the file twice, and works for a pipe. Edges take two or three bytes each, and go to a temporary file in
//! blocks. A [`Cursor`](super::cursor::Cursor) reads back only the blocks that a question touches.

use std::io;
use std::ops::Range;

use tracy_trace::{LocationId, SpillBytes, Table};

use super::longest::Longest;
use super::window::overlap;

pub const BLOCK_BYTES: usize = if cfg!(test) { 32 } else { 4096 };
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
const MAX_USED: usize = BLOCK_BYTES - WORD_BYTES - EXTRA_BYTES;
/// A longer pause may not fit a word, and so starts a block.
const MAX_PAUSE_NS: u64 = 1 << 40;
const MAX_LONG_ZONES: usize = 10_000;

/// 0 outside all zones, and else a location's id, moved up to begin at 1.
type Owner = u32;
const NO_ZONE: Owner = 0;

pub struct ZoneLog {
    pub bytes: SpillBytes,
    /// A [`Block`] in each row.
    index: Table<5>,
    /// Where an edge's time starts in its word.
    pub time_shift: u32,
    owner_of_zero: i32,
    /// When the zones that never ended do, unless their thread went on.
    pub exit: i64,
    /// The zones that a view of the whole run shows one by one, found without reading the log back.
    pub long_zones: Longest<LoggedZone>,
    buffer: [u8; BLOCK_BYTES],
    /// The one in `buffer`.
    block: Block,
    /// Of the latest edge.
    time: i64,
    started: u64,
    ended: u64,
    owner: Owner,
    open: Vec<Open>,
    /// The owner in the last [`NO_END`], and how many edges there were with it.
    unended: (Owner, u64),
    /// The current thread's part so far.
    track: Track,
}

struct Open {
    outer_owner: Owner,
    extra: u32,
    start: i64,
    ordinal: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Block {
    /// Of its first edge.
    pub time: i64,
    /// In `bytes`.
    pub place: u64,
    pub length: usize,
    /// How many zones started and ended before it, on any thread.
    pub started: u64,
    pub ended: u64,
}

/// One thread's part of the log.
#[derive(Clone, Default)]
pub struct Track {
    pub blocks: Range<u64>,
    pub ordinals: Range<u64>,
    /// The latest start or end of a zone.
    pub last_edge: i64,
    /// No zone lies outside these.
    pub times: Range<i64>,
}

#[derive(Clone, Copy)]
pub struct LoggedZone {
    /// Its position among all zones, by thread and then by start.
    pub ordinal: u64,
    pub location: LocationId,
    pub extra: u32,
    pub depth: u32,
    pub start: i64,
    /// In `long_zones`, negative if it never ended.
    pub end: i64,
}

impl ZoneLog {
    /// `locations` are the ids that zones can have. A zone of `long_ns` or more is a long one.
    pub fn new(locations: Range<i32>, long_ns: u64) -> Self {
        Self {
            bytes: SpillBytes::default(),
            index: Table::default(),
            time_shift: LENGTH_BITS + KIND_BITS + locations.len().max(1).ilog2() + 1,
            owner_of_zero: 1 - locations.start,
            exit: 0,
            long_zones: Longest::new(MAX_LONG_ZONES, long_ns),
            buffer: [0; BLOCK_BYTES],
            block: Block::default(),
            time: 0,
            started: 0,
            ended: 0,
            owner: NO_ZONE,
            open: Vec::new(),
            unended: (NO_ZONE, 0),
            track: Track::default(),
        }
    }

    pub fn zone_count(&self) -> u64 {
        self.started
    }

    #[inline(always)]
    fn owner_of(&self, location: LocationId) -> Owner {
        (i32::from(location.0) + self.owner_of_zero) as Owner
    }

    pub fn location_of(&self, owner: Owner) -> Option<LocationId> {
        (owner != NO_ZONE).then(|| LocationId((owner as i32 - self.owner_of_zero) as i16))
    }

    #[inline(always)]
    pub fn start(&mut self, location: LocationId, time: i64, extra: u32) {
        let outer_owner = self.owner;
        self.owner = self.owner_of(location);
        let open = self.push_start(time, self.owner, extra);
        self.open.push(Open { outer_owner, ..open });
    }

    #[inline(always)]
    pub fn end(&mut self, time: i64) {
        let Some(open) = self.open.pop() else { return };
        let owner = std::mem::replace(&mut self.owner, open.outer_owner);
        self.push_end(time, owner, open);
    }

    #[inline(always)]
    pub fn leaf(&mut self, location: LocationId, start: i64, end: i64, extra: u32) {
        let owner = self.owner_of(location);
        let open = self.push_start(start, owner, extra);
        self.push_end(end, owner, open);
    }

    #[inline(always)]
    fn push_start(&mut self, time: i64, owner: Owner, extra: u32) -> Open {
        if extra == 0 {
            self.push(time, START, owner);
        } else {
            self.push(time, START_WITH_EXTRA, owner);
            self.buffer[self.block.length..][..EXTRA_BYTES].copy_from_slice(&extra.to_le_bytes());
            self.block.length += EXTRA_BYTES;
        }
        self.started += 1;
        Open { outer_owner: self.owner, extra, start: self.time, ordinal: self.started - 1 }
    }

    #[inline(always)]
    fn push_end(&mut self, time: i64, owner: Owner, open: Open) {
        if time < 0 {
            return self.push_no_end(owner, open);
        }
        self.push(time, END, self.owner);
        self.ended += 1;
        if self.long_zones.wants((self.time - open.start) as u64) {
            self.keep_long(owner, open, self.time);
        }
    }

    #[cold]
    fn push_no_end(&mut self, owner: Owner, open: Open) {
        let (inner_owner, edges) = self.unended;
        let innermost = if edges == self.started + self.ended { inner_owner } else { owner };
        self.push(self.time, NO_END, innermost);
        self.ended += 1;
        self.unended = (innermost, self.started + self.ended);
        self.keep_long(owner, open, -1);
    }

    #[cold]
    fn keep_long(&mut self, owner: Owner, open: Open, end: i64) {
        let Open { extra, start, ordinal, .. } = open;
        let location = self.location_of(owner).unwrap_or_default();
        let depth = self.open.len() as u32;
        // Of those that never ended, the earlier is the longer.
        let ns = (if end < 0 { i64::MAX } else { end } - start) as u64;
        self.long_zones.offer(ns, LoggedZone { ordinal, location, extra, depth, start, end });
    }

    #[inline(always)]
    fn push(&mut self, time: i64, kind: u64, owner: Owner) {
        let mut pause = time.wrapping_sub(self.time) as u64;
        if self.block.length > MAX_USED || pause >= MAX_PAUSE_NS || time < 0 {
            self.make_room(time);
            pause = 0;
        } else {
            self.time = time;
        }
        let word = pause << self.time_shift | (u64::from(owner) << KIND_BITS | kind) << LENGTH_BITS;
        let more_bytes = (word | 1).ilog2() / 8;
        let bytes = (word | u64::from(more_bytes)).to_le_bytes();
        self.buffer[self.block.length..][..WORD_BYTES].copy_from_slice(&bytes);
        self.block.length += more_bytes as usize + 1;
    }

    /// For an edge with no pause before it. One that lies before the latest is moved up to that.
    #[cold]
    fn make_room(&mut self, time: i64) {
        if time > self.time || self.block.length > MAX_USED {
            self.time = self.time.max(time);
            self.store_block();
        }
    }

    fn store_block(&mut self) {
        let Block { time, place, length, started, ended } = self.block;
        if length > 0 {
            self.index.push([time, place as i64, length as i64, started as i64, ended as i64]);
            self.bytes.append(&self.buffer[..length]);
        }
        let Self { time, started, ended, .. } = *self;
        self.block = Block { time, place: self.bytes.len(), length: 0, started, ended };
    }

    /// Returns the zones since the last call as one thread's.
    pub fn end_track(&mut self) -> Track {
        let last_edge = std::mem::take(&mut self.time);
        self.store_block();
        self.owner = NO_ZONE;
        self.open.clear();
        self.ended = self.started;
        let blocks = self.track.blocks.end..self.index.count();
        let ordinals = self.track.ordinals.end..self.started;
        let has_unended = self.unended.1 > 2 * ordinals.start;
        let end = if has_unended { i64::MAX } else { last_edge.saturating_add(1) };
        let times = self.block(blocks.start).map_or(0..0, |first| first.time..end);
        self.track = Track { blocks, ordinals, last_edge, times };
        self.track.clone()
    }

    pub fn block(&self, number: u64) -> io::Result<Block> {
        self.index.get(number).map(Block::from_row)
    }

    /// The last of a track's blocks that `is_before` accepts, or else its first.
    pub fn last_block(&self, track: &Track, is_before: impl Fn(Block) -> bool) -> io::Result<u64> {
        let blocks = track.blocks.clone();
        let after = self.index.partition_point(blocks, |row| is_before(Block::from_row(row)))?;
        Ok(after.saturating_sub(1).max(track.blocks.start))
    }

    /// When a track's zones that never ended do.
    pub fn end_of(&self, track: &Track) -> i64 {
        self.exit.max(track.last_edge)
    }

    /// At most how many zones a reader of these times meets.
    pub fn zones_around(&self, track: &Track, times: &Range<i64>) -> io::Result<u64> {
        if track.blocks.is_empty() || !overlap(&track.times, times) {
            return Ok(0);
        }
        let first = self.last_block(track, |block| block.time < times.start)?;
        let after = self.last_block(track, |block| block.time < times.end)? + 1;
        let end =
            if after < track.blocks.end { self.block(after)?.started } else { track.ordinals.end };
        Ok(end.saturating_sub(self.block(first)?.started))
    }
}

impl Block {
    fn from_row([time, place, length, started, ended]: [i64; 5]) -> Self {
        let [place, started, ended] = [place, started, ended].map(|number| number as u64);
        Self { time, place, length: length as usize, started, ended }
    }
}
