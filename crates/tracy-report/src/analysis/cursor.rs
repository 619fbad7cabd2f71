//! Reads one thread's zones back from the [`ZoneLog`]. Going forward is cheap, and a jump costs one block.

use std::io;
use std::ops::Range;

use tracy_trace::LocationId;

use super::window::elapsed;
use super::zone_log::{
    Block, END, EXTRA_BYTES, KIND_BITS, LENGTH_BITS, LoggedZone, NO_END, START, START_WITH_EXTRA,
    Track, WORD_BYTES, ZoneLog,
};

/// Of the zones around a walk, only this many of the innermost are looked up.
const MAX_OUTER_ZONES: usize = 256;

/// A place between two edges. It does not hold the log, so that it can be kept beside it.
pub struct Cursor {
    track: Track,
    /// The loaded block, with a word to spare at its end.
    bytes: Vec<u8>,
    position: usize,
    /// The block after the loaded one.
    next_number: u64,
    next_block: Option<Block>,
    /// Of the last edge.
    pub time: i64,
    /// The innermost zone since then.
    pub owner: Option<LocationId>,
    /// The ordinal of the next zone to start.
    pub started: u64,
    /// How many zones are open.
    pub depth: u32,
}

#[derive(Clone, Copy)]
enum Edge {
    Start { extra: u32 },
    End,
    NoEnd,
}

impl Cursor {
    pub fn new(log: &ZoneLog, track: &Track) -> io::Result<Self> {
        let mut cursor = Self {
            track: track.clone(),
            bytes: vec![0; WORD_BYTES],
            position: 0,
            next_number: track.blocks.start,
            next_block: None,
            time: 0,
            owner: None,
            started: track.ordinals.start,
            depth: 0,
        };
        if !track.blocks.is_empty() {
            cursor.next_block = Some(log.block(track.blocks.start)?);
        }
        Ok(cursor)
    }

    fn load(&mut self, log: &ZoneLog, number: u64) -> io::Result<()> {
        let block = log.block(number)?;
        self.bytes.resize(block.length + WORD_BYTES, 0);
        log.bytes.copy_to(block.place, &mut self.bytes[..block.length])?;
        self.position = 0;
        self.next_number = number + 1;
        let has_next = self.next_number < self.track.blocks.end;
        self.next_block = has_next.then(|| log.block(self.next_number)).transpose()?;
        self.time = block.time;
        self.started = block.started;
        self.depth = block.depth;
        Ok(())
    }

    /// Goes to the start of the last block that `is_before` accepts.
    fn jump(&mut self, log: &ZoneLog, is_before: impl Fn(Block) -> bool) -> io::Result<()> {
        if !self.track.blocks.is_empty() {
            self.owner = None;
            self.load(log, log.last_block(&self.track, is_before)?)?;
        }
        Ok(())
    }

    /// Passes the next edge, if it lies before `time`.
    #[inline(always)]
    fn next_before(&mut self, log: &ZoneLog, time: i64) -> io::Result<Option<Edge>> {
        if self.position + WORD_BYTES >= self.bytes.len() {
            if self.next_block.is_none_or(|block| block.time >= time) {
                return Ok(None);
            }
            self.load(log, self.next_number)?;
        }
        let Some(&word) = self.bytes[self.position..].first_chunk() else { return Ok(None) };
        let word = u64::from_le_bytes(word);
        let more_bytes = word % (1 << LENGTH_BITS);
        let word = word & (u64::MAX >> (56 - 8 * more_bytes));
        let edge_time = self.time.saturating_add((word >> log.time_shift) as i64);
        if edge_time >= time {
            return Ok(None);
        }
        self.time = edge_time;
        self.position += more_bytes as usize + 1;
        let owner = (word % (1 << log.time_shift)) >> (LENGTH_BITS + KIND_BITS);
        self.owner = log.location_of(owner as u32);
        let edge = match (word >> LENGTH_BITS) % (1 << KIND_BITS) {
            END => Edge::End,
            START => Edge::Start { extra: 0 },
            START_WITH_EXTRA => {
                let extra = self.bytes[self.position..].first_chunk().copied().unwrap_or_default();
                self.position += EXTRA_BYTES;
                Edge::Start { extra: u32::from_le_bytes(extra) }
            }
            NO_END.. => Edge::NoEnd,
        };
        match edge {
            Edge::Start { .. } => {
                self.started += 1;
                self.depth += 1;
            }
            Edge::End | Edge::NoEnd => self.depth = self.depth.saturating_sub(1),
        }
        Ok(Some(edge))
    }

