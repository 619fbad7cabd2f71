//! Sums zones by cost centre and by path. Nearly all of a large trace comes through here.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tracy_trace::records::Locations;
use tracy_trace::{LocationId, Names};

use super::{Window, elapsed};
use crate::demangle::demangle;
use crate::histogram::Histogram;
use crate::model::{Centre, Costs, Node, Tree};

const MOST_NODES: usize = 100_000;
const DEEPEST_NODE: usize = 200;
/// The node of zones that the tree has no room for, and of all inside them.
const NO_NODE: u32 = u32::MAX;

#[derive(Default)]
pub struct Accumulator {
    slot_of: SlotTable,
    slots: Vec<Slot>,
    centres: Vec<Centre>,
    tree: TreeBuilder,
    open: Vec<Open>,
    /// The timeline's number, and below it the node that new zones go under.
    context: u64,
    /// The time in the finished children of the innermost open zone.
    inner_ns: u64,
    last_end: i64,
    window: Window,
    /// Whether times need no clipping, which saves the hot path the work.
    takes_all: bool,
    is_chosen: bool,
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
}

/// The running sums of one centre.
///
/// A centre nearly always recurs under the same parent, so its slot remembers its node there and adds to
/// that node only when the parent changes.
#[derive(Default)]
struct Slot {
    context: u64,
    node: u32,
    depth: u32,
    count: u64,
    total_ns: u64,
    inner_ns: u64,
    recursive_ns: u64,
    durations: Histogram,
    /// The count and the total when it took `node`.
    mark: (u64, u64),
    counted_timeline: u64,
}

struct Open {
    slot: usize,
    start: i64,
    outer_context: u64,
    outer_inner_ns: u64,
}

/// Builds a [`Tree`] of bounded size.
#[derive(Default)]
pub struct TreeBuilder {
    nodes: Vec<(Node, u32, usize)>,
    by_parent_and_label: FxHashMap<(u32, usize), u32>,
}

pub fn location_ids(all: &Locations) -> impl Iterator<Item = LocationId> + use<> {
    let (fixed, dynamic) =
        (all.keys.len().min(1 << 15) as i32, all.dynamic.len().min(1 << 15) as i32);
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
        let (mut slot_of, mut known) = (SlotTable::default(), FxHashMap::default());
        for id in locations.take(usize::from(u16::MAX)) {
            let place = names.place(id);
            let name = demangle(without_span_fields(&place.name, &place.file)).into_owned();
            slot_of.0[usize::from(id.0 as u16)] =
                *known.entry((name.clone(), place.file.clone(), place.line)).or_insert_with(|| {
                    let function = demangle(&place.function).into();
                    centres.push(Centre {
                        name,
                        function,
                        file: place.file.into(),
                        line: place.line,
                        ..Centre::default()
                    });
                    (centres.len() - 1) as u16
                });
        }
        let slots = centres.iter().map(|_| Slot { node: NO_NODE, ..Slot::default() }).collect();
        Self { slot_of, slots, centres, window, last_time, ..Self::default() }
    }

    pub fn begin_timeline(&mut self, is_chosen: bool) {
        self.context = ((self.context >> 32) + 1) << 32;
        (self.is_chosen, self.window.latest) = (is_chosen, self.latest());
        self.takes_all = is_chosen && self.window.from <= 0 && self.window.to == i64::MAX;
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
        let position = self.slot_of.get(location);
        self.open.push(Open {
            slot: position,
            start,
            outer_context: self.context,
            outer_inner_ns: self.inner_ns,
        });
        let slot = self.slot_here(position);
        slot.depth += 1;
        let node = u64::from(slot.node);
        (self.context, self.inner_ns) = (self.context >> 32 << 32 | node, 0);
    }

    #[inline(always)]
    pub fn end(&mut self, end: i64) {
        let Some(zone) = self.open.pop() else { return };
        let inner_ns = self.inner_ns;
        (self.context, self.inner_ns) = (zone.outer_context, zone.outer_inner_ns);
        self.slots[zone.slot].depth -= 1;
        self.add(zone.slot, zone.start, end, inner_ns);
    }

    #[inline(always)]
    fn add(&mut self, position: usize, mut start: i64, mut end: i64, inner_ns: u64) {
        if !self.takes_all || (start | end) < 0 {
            let Some(clipped) = self.clip(position, start, end) else { return };
            (start, end) = clipped;
        }
        let duration = elapsed(start, end);
        self.inner_ns = self.inner_ns.wrapping_add(duration);
        // Zones end in order, so the last of a timeline is its latest.
        self.last_end = end;
        let slot = self.slot_here(position);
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
        if !self.is_chosen || start < 0 || start > self.window.to || end < self.window.from {
            return None;
        }
        self.centres[position].open_count += u64::from(is_open);
        Some((start.max(self.window.from), end.min(self.window.to)))
    }

    #[inline(always)]
    fn slot_here(&mut self, position: usize) -> &mut Slot {
        if self.slots[position].context != self.context {
            self.move_slot(position);
        }
        &mut self.slots[position]
    }

    #[cold]
    fn move_slot(&mut self, position: usize) {
        self.settle_slot(position);
        let slot = &mut self.slots[position];
        (slot.context, slot.node) = (self.context, self.tree.child(self.context as u32, position));
    }

    /// Credits a slot's node, and its timeline, with what was added since it took that node.
    fn settle_slot(&mut self, position: usize) {
        let slot = &mut self.slots[position];
        let (count, total_ns) = std::mem::replace(&mut slot.mark, (slot.count, slot.total_ns));
        if slot.count > count {
            self.tree.add(slot.node, slot.count - count, slot.total_ns.wrapping_sub(total_ns));
            let timeline = slot.context >> 32;
            self.centres[position].threads +=
                u64::from(std::mem::replace(&mut slot.counted_timeline, timeline) != timeline);
        }
    }

    pub fn finish(mut self) -> Costs {
        (0..self.slots.len()).for_each(|position| self.settle_slot(position));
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
        centres.iter().enumerate().for_each(|(new, &(old, _))| new_position[old] = Some(new));
        let labels = centres.iter().map(|(_, centre)| centre.name.clone()).collect();
        Costs {
            tree: self.tree.finish(labels, |old| new_position[old]),
            centres: centres.into_iter().map(|(_, centre)| centre).collect(),
        }
    }
}

