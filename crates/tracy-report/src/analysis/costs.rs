//! Sums zones by cost centre and by path.
//!
//! Nearly all of a large trace comes through here, so the usual zone costs one table lookup and a few
//! additions, with no hashing and no allocation. Whatever is rare (a time range, a zone that never ended, a
//! new parent) is in a `#[cold]` function.

use rustc_hash::FxHashMap;
use tracy_trace::records::Locations;
use tracy_trace::{LocationId, Names, ZoneWalker};

use super::tree::{NO_NODE, TreeBuilder};
use super::window::{Selection, Window, elapsed};
use crate::demangle::demangle;
use crate::histogram::Histogram;
use crate::model::{Centre, Costs};

/// The parent of a slot that this timeline has not used yet.
const NO_PARENT: u32 = u32::MAX - 1;

#[derive(Default)]
pub struct Accumulator {
    slot_of: SlotTable,
    slots: Vec<Slot>,
    centres: Vec<Centre>,
    tree: TreeBuilder,
    walker: ZoneWalker<Outer>,
    /// The slots that this timeline has used.
    used_slots: Vec<usize>,
    /// The node that new zones go under.
    parent: u32,
    /// The time in the finished children of the innermost open zone.
    inner_ns: u64,
    last_end: i64,
    window: Window,
    /// Whether times need no clipping, which saves the hot path the work.
    is_unclipped: bool,
    is_included: bool,
    /// What a zone that never ended is counted up to. Without it, such a zone is left out.
    last_time: Option<i64>,
}

/// Positions of slots, by the bits of a location's id. Its full size spares the hot path a bounds check.
struct SlotTable(Box<[u16; 1 << 16]>);

impl Default for SlotTable {
    fn default() -> Self {
        Self(Box::new([0; _]))
    }
}

impl SlotTable {
    #[inline(always)]
    fn get(&self, location: LocationId) -> usize {
        self.0[usize::from(location.0 as u16)].into()
    }

    fn set(&mut self, location: LocationId, position: u16) {
        self.0[usize::from(location.0 as u16)] = position;
    }
}

/// The running sums of one centre.
///
/// A centre nearly always recurs under the same parent, so its slot remembers its node there and adds to
/// that node only when the parent changes. The alignment makes indexing a shift.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    parent: u32,
    node: u32,
    /// How many of its zones are open. Time inside a second one is recursion.
    depth: u32,
    count: u64,
    total_ns: u64,
    inner_ns: u64,
    recursive_ns: u64,
    durations: Histogram,
    /// The parts of `count` and `total_ns` that the tree already has.
    flushed_count: u64,
    flushed_ns: u64,
    count_before_timeline: u64,
}

/// What the accumulator's fields held before a zone started. They are restored at its end.
struct Outer {
    parent: u32,
    inner_ns: u64,
}

/// Every location id that the file declares.
pub fn location_ids(all: &Locations) -> impl Iterator<Item = LocationId> + use<> {
    let fixed = all.keys.len().min(1 << 15) as i32;
    let dynamic = all.dynamic.len().min(1 << 15) as i32;
    (-dynamic..fixed).map(|id| LocationId(id as i16))
}

/// `request{id=7}` is `request`. Bevy's spans are all called `system` or `schedule`, and told apart by
/// their fields, so those stay.
fn without_span_fields<'a>(name: &'a str, file: &str) -> &'a str {
    match name.split_once('{') {
        Some((_, fields)) if fields.starts_with("name=") && file.contains("bevy") => name,
        Some((span, fields))
            if !span.is_empty()
                && !span.ends_with("::")
                && fields.ends_with('}')
                && fields.contains('=') =>
        {
            span
        }
        _ => name,
    }
}

impl Accumulator {
    pub fn new(
        names: &Names,
        locations: impl Iterator<Item = LocationId>,
        window: Window,
        last_time: Option<i64>,
    ) -> Self {
        // Slot 0 takes the locations that the file fails to declare.
        let mut centres =
            vec![Centre { name: "???".into(), file: "???".into(), ..Centre::default() }];
        let mut slot_of = SlotTable::default();
        let mut by_place = FxHashMap::default();
        for id in locations.take(usize::from(u16::MAX)) {
            let place = names.place(id);
            let name = demangle(without_span_fields(&place.name, &place.file)).into_owned();
            let key = (name.clone(), place.file.clone(), place.line);
            let position = *by_place.entry(key).or_insert_with(|| {
                centres.push(Centre {
                    name,
                    function: demangle(&place.function).into(),
                    file: place.file.into(),
                    line: place.line,
                    ..Centre::default()
                });
                (centres.len() - 1) as u16
            });
            slot_of.set(id, position);
        }
        let slots = centres
            .iter()
            .map(|_| Slot { parent: NO_PARENT, node: NO_NODE, ..Slot::default() })
            .collect();
        Self { slot_of, slots, centres, window, last_time, ..Self::default() }
    }