    /// Goes to just before the first edge at or after `time`.
    pub fn seek(&mut self, log: &ZoneLog, time: i64) -> io::Result<()> {
        let is_past = self.started > self.track.ordinals.start && self.time >= time;
        if is_past || self.next_block.is_some_and(|block| block.time < time) {
            self.jump(log, |block| block.time < time)?;
        }
        while self.next_before(log, time)?.is_some() {}
        Ok(())
    }

    /// Goes to just after a zone's start.
    pub fn seek_zone(&mut self, log: &ZoneLog, ordinal: u64) -> io::Result<()> {
        if self.started > ordinal || self.next_block.is_some_and(|block| block.started <= ordinal) {
            self.jump(log, |block| block.started <= ordinal)?;
        }
        while self.started <= ordinal && self.next_before(log, i64::MAX)?.is_some() {}
        Ok(())
    }

    /// The zone that was innermost at `time`. A zone holds its start but not its end.
    pub fn innermost_at(&mut self, log: &ZoneLog, time: i64) -> io::Result<Option<LocationId>> {
        self.seek(log, time.saturating_add(1))?;
        Ok(self.owner)
    }

    /// How far `time` is from the nearest start or end of a zone.
    pub fn distance_to_edge(&mut self, log: &ZoneLog, time: i64) -> io::Result<u64> {
        self.seek(log, time)?;
        let before = (self.started > self.track.ordinals.start).then_some(self.time);
        let after = self.next_before(log, i64::MAX)?.map(|_| self.time);
        Ok(before
            .into_iter()
            .chain(after)
            .map(|edge| edge.abs_diff(time))
            .min()
            .unwrap_or(u64::MAX))
    }

    /// Calls `take` with the innermost zone and the nanoseconds of each part of `times`.
    pub fn split(
        &mut self,
        log: &ZoneLog,
        times: Range<i64>,
        mut take: impl FnMut(Option<LocationId>, u64),
    ) -> io::Result<()> {
        let mut from = times.start.max(0);
        if from >= times.end {
            return Ok(());
        }
        self.seek(log, from)?;
        let mut owner = self.owner;
        while self.next_before(log, times.end)?.is_some() {
            take(owner, elapsed(from, self.time));
            from = self.time;
            owner = self.owner;
        }
        take(owner, elapsed(from, times.end));
        Ok(())
    }

