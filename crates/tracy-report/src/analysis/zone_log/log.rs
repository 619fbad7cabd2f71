use std::io;
use std::ops::Range;

use tracy_trace::{LocationId, SpillBytes, Table};

use super::edges::{
    END, EdgeBuffer, KIND_BITS, LENGTH_BITS, MAX_PAUSE_NS, MAX_USED, NO_END, NO_ZONE, Owner,
};
use crate::analysis::longest::Longest;
use crate::analysis::window::overlap;

const MAX_LONG_ZONES: usize = 10_000;

pub struct ZoneLog {
    pub bytes: SpillBytes,
    /// A [`Block`] in each row.
    index: Table<6>,
    /// The zones that were open at the start of any block. A row has an ordinal, a start, a location with an
    /// extra, and the row of the zone around it.
    spanning: Table<4>,
    /// Where an edge's time starts in its word.
    pub time_shift: u32,
    owner_of_zero: i32,
    /// When the zones that never ended do, unless their thread went on.
    pub exit: i64,
    /// The zones that a view of the whole run shows one by one, found without reading the log back.
    pub long_zones: Longest<LoggedZone>,
    pub(super) buffer: EdgeBuffer,
    pub(super) used: usize,
    /// The one in `buffer`, without its length.
    block: Block,
    /// Of the latest edge.
    pub(super) time: i64,
    pub(super) started: u64,
    pub(super) owner: Owner,
    pub(super) open: Vec<Open>,
    /// The ordinal and the row in `spanning` of the outer zones that were open when the last block began.
    spanning_rows: Vec<(u64, i64)>,
    /// The owner in the last [`NO_END`], and how many edges there were with it.
    unended: (Owner, u64),
    /// The part of the thread that ended last. The next one begins where it ends.
    track: Track,
}

