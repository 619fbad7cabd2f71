use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::{LocationId, Names, ZoneWalker};

use super::slot::Slot;
use crate::analysis::centres::{CentreTable, Positions};
use crate::analysis::notable::{Found, Notable};
use crate::analysis::tree::{ROOT, Step, TreeBuilder};
use crate::analysis::window::{Selection, Window, elapsed};
use crate::model::{Centre, Costs};

/// The parent of a slot that this timeline has not used yet.
const UNUSED: u32 = u32::MAX;
/// The parent of a slot whose node may have been dropped.
const STALE: u32 = u32::MAX - 1;

/// What becomes of a zone that has no end.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OpenZones {
    CountToRunEnd,
    #[default]
    LeaveOut,
}

#[derive(Default)]
pub struct Accumulator {
    pub(super) slot_of: CentreTable,
    pub(super) slots: Vec<Slot>,
    centres: Vec<Centre>,
    tree: TreeBuilder,
    notable: Notable,
    /// See [`Self::merge_into`].
    owners: Option<Vec<bool>>,
    pub(super) walker: ZoneWalker<Outer>,
    /// The slots that this timeline has used.
    used_slots: Vec<usize>,
    /// The node that new zones go under.
    pub(super) parent: u32,
    /// The time in the finished children of the innermost open zone.
    pub(super) inner_ns: u64,
    thread: u64,
    /// The latest start or end in this timeline, counted or not.
    pub(super) timeline_latest: i64,
    window: Window,
    /// Whether times need no clipping, which saves the hot path the work.
    pub(super) is_unclipped: bool,
    is_included: bool,
    open_zones: OpenZones,
    unended: Vec<Unended>,
    /// How many of those belong to earlier timelines.
    earlier_unended: usize,
}

/// What the accumulator's fields held before a zone started, to be restored at its end, and the zone's extra.
pub(super) struct Outer {
    pub parent: u32,
    pub inner_ns: u64,
    pub extra: u32,
}

/// A zone that has come to its end.
#[derive(Clone, Copy)]
struct Ended {
    location: LocationId,
    extra: u32,
    start: i64,
    end: i64,
    /// The time in its children.
    inner_ns: u64,
}

/// A zone that must wait until the end of the run is known.
struct Unended {
    thread: u64,
    /// Whether a zone that did end has counted this thread for the centre.
    is_thread_counted: bool,
    /// It holds all that its thread did after its start.
    earliest_end: i64,
    zone: Ended,
    node: u32,
    /// How many zones are around it.
    depth: usize,
    is_recursive: bool,
}

impl Accumulator {
    pub fn new(
        names: &Names,
        locations: impl Iterator<Item = LocationId>,
        window: Window,
        open_zones: OpenZones,
    ) -> Self {
        let (slot_of, centres) = CentreTable::new(names, locations);
        let slots = centres.iter().map(|_| Slot { parent: UNUSED, ..Slot::default() }).collect();
        let notable = Notable::new(centres.len());
        Self { slot_of, slots, centres, notable, window, open_zones, ..Self::default() }
    }

    /// Makes the tree a flat list of the owners. Any other zone's time goes to the nearest owner around it.
    /// Such a tree is never too large.
    pub fn merge_into(&mut self, is_owner: impl Fn(&Centre) -> bool) {
        self.owners = Some(self.centres.iter().map(is_owner).collect());
    }

    pub fn begin_timeline(&mut self, thread: u64, selection: Selection) {
        self.end_timeline();
        self.thread = thread;
        self.is_included = selection == Selection::Included;
        self.is_unclipped = self.is_included && self.window.is_whole_run();
    }

    /// The position of a location's centre, until [`Self::finish`] sorts them.
    pub fn centre_of(&self, location: LocationId) -> usize {
        self.slot_of.get(location)
    }

    /// The latest start or end of any zone, counted or not.
    pub fn latest(&self) -> i64 {
        self.window.latest.max(self.timeline_latest)
    }

    #[inline(always)]
    pub fn start(&mut self, location: LocationId, start: i64, extra: u32) {
        self.walker.start(
            location,
            start,
            Outer { parent: self.parent, inner_ns: self.inner_ns, extra },
        );
        let slot = self.slot_under_parent(self.slot_of.get(location));
        slot.depth += 1;
        self.parent = slot.step.inner_parent;
        self.inner_ns = 0;
    }