    /// Calls `take` with each zone that touches `times`, as it ends. One that outlasts them is followed until it is
    /// `grace_ns` long. Returns those that are still open then, cut off at the end of `times`.
    pub fn walk(
        &mut self,
        log: &ZoneLog,
        times: Range<i64>,
        grace_ns: u64,
        mut take: impl FnMut(LoggedZone),
    ) -> io::Result<Vec<LoggedZone>> {
        if self.track.blocks.is_empty() {
            return Ok(Vec::new());
        }
        self.jump(log, |block| block.time < times.start)?;
        let mut open =
            OpenZones { inner: Vec::new(), outer_row: log.block(self.next_number - 1)?.open_row };
        let last_end = log.end_of(&self.track);
        let end_at = |edge, time| if matches!(edge, Edge::NoEnd) { last_end } else { time };
        while let Some(edge) = self.next_before(log, times.end)? {
            if let Edge::Start { extra } = edge {
                let location = self.owner.unwrap_or_default();
                let ordinal = self.started - 1;
                open.inner.push(LoggedZone {
                    ordinal,
                    location,
                    extra,
                    depth: 0,
                    start: self.time,
                    end: 0,
                });
            } else if let Some(zone) = open.pop(log)? {
                let end = end_at(edge, self.time);
                if end > times.start || zone.start >= times.start {
                    take(LoggedZone { end, depth: self.depth, ..zone });
                }
            }
        }
        let mut cut = Vec::new();
        for depth in (0..self.depth).rev().take(MAX_OUTER_ZONES.max(open.inner.len())) {
            let Some(zone) = open.pop(log)? else { break };
            let mut last_edge = None;
            while self.depth > depth
                && let Some(edge) =
                    self.next_before(log, zone.start.saturating_add_unsigned(grace_ns))?
            {
                last_edge = Some(edge);
            }
            match last_edge.filter(|_| self.depth == depth) {
                Some(edge) => take(LoggedZone { end: end_at(edge, self.time), depth, ..zone }),
                None => cut.push(LoggedZone { end: times.end, depth, ..zone }),
            }
        }
        Ok(cut)
    }
}

/// Those that began before a walk are looked up only when they are needed.
struct OpenZones {
    inner: Vec<LoggedZone>,
    outer_row: i64,
}

impl OpenZones {
    #[inline(always)]
    fn pop(&mut self, log: &ZoneLog) -> io::Result<Option<LoggedZone>> {
        if !self.inner.is_empty() || self.outer_row < 0 {
            return Ok(self.inner.pop());
        }
        let (zone, outer_row) = log.open_zone(self.outer_row)?;
        self.outer_row = outer_row;
        Ok(Some(zone))
    }
}

#[test]
fn edges_come_back_across_blocks_pauses_and_clocks_that_step_back() {
    let id = |number: i64| LocationId(number as i16);
    let mut log = ZoneLog::new(-32_768..32_768, u64::MAX);
    let start_of = |zone: i64| (1 << 41) + zone.pow(7);
    log.start(id(32_767), 5, 0);
    for zone in 1..100 {
        log.start(id(-zone), start_of(zone), zone as u32 % 3);
        log.end(start_of(zone) + zone);
        log.start(id(0), 7, 0);
        log.end(8);
    }
    log.end(-1);
    let [mut cursor, mut empty] =
        [log.end_track(), log.end_track()].map(|track| Cursor::new(&log, &track).unwrap());
    for zone in (1..100).rev() {
        let found = [-1, 0, zone - 1, zone]
            .map(|offset| cursor.innermost_at(&log, start_of(zone) + offset).unwrap().unwrap());
        assert_eq!(found, [32_767, -zone, -zone, 32_767].map(id));
        assert_eq!(empty.innermost_at(&log, start_of(zone)).unwrap(), None);
        cursor.seek_zone(&log, 2 * zone as u64 - 1).unwrap();
        assert_eq!((cursor.time, cursor.depth), (start_of(zone), 2));
    }
    let mut sums = [0, 0];
    let add = |owner, ns| sums[usize::from(owner == Some(id(32_767)))] += ns;
    cursor.split(&log, -9..i64::MAX, add).unwrap();
    assert_eq!(sums, [5 + 4950, i64::MAX as u64 - 5 - 4950]);

    let mut zones = Vec::new();
    let take = |zone: LoggedZone| zones.push((zone.ordinal, zone.extra, zone.end - zone.start));
    let cut = cursor.walk(&log, start_of(50) + 1..start_of(51) + 1, 60, take).unwrap();
    assert_eq!(zones, [(99, 2, 50), (100, 0, 0), (101, 0, 51)]);
    assert_eq!(
        Vec::from_iter(cut.iter().map(|zone| (zone.location, zone.start, zone.depth))),
        [(id(32_767), 5, 0)]
    );
}
