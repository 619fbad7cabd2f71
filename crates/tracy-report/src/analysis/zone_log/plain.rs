//! The [`ZoneLog`]'s part in [`plain_zones`](crate::analysis::plain_zones).

use tracy_trace::records::ZoneStart;

use super::edges::{END, MAX_USED, Owner};
use super::log::{Open, ZoneLog};

/// The most that a comparison takes without a register.
const MAX_PLAIN_PAUSE_NS: u64 = i32::MAX as u64;

pub struct PlainLog<'a> {
    log: &'a mut ZoneLog,
    /// These stand in for its fields of the same names.
    used: usize,
    owner: Owner,
}

#[derive(Clone, Copy, Default)]
pub struct OpenEdge {
    outer_owner: Owner,
    ordinal: u64,
}

impl<'a> PlainLog<'a> {
    /// `None` if the edge before, at `time`, was logged at another time, or if times may soon overflow.
    #[inline(always)]
    pub fn new(log: &'a mut ZoneLog, time: i64) -> Option<Self> {
        let is_plain = log.time == time && time < i64::MAX / 2;
        is_plain.then_some(Self { used: log.used, owner: log.owner, log })
    }

    /// Whether the block has room for a zone, and its word for a pause. A negative pause counts as too long.
    #[inline(always)]
    pub fn fits(&self, pause: u64) -> bool {
        self.used <= MAX_USED && pause < MAX_PLAIN_PAUSE_NS
    }

    #[inline(always)]
    pub fn is_long(&self, duration: u64) -> bool {
        self.log.long_zones.wants(duration)
    }

    #[inline(always)]
    pub fn start(&mut self, zone: ZoneStart, pause: u64) -> OpenEdge {
        let open = OpenEdge { outer_owner: self.owner, ordinal: self.log.started };
        self.owner = self.log.owner_of(zone.location);
        self.used = self.log.buffer.write_start(self.used, pause, self.owner, zone.extra);
        self.log.started += 1;
        open
    }

    #[inline(always)]
    pub fn end(&mut self, open: OpenEdge, pause: u64) {
        self.owner = open.outer_owner;
        self.used = self.log.buffer.write(self.used, pause, END, self.owner);
    }

    /// Leaves a zone for the log to end. The outermost comes first.
    #[inline(always)]
    pub fn leave_open(&mut self, zone: ZoneStart, OpenEdge { outer_owner, ordinal }: OpenEdge) {
        self.log.open.push(Open { outer_owner, extra: zone.extra, start: zone.time, ordinal });
    }

    /// `time` is that of the last edge.
    #[inline(always)]
    pub fn finish(self, time: i64) {
        self.log.used = self.used;
        self.log.owner = self.owner;
        self.log.time = time;
    }
}