    pub fn begin_timeline(&mut self, selection: Selection) {
        self.end_timeline();
        self.is_included = selection == Selection::Included;
        self.window.latest = self.latest();
        self.is_unclipped = self.is_included && self.window.from <= 0 && self.window.to == i64::MAX;
    }

    pub fn latest(&self) -> i64 {
        self.window.latest.max(self.last_end)
    }

    #[inline(always)]
    pub fn leaf(&mut self, location: LocationId, start: i64, end: i64) {
        self.add(self.slot_of.get(location), start, end, 0);
    }

    #[inline(always)]
    pub fn start(&mut self, location: LocationId, start: i64) {
        self.walker.start(location, start, Outer { parent: self.parent, inner_ns: self.inner_ns });
        let slot = self.slot_under_parent(self.slot_of.get(location));
        slot.depth += 1;
        self.parent = slot.node;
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
        self.add(position, zone.start, zone.end, inner_ns);
    }

    #[inline(always)]
    fn add(&mut self, position: usize, start: i64, end: i64, inner_ns: u64) {
        // One test for both signs.
        let is_whole = self.is_unclipped && (start | end) >= 0;
        let counted = if is_whole { Some((start, end)) } else { self.clip(position, start, end) };
        let Some((start, end)) = counted else { return };
        let duration = elapsed(start, end);
        self.inner_ns = self.inner_ns.wrapping_add(duration);
        // Zones end in order, so the last of a timeline is its latest.
        self.last_end = end;
        let slot = self.slot_under_parent(position);
        slot.count += 1;
        slot.total_ns = slot.total_ns.wrapping_add(duration);
        if inner_ns != 0 {
            slot.inner_ns = slot.inner_ns.wrapping_add(inner_ns.min(duration));
        }
        if slot.depth != 0 {
            slot.recursive_ns = slot.recursive_ns.wrapping_add(duration);
        }
        slot.durations.add(duration);
    }

    /// The part of a zone that counts.
    #[cold]
    fn clip(&mut self, position: usize, start: i64, end: i64) -> Option<(i64, i64)> {
        let is_open = end < 0;
        let end = if is_open { self.last_time? } else { end };
        if !self.is_included || start < 0 || start > self.window.to || end < self.window.from {
            return None;
        }
        self.centres[position].open_count += u64::from(is_open);
        Some((start.max(self.window.from), end.min(self.window.to)))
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
    fn move_slot(&mut self, position: usize) -> &mut Slot {
        self.flush_slot(position);
        let slot = &mut self.slots[position];
        if slot.parent == NO_PARENT {
            self.used_slots.push(position);
        }
        slot.parent = self.parent;
        slot.node = self.tree.child(self.parent, position);
        slot
    }

    /// Adds to a slot's node what the slot gained since the last flush.
    fn flush_slot(&mut self, position: usize) {
        let slot = &mut self.slots[position];
        let count = slot.count - slot.flushed_count;
        if count > 0 {
            self.tree.add(slot.node, count, slot.total_ns.wrapping_sub(slot.flushed_ns));
        }
        slot.flushed_count = slot.count;
        slot.flushed_ns = slot.total_ns;
    }

    fn end_timeline(&mut self) {
        while let Some(position) = self.used_slots.pop() {
            self.flush_slot(position);
            let slot = &mut self.slots[position];
            self.centres[position].threads += u64::from(slot.count > slot.count_before_timeline);
            slot.parent = NO_PARENT;
            slot.count_before_timeline = slot.count;
        }
        self.parent = 0;
    }

    pub fn finish(mut self) -> Costs {
        self.end_timeline();
        let summed = self.centres.into_iter().zip(self.slots).map(|(centre, slot)| Centre {
            count: slot.count,
            total_ns: slot.total_ns,
            outermost_ns: slot.total_ns.saturating_sub(slot.recursive_ns),
            self_ns: slot.total_ns.saturating_sub(slot.inner_ns),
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
        Costs {
            tree: self.tree.finish(labels, |old| new_position[old]),
            centres: centres.into_iter().map(|(_, centre)| centre).collect(),
        }
    }
}

#[test]
fn span_fields_are_no_part_of_a_name() {
    assert_eq!(without_span_fields("request{id=7 user={a}}", "main.rs"), "request");
    for (kept, file) in [
        ("main::{{closure}}", "main.rs"),
        ("{x=1}", "main.rs"),
        ("system{name=\"a::b\"}", "bevy_ecs-0.15.0/src/a.rs"),
    ] {
        assert_eq!(without_span_fields(kept, file), kept);
    }
}