    #[inline(always)]
    pub fn end(&mut self, end: i64) {
        let Some(zone) = self.walker.end(end) else { return };
        let position = self.slot_of.get(zone.location);
        let inner_ns = self.inner_ns;
        self.parent = zone.payload.parent;
        self.inner_ns = zone.payload.inner_ns;
        self.slots[position].depth -= 1;
        let extra = zone.payload.extra;
        self.add(
            position,
            Ended { location: zone.location, extra, start: zone.start, end, inner_ns },
        );
    }

    #[inline(always)]
    fn add(&mut self, position: usize, zone: Ended) {
        let Ended { location, extra, start, end, inner_ns } = zone;
        // One test for both signs.
        let is_whole = self.is_unclipped && (start | end) >= 0;
        let counted = if is_whole {
            Some((start, end))
        } else {
            self.clip(location, extra, start, end, inner_ns)
        };
        let Some((start, end)) = counted else { return };
        let duration = elapsed(start, end);
        self.inner_ns = self.inner_ns.wrapping_add(duration);
        self.timeline_latest = self.timeline_latest.max(end);
        let slot = self.slot_under_parent(position);
        slot.count += 1;
        let is_first = slot.add_time(duration, inner_ns, slot.depth != 0);
        if is_first || duration >= slot.slow_ns {
            let is_cut =
                start != zone.start || end != zone.end || self.window.is_at_edge(start, end);
            self.note(Found { thread: self.thread, location, extra, start, end, is_cut }, is_first);
        }
    }

    #[cold]
    fn note(&mut self, zone: Found, is_first_in_bucket: bool) {
        let position = self.slot_of.get(zone.location);
        self.slots[position].slow_ns = self.notable.add(position, zone, is_first_in_bucket);
    }

    /// The part of a zone that counts now. Takes its fields one by one, so that they can stay in registers.
    #[cold]
    fn clip(
        &mut self,
        location: LocationId,
        extra: u32,
        start: i64,
        end: i64,
        inner_ns: u64,
    ) -> Option<(i64, i64)> {
        self.timeline_latest = self.timeline_latest.max(start).max(end);
        if !self.is_included {
            return None;
        }
        if start >= 0 && end >= 0 {
            return self.window.clip(start, end);
        }
        if start < 0 || self.open_zones == OpenZones::LeaveOut {
            // Its children still count, and are not its parent's own time.
            self.inner_ns = self.inner_ns.wrapping_add(inner_ns);
        } else if start < self.window.to {
            self.add_unended(Ended { location, extra, start, end, inner_ns });
        }
        None
    }

    fn add_unended(&mut self, zone: Ended) {
        let depth = self.walker.open_zones().len();
        let slot = self.slot_under_parent(self.slot_of.get(zone.location));
        let node = slot.step.node;
        let is_recursive = slot.depth != 0;
        self.tree.pin(node);
        self.unended.push(Unended {
            thread: self.thread,
            is_thread_counted: false,
            earliest_end: zone.start,
            zone,
            node,
            depth,
            is_recursive,
        });
    }

    #[inline(always)]
    fn slot_under_parent(&mut self, position: usize) -> &mut Slot {
        if self.slots[position].parent == self.parent {
            &mut self.slots[position]
        } else {
            self.move_slot(position)
        }
    }

    #[cold]
    pub(super) fn move_slot(&mut self, position: usize) -> &mut Slot {
        if self.tree.is_full() {
            self.shrink_tree();
        }
        let slot = &mut self.slots[position];
        slot.flush(&mut self.tree);
        if slot.parent == UNUSED {
            self.used_slots.push(position);
        }
        slot.parent = self.parent;
        slot.step = match &self.owners {
            None => self.tree.step(self.parent, position),
            Some(owners) if owners[position] => self.tree.step(ROOT, position),
            Some(_) => Step::to(self.parent),
        };
        slot
    }

    fn shrink_tree(&mut self) {
        for &position in &self.used_slots {
            self.slots[position].flush(&mut self.tree);
            self.slots[position].parent = STALE;
        }
        self.tree.shrink(self.parent);
    }