impl TreeBuilder {
    /// The node for `label` under `parent`. The root is node 0.
    pub fn child(&mut self, parent: u32, label: usize) -> u32 {
        if self.nodes.is_empty() {
            self.nodes.push((Node::default(), 0, 0));
        }
        if let Some(&node) = self.by_parent_and_label.get(&(parent, label)) {
            return node;
        }
        match self.nodes.get(parent as usize) {
            Some(&(_, _, depth)) if depth < DEEPEST_NODE && self.nodes.len() < MOST_NODES => {
                let node = self.nodes.len() as u32;
                self.nodes.push((Node { label, ..Node::default() }, parent, depth + 1));
                self.by_parent_and_label.insert((parent, label), node);
                node
            }
            _ => NO_NODE,
        }
    }

    pub fn add(&mut self, node: u32, count: u64, total_ns: u64) {
        if let Some((node, ..)) = self.nodes.get_mut(node as usize) {
            node.count = node.count.saturating_add(count);
            node.total_ns = node.total_ns.saturating_add(total_ns);
        }
    }

    /// Drops the nodes that nothing was added to, with all below them.
    pub fn finish(self, labels: Vec<String>, new_label: impl Fn(usize) -> Option<usize>) -> Tree {
        let (mut nodes, mut kept) = (vec![Node::default()], vec![Some(0)]);
        for (node, parent, _) in self.nodes.into_iter().skip(1) {
            let place = kept[parent as usize].zip(new_label(node.label)).filter(|_| node.count > 0);
            kept.push(place.map(|(parent, label)| {
                let position = nodes.len();
                nodes[parent].children.push(position);
                nodes.push(Node { label, ..node });
                position
            }));
        }
        for position in 0..nodes.len() {
            let mut children = std::mem::take(&mut nodes[position].children);
            children.sort_by_key(|&child| Reverse(nodes[child].total_ns));
            let inner_ns =
                children.iter().fold(0u64, |sum, &child| sum.saturating_add(nodes[child].total_ns));
            let node = &mut nodes[position];
            node.total_ns = if position == 0 { inner_ns } else { node.total_ns };
            (node.self_ns, node.children) = (node.total_ns.saturating_sub(inner_ns), children);
        }
        nodes.truncate(if nodes.len() == 1 { 0 } else { usize::MAX });
        Tree { labels, nodes }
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