pub(super) struct Open {
    pub outer_owner: Owner,
    pub extra: u32,
    pub start: i64,
    pub ordinal: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Block {
    /// Of its first edge.
    pub time: i64,
    /// In `bytes`.
    pub place: u64,
    pub length: usize,
    /// How many zones started before it, on any thread.
    pub started: u64,
    /// How many zones are open at its start, and the innermost one's row in `spanning`.
    pub depth: u32,
    pub open_row: i64,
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
        let time_shift = LENGTH_BITS + KIND_BITS + locations.len().max(1).ilog2() + 1;
        Self {
            bytes: SpillBytes::default(),
            index: Table::default(),
            time_shift,
            owner_of_zero: 1 - locations.start,
            exit: 0,
            long_zones: Longest::new(MAX_LONG_ZONES, long_ns),
            buffer: EdgeBuffer::new(time_shift),
            block: Block { open_row: -1, ..Block::default() },
            time: 0,
            started: 0,
            used: 0,
            spanning: Table::default(),
            spanning_rows: Vec::new(),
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
    pub(super) fn owner_of(&self, location: LocationId) -> Owner {
        (i32::from(location.0) + self.owner_of_zero) as Owner
    }

    pub fn location_of(&self, owner: Owner) -> Option<LocationId> {
        (owner != NO_ZONE).then(|| LocationId((owner as i32 - self.owner_of_zero) as i16))
    }

    #[inline(always)]
    pub fn start(&mut self, location: LocationId, time: i64, extra: u32) {
        let owner = self.owner_of(location);
        let pause = self.pause_until(time);
        let start = self.time;
        self.used = self.buffer.write_start(self.used, pause, owner, extra);
        self.open.push(Open { outer_owner: self.owner, extra, start, ordinal: self.started });
        self.started += 1;
        self.owner = owner;
    }

    #[inline(always)]
    pub fn end(&mut self, time: i64) {
        let Some(&Open { outer_owner, start, .. }) = self.open.last() else { return };
        let pause = self.pause_until(time);
        if time < 0 || self.long_zones.wants((self.time - start) as u64) {
            return self.end_rare(pause, time < 0);
        }
        self.used = self.buffer.write(self.used, pause, END, outer_owner);
        self.open.pop();
        self.owner = outer_owner;
    }

    /// Ends a long zone, or closes one that never ended.
    #[cold]
    fn end_rare(&mut self, pause: u64, is_unended: bool) {
        let edges_before = 2 * self.started - self.open.len() as u64;
        let Some(Open { outer_owner, extra, start, ordinal }) = self.open.pop() else { return };
        let owner = std::mem::replace(&mut self.owner, outer_owner);
        let location = self.location_of(owner).unwrap_or_default();
        let zone = LoggedZone {
            ordinal,
            location,
            extra,
            depth: self.open.len() as u32,
            start,
            end: self.time,
        };
        if is_unended {
            let (inner_owner, edges) = self.unended;
            let innermost = if edges == edges_before { inner_owner } else { owner };
            self.unended = (innermost, edges_before + 1);
            self.used = self.buffer.write(self.used, pause, NO_END, innermost);
            // Of those that never ended, the earlier is the longer.
            self.long_zones.offer((i64::MAX - start) as u64, LoggedZone { end: -1, ..zone });
        } else {
            self.used = self.buffer.write(self.used, pause, END, outer_owner);
            self.long_zones.offer((zone.end - start) as u64, zone);
        }
    }

    /// Makes room for an edge at `time`, and returns the pause before it.
    #[inline(always)]
    fn pause_until(&mut self, time: i64) -> u64 {
        let pause = time.wrapping_sub(self.time) as u64;
        if self.used > MAX_USED || pause >= MAX_PAUSE_NS || time < 0 {
            self.make_room(time);
            return 0;
        }
        self.time = time;
        pause
    }

    /// For an edge with no pause before it. One that lies before the latest is moved up to that.
    #[cold]
    fn make_room(&mut self, time: i64) {
        if time > self.time || self.used > MAX_USED {
            self.time = self.time.max(time);
            self.store_block();
        }
    }

    fn store_block(&mut self) {
        let Block { time, place, started, depth, open_row, .. } = self.block;
        if self.used > 0 {
            self.index.push([
                time,
                place as i64,
                self.used as i64,
                started as i64,
                depth.into(),
                open_row,
            ]);
            self.bytes.append(&self.buffer.bytes[..self.used]);
        }
        self.used = 0;
        self.block = Block {
            time: self.time,
            place: self.bytes.len(),
            length: 0,
            started: self.started,
            depth: self.open.len() as u32,
            open_row: self.store_open_zones(),
        };
    }

    /// Gives each open zone a row, unless an earlier block did. Returns the innermost's.
    fn store_open_zones(&mut self) -> i64 {
        while let Some(&(ordinal, _)) = self.spanning_rows.last()
            && self
                .open
                .get(self.spanning_rows.len() - 1)
                .is_none_or(|open| open.ordinal != ordinal)
        {
            self.spanning_rows.pop();
        }
        let mut row = self.spanning_rows.last().map_or(-1, |&(_, row)| row);
        for depth in self.spanning_rows.len()..self.open.len() {
            let Open { ordinal, start, extra, .. } = self.open[depth];
            let owner = self.open.get(depth + 1).map_or(self.owner, |inner| inner.outer_owner);
            self.spanning.push([
                ordinal as i64,
                start,
                i64::from(owner) << 32 | i64::from(extra),
                row,
            ]);
            row = self.spanning.count() as i64 - 1;
            self.spanning_rows.push((ordinal, row));
        }
        row
    }

    /// A zone that was open at a block's start, without its depth and its end, and the row of the one around it.
    pub fn open_zone(&self, row: i64) -> io::Result<(LoggedZone, i64)> {
        let [ordinal, start, name, outer_row] = self.spanning.get(row as u64)?;
        let location = self.location_of((name >> 32) as Owner).unwrap_or_default();
        let zone = LoggedZone {
            ordinal: ordinal as u64,
            location,
            extra: name as u32,
            depth: 0,
            start,
            end: start,
        };
        Ok((zone, outer_row))
    }

    /// Returns the zones since the last call as one thread's.
    pub fn end_track(&mut self) -> Track {
        let last_edge = std::mem::take(&mut self.time);
        self.owner = NO_ZONE;
        self.open.clear();
        self.store_block();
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
    fn from_row([time, place, length, started, depth, open_row]: [i64; 6]) -> Self {
        let [place, started] = [place, started].map(|number| number as u64);
        Self { time, place, length: length as usize, started, depth: depth as u32, open_row }
    }
}