    /// Returns how many of the timeline's zones count.
    pub fn end_timeline(&mut self) -> u64 {
        for open in &mut self.unended[self.earlier_unended..] {
            let slot = &self.slots[self.slot_of.get(open.zone.location)];
            open.is_thread_counted = slot.count > slot.count_before_timeline;
            open.earliest_end = self.timeline_latest;
        }
        self.earlier_unended = self.unended.len();
        let mut count = 0;
        while let Some(position) = self.used_slots.pop() {
            let slot = &mut self.slots[position];
            slot.flush(&mut self.tree);
            count += slot.count - slot.count_before_timeline;
            self.centres[position].threads += u64::from(slot.count > slot.count_before_timeline);
            slot.parent = UNUSED;
            slot.count_before_timeline = slot.count;
        }
        self.parent = ROOT;
        self.window.latest = self.latest();
        self.timeline_latest = 0;
        count
    }

    /// After the last timeline, counts the zones that never ended. Returns how many count on each thread.
    /// One that began in the last `unsent_ns` may have been quick, so it does not compete with zones that ended.
    pub fn end_open_zones(&mut self, exit: i64, unsent_ns: u64) -> FxHashMap<u64, u64> {
        let mut by_thread = FxHashMap::default();
        let mut counted_threads = FxHashSet::default();
        // The depth and the duration of each whose parent is still to come.
        let mut children: Vec<(usize, u64)> = Vec::new();
        self.earlier_unended = 0;
        for open in std::mem::take(&mut self.unended) {
            let Ended { location, extra, start, mut inner_ns, .. } = open.zone;
            let end = exit.max(open.earliest_end);
            let may_be_quick = elapsed(start, end) < unsent_ns;
            let Some((start, end)) = self.window.clip(start, end) else { continue };
            while let Some((_, ns)) = children.pop_if(|(depth, _)| *depth > open.depth) {
                inner_ns = inner_ns.saturating_add(ns);
            }
            let duration = elapsed(start, end);
            children.push((open.depth, duration));
            let position = self.slot_of.get(location);
            let slot = &mut self.slots[position];
            let has_ended_zones = slot.count > self.centres[position].open_count;
            slot.count += 1;
            let is_first = slot.add_time(duration, inner_ns, open.is_recursive);
            if !(may_be_quick && has_ended_zones) {
                let zone = Found { thread: open.thread, location, extra, start, end, is_cut: true };
                self.note(zone, is_first);
            }
            self.tree.add(open.node, 1, duration.saturating_sub(inner_ns));
            let centre = &mut self.centres[position];
            centre.open_count += 1;
            if !open.is_thread_counted && counted_threads.insert((open.thread, position)) {
                centre.threads += 1;
            }
            *by_thread.entry(open.thread).or_default() += 1;
        }
        by_thread
    }

    /// Says that a location's zones are those whose own names found no room.
    pub fn mark_as_rest(&mut self, location: LocationId) {
        let centre = &mut self.centres[self.slot_of.get(location)];
        if !centre.is_rest {
            centre.is_rest = true;
            centre.name.push_str(" (other names)");
        }
    }

    pub fn finish(mut self) -> (Costs, Positions, Notable) {
        self.end_timeline();
        let summed = self.centres.into_iter().zip(self.slots).map(|(centre, slot)| Centre {
            count: slot.count,
            total_ns: slot.total_ns,
            outermost_ns: slot.total_ns.saturating_sub(slot.recursive_ns),
            self_ns: slot.self_ns(),
            durations: slot.durations,
            ..centre
        });
        let mut centres: Vec<_> = summed.enumerate().collect();
        let mut new_position = vec![None; centres.len()];
        centres.retain(|(_, centre)| centre.count > 0);
        centres.sort_by(|(_, a), (_, b)| (b.self_ns, &a.name).cmp(&(a.self_ns, &b.name)));
        for (new, &(old, _)) in centres.iter().enumerate() {
            new_position[old] = Some(new);
        }
        let labels = centres.iter().map(|(_, centre)| centre.name.clone()).collect();
        let costs = Costs {
            tree: self.tree.finish(labels, |old| new_position[old]),
            centres: centres.into_iter().map(|(_, centre)| centre).collect(),
        };
        (costs, Positions::new(self.slot_of, new_position), self.notable)
    }
}
