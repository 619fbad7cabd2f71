//! The [`Accumulator`]'s part in [`plain_zones`](crate::analysis::plain_zones).

use tracy_trace::LocationId;
use tracy_trace::records::ZoneStart;

use super::accumulator::{Accumulator, Outer};
use super::slot::Slot;

pub struct PlainSums<'a> {
    all: &'a mut Accumulator,
    /// These two stand in for its fields of the same names.
    parent: u32,
    inner_ns: u64,
}

/// What they were before a zone started.
#[derive(Clone, Copy, Default)]
pub struct OpenSum {
    parent: u32,
    inner_ns: u64,
}

impl<'a> PlainSums<'a> {
    /// `None` if the zones must be clipped.
    #[inline(always)]
    pub fn new(all: &'a mut Accumulator) -> Option<Self> {
        all.is_unclipped.then_some(Self { parent: all.parent, inner_ns: all.inner_ns, all })
    }

    #[inline(always)]
    pub fn start(&mut self, location: LocationId) -> OpenSum {
        let outer = OpenSum { parent: self.parent, inner_ns: self.inner_ns };
        let slot = slot_under(self.all, self.parent, location);
        slot.depth += 1;
        self.parent = slot.step.inner_parent;
        self.inner_ns = 0;
        outer
    }

    /// Adds nothing and returns false if the duration is notable, as does [`Self::leaf`].
    #[inline(always)]
    pub fn end(&mut self, location: LocationId, duration: u64, outer: OpenSum) -> bool {
        let slot = slot_under(self.all, outer.parent, location);
        if !add_if_usual(slot, duration, slot.depth > 1) {
            return false;
        }
        slot.depth -= 1;
        slot.inner_ns = slot.inner_ns.wrapping_add(self.inner_ns);
        self.parent = outer.parent;
        self.inner_ns = outer.inner_ns.wrapping_add(duration);
        true
    }

    #[inline(always)]
    pub fn leaf(&mut self, location: LocationId, duration: u64) -> bool {
        let slot = slot_under(self.all, self.parent, location);
        if !add_if_usual(slot, duration, slot.depth > 0) {
            return false;
        }
        self.inner_ns = self.inner_ns.wrapping_add(duration);
        true
    }

    /// Leaves a zone for the accumulator to end. The outermost comes first.
    #[inline(always)]
    pub fn leave_open(&mut self, zone: ZoneStart, OpenSum { parent, inner_ns }: OpenSum) {
        self.all.walker.start(
            zone.location,
            zone.time,
            Outer { parent, inner_ns, extra: zone.extra },
        );
    }

    /// `time` is that of the last edge.
    #[inline(always)]
    pub fn finish(self, time: i64) {
        self.all.parent = self.parent;
        self.all.inner_ns = self.inner_ns;
        self.all.timeline_latest = self.all.timeline_latest.max(time);
    }
}

#[inline(always)]
fn slot_under(all: &mut Accumulator, parent: u32, location: LocationId) -> &mut Slot {
    let position = all.slot_of.get(location);
    if all.slots[position].parent == parent {
        return &mut all.slots[position];
    }
    all.parent = parent;
    all.move_slot(position)
}

#[inline(always)]
fn add_if_usual(slot: &mut Slot, duration: u64, is_recursive: bool) -> bool {
    if duration >= slot.slow_ns || !slot.durations.add_if_usual(duration) {
        return false;
    }
    slot.count += 1;
    slot.total_ns = slot.total_ns.wrapping_add(duration);
    if is_recursive {
        slot.recursive_ns = slot.recursive_ns.wrapping_add(duration);
    }
    true
}
