//! The CPU zones of a file as bytes. They are most of a large trace, so they are read and written in runs, by
//! loops whose state stays in registers.

use std::ops::Range;

use crate::records::{ZoneEnd, ZoneStart};
use crate::references::LocationId;

const START_BYTES: usize = 18;
const END_BYTES: usize = 8;
/// The most that one [`ZoneEdge`] takes.
pub const MAX_EDGE_BYTES: usize = START_BYTES + END_BYTES;

/// One step through a thread's zones.
#[derive(Clone, Copy, Debug)]
pub enum ZoneEdge {
    /// The start of a zone.
    Start(ZoneStart),
    /// The end of the innermost zone.
    End(ZoneEnd),
    /// Both, for a zone that has no children.
    Leaf(ZoneStart, ZoneEnd),
}

impl ZoneEdge {
    /// Writes it after an edge at `time`, and moves that on. Returns how many bytes it took.
    #[inline(always)]
    pub(crate) fn encode(self, time: &mut i64, out: &mut [u8; MAX_EDGE_BYTES]) -> usize {
        let mut delta = |next: i64| next.wrapping_sub(std::mem::replace(time, next)).to_le_bytes();
        let mut length = 0;
        if let Self::Start(zone) | Self::Leaf(zone, _) = self {
            out[..2].copy_from_slice(&zone.location.0.to_le_bytes());
            out[2..10].copy_from_slice(&delta(zone.time));
            out[10..14].copy_from_slice(&zone.extra.to_le_bytes());
            out[14..18].copy_from_slice(&zone.children.to_le_bytes());
            length = START_BYTES;
        }
        if let Self::End(end) | Self::Leaf(_, end) = self {
            out[length..][..END_BYTES].copy_from_slice(&delta(end.time));
            length += END_BYTES;
        }
        length
    }
}

/// How far a reader is in one thread's zones. Only a zone's count of children says whether the next bytes are a
/// start or an end.
pub struct Nesting {
    /// The location ids that the file declares.
    pub locations: Range<i32>,
    /// How many zone extras the file has.
    pub extras: u64,
    /// Of all threads so far.
    pub zone_count: u64,
    /// How many zones are still to start on the innermost open level.
    pub remaining: u32,
    /// The same for the levels around it.
    pub outer_remaining: Vec<u32>,
}

/// The next edges of a thread, as far as they lie in one block and are valid.
pub struct ZoneRun<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) time: i64,
    pub(crate) nesting: &'a mut Nesting,
}

impl ZoneRun<'_> {
    /// The time of the edge before the next.
    pub fn time(&self) -> i64 {
        self.time
    }

    /// Offers each edge, with the time of the one before it, until `take` declines one. That one stays next.
    #[inline(always)]
    pub fn take_while(&mut self, mut take: impl FnMut(ZoneEdge, i64) -> bool) {
        let Self { mut bytes, mut time, .. } = *self;
        let Nesting { mut remaining, extras, .. } = *self.nesting;
        let first_location = self.nesting.locations.start as u16;
        let Some(last_location) = self.nesting.locations.len().checked_sub(1) else { return };
        let outer_remaining = &mut self.nesting.outer_remaining;
        let old_depth = outer_remaining.len();
        while let Some(next) = bytes.first_chunk::<MAX_EDGE_BYTES>() {
            let after = |time: i64, offset| time.wrapping_add(i64::from_le_bytes(at(next, offset)));
            if remaining == 0 {
                let Some(&outer) = outer_remaining.last() else { break };
                let end = ZoneEnd { time: after(time, 0) };
                if !take(ZoneEdge::End(end), time) {
                    break;
                }
                outer_remaining.pop();
                remaining = outer;
                time = end.time;
                bytes = &bytes[END_BYTES..];
                continue;
            }
            let zone = ZoneStart {
                location: LocationId(i16::from_le_bytes(at(next, 0))),
                time: after(time, 2),
                extra: u32::from_le_bytes(at(next, 10)),
                children: u32::from_le_bytes(at(next, 14)),
            };
            if (zone.location.0 as u16).wrapping_sub(first_location) > last_location as u16
                || u64::from(zone.extra) >= extras
            {
                break;
            }
            if zone.children == 0 {
                let end = ZoneEnd { time: after(zone.time, START_BYTES) };
                if !take(ZoneEdge::Leaf(zone, end), time) {
                    break;
                }
                remaining -= 1;
                time = end.time;
                bytes = &bytes[MAX_EDGE_BYTES..];
            } else {
                // Growing is left to the reader, which bounds the depth.
                let is_full = outer_remaining.len() == outer_remaining.capacity();
                if is_full || !take(ZoneEdge::Start(zone), time) {
                    break;
                }
                outer_remaining.push(remaining - 1);
                remaining = zone.children;
                time = zone.time;
                bytes = &bytes[START_BYTES..];
            }
        }
        // Each zone that began took a start and an end, unless it is still open.
        let more_open = outer_remaining.len() as isize - old_depth as isize;
        let closed_bytes =
            (self.bytes.len() - bytes.len()) as isize + more_open * END_BYTES as isize;
        self.nesting.zone_count += closed_bytes as u64 / MAX_EDGE_BYTES as u64;
        self.bytes = bytes;
        self.time = time;
        self.nesting.remaining = remaining;
    }
}

#[inline(always)]
fn at<const N: usize>(bytes: &[u8; MAX_EDGE_BYTES], offset: usize) -> [u8; N] {
    bytes[offset..].first_chunk().copied().unwrap_or([0; N])
}
