//! Merges paths of zones or of functions into a tree of bounded size.
//!
//! When the tree is full, its smaller half is summed into an "other" under each parent. A path that comes back
//! starts afresh, so it is ranked as if it had had the most that any dropped path had (the Space-Saving rule).
//! That way a path of many short calls is kept too, however late it begins.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Node, NodeLabel, Tree};

const MAX_NODES: usize = 100_000;
/// What lies deeper is listed by name alone, under one node.
const MAX_DEPTH: usize = 200;
pub const ROOT: u32 = 0;

/// Builds a [`Tree`]. A node's number stays good until [`Self::shrink`].
pub struct TreeBuilder {
    entries: Vec<Entry>,
    by_parent_and_label: FxHashMap<(u32, NodeLabel), u32>,
    /// Entries that were dropped, to be used again.
    free: Vec<u32>,
    /// The size at which it is full.
    limit: usize,
    /// No dropped path had more time than this.
    largest_dropped_ns: u64,
    has_lost_paths: bool,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    label: NodeLabel,
    parent: u32,
    depth: u16,
    is_pinned: bool,
    own: Sums,
    /// Of its dropped children.
    other: Sums,
    /// What its path can have had before this entry began.
    credit_ns: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Sums {
    count: u64,
    ns: u64,
}

impl Sums {
    fn add(&mut self, count: u64, ns: u64) {
        self.count = self.count.saturating_add(count);
        self.ns = self.ns.saturating_add(ns);
    }
}

/// Where a zone or a function goes in the tree.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub node: u32,
    /// The parent of what runs inside it. That is `node`, except below the deepest level.
    pub inner_parent: u32,
}

impl Step {
    pub fn to(node: u32) -> Self {
        Self { node, inner_parent: node }
    }
}

impl Default for TreeBuilder {
    fn default() -> Self {
        Self {
            entries: vec![Entry::default()],
            by_parent_and_label: FxHashMap::default(),
            free: Vec::new(),
            limit: MAX_NODES,
            largest_dropped_ns: 0,
            has_lost_paths: false,
        }
    }
}

impl TreeBuilder {
    /// The step from `parent` to `label`.
    pub fn step(&mut self, parent: u32, label: usize) -> Step {
        let label = NodeLabel::Named(label as u32);
        let depth = usize::from(self.entries[parent as usize].depth);
        if depth < MAX_DEPTH {
            return Step::to(self.child(parent, label));
        }
        self.has_lost_paths = true;
        let deeper =
            if depth == MAX_DEPTH { self.child(parent, NodeLabel::Deeper) } else { parent };
        Step { node: self.child(deeper, label), inner_parent: deeper }
    }

    fn child(&mut self, parent: u32, label: NodeLabel) -> u32 {
        *self.by_parent_and_label.entry((parent, label)).or_insert_with(|| {
            let depth = self.entries[parent as usize].depth + 1;
            let credit_ns = self.largest_dropped_ns;
            let entry = Entry { label, parent, depth, credit_ns, ..Entry::default() };
            let node = self.free.pop().unwrap_or_else(|| {
                self.entries.push(entry);
                self.entries.len() as u32 - 1
            });
            self.entries[node as usize] = entry;
            node
        })
    }

    pub fn add(&mut self, node: u32, count: u64, self_ns: u64) {
        self.entries[node as usize].own.add(count, self_ns);
    }

    /// Adds samples of one call stack, whose labels are outermost first.
    pub fn add_samples(&mut self, mut path: Vec<usize>, samples: u64, ns: u64) {
        if self.is_full() {
            self.shrink(ROOT);
        }
        if path.len() > MAX_DEPTH {
            // Down there, only the function that was running has a place.
            path.drain(MAX_DEPTH..path.len() - 1);
        }
        let mut step = Step::to(ROOT);
        for label in path {
            step = self.step(step.inner_parent, label);
            self.add(step.node, samples, 0);
        }
        self.add(step.node, 0, ns);
    }

    /// Adds all of a finished tree. `labels` has the label here of each of its own.
    pub fn add_tree(&mut self, tree: &Tree, labels: &[usize]) {
        if self.is_full() {
            self.shrink(ROOT);
        }
        self.has_lost_paths |= tree.has_lost_paths;
        let mut parents = vec![ROOT; tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate().skip(1) {
            let parent = parents[at];
            let step = match node.label {
                NodeLabel::Named(label) => self.step(parent, labels[label as usize]),
                NodeLabel::Untimed => self.step(parent, u32::MAX as usize),
                // The steps to its children make it again.
                NodeLabel::Deeper => Step::to(parent),
                NodeLabel::Other => {
                    self.entries[parent as usize].other.add(node.count, node.self_ns);
                    continue;
                }
            };
            if node.label != NodeLabel::Deeper {
                self.add(step.node, node.count, node.self_ns);
            }
            node.children.iter().for_each(|&child| parents[child] = step.inner_parent);
        }
    }

    /// Keeps a node's number good until the end.
    pub fn pin(&mut self, node: u32) {
        self.entries[node as usize].is_pinned = true;
    }

    /// Whether it is time to [`Self::shrink`].
    pub fn is_full(&self) -> bool {
        self.by_parent_and_label.len() >= self.limit
    }

    /// Drops the smaller half. `current`, the pinned nodes and their ancestors stay.
    pub fn shrink(&mut self, current: u32) {
        let nodes = self.deepest_first();
        let totals = self.totals(&nodes);
        let ranks = self.ranks(&nodes, &totals, current);
        // A parent outranks its children, so no kept node loses its parent.
        let key = |&node: &u32| {
            (ranks[node as usize], Reverse(self.entries[node as usize].depth), Reverse(node))
        };
        let mut keys: Vec<_> = nodes.iter().map(key).collect();
        let dropped = keys.len().saturating_sub(MAX_NODES / 2);
        keys.select_nth_unstable(dropped);
        keys[..dropped].sort_unstable_by_key(|&(_, depth, _)| depth);
        for &(rank, _, Reverse(node)) in &keys[..dropped] {
            if rank != u64::MAX {
                self.largest_dropped_ns = self.largest_dropped_ns.max(rank);
                self.drop_node(node, totals[node as usize]);
            }
        }
        self.limit = MAX_NODES.max(self.by_parent_and_label.len() + MAX_NODES / 2);
    }

    fn drop_node(&mut self, node: u32, total: Sums) {
        let Entry { parent, label, own, .. } = self.entries[node as usize];
        self.has_lost_paths |= total != Sums::default();
        self.entries[parent as usize].other.add(own.count, total.ns);
        self.by_parent_and_label.remove(&(parent, label));
        self.free.push(node);
    }

    /// Every node but the root.
    fn deepest_first(&self) -> Vec<u32> {
        let mut nodes: Vec<u32> = self.by_parent_and_label.values().copied().collect();
        nodes.sort_unstable_by_key(|&node| Reverse((self.entries[node as usize].depth, node)));
        nodes
    }

    /// For each entry, its sums with all that is below it.
    fn totals(&self, deepest_first: &[u32]) -> Vec<Sums> {
        let mut totals = vec![Sums::default(); self.entries.len()];
        for &node in deepest_first {
            let Entry { parent, own, other, .. } = self.entries[node as usize];
            let total = &mut totals[node as usize];
            total.add(own.count, own.ns);
            total.add(other.count, other.ns);
            let Sums { count, ns } = *total;
            totals[parent as usize].add(count, ns);
        }
        totals
    }

    /// For each entry, the most time that its path or one below it can have had. `u64::MAX` must stay.
    fn ranks(&self, deepest_first: &[u32], totals: &[Sums], current: u32) -> Vec<u64> {
        let mut ranks = vec![0; self.entries.len()];
        for &node in deepest_first {
            let entry = &self.entries[node as usize];
            let total = totals[node as usize];
            let own_rank = if entry.is_pinned || node == current {
                u64::MAX
            } else if total == Sums::default() {
                // It lies outside the chosen threads or time.
                0
            } else {
                total.ns.saturating_add(entry.credit_ns).min(u64::MAX - 1)
            };
            let rank = own_rank.max(ranks[node as usize]);
            ranks[node as usize] = rank;
            ranks[entry.parent as usize] = rank.max(ranks[entry.parent as usize]);
        }
        ranks
    }

    /// `new_label` gives the position in `labels` for each label that [`Self::step`] was given.
    pub fn finish(self, labels: Vec<String>, new_label: impl Fn(usize) -> Option<usize>) -> Tree {
        let used = self.deepest_first();
        let totals = self.totals(&used);
        let mut nodes = vec![Node::default()];
        let mut positions = vec![0; self.entries.len()];
        add_other(&mut nodes, 0, self.entries[0].other);
        for &node in used.iter().rev().filter(|&&node| totals[node as usize] != Sums::default()) {
            let entry = &self.entries[node as usize];
            let label = match entry.label {
                NodeLabel::Named(old) => new_label(old as usize)
                    .map_or(NodeLabel::Untimed, |new| NodeLabel::Named(new as u32)),
                label => label,
            };
            let total = totals[node as usize];
            let child = Node {
                label,
                count: if label == NodeLabel::Deeper { total.count } else { entry.own.count },
                total_ns: total.ns,
                self_ns: entry.own.ns,
                children: Vec::new(),
            };
            let position = add_child(&mut nodes, positions[entry.parent as usize], child);
            positions[node as usize] = position;
            add_other(&mut nodes, position, entry.other);
        }
        nodes[0].total_ns = totals[0].ns.saturating_add(self.entries[0].other.ns);
        for position in 0..nodes.len() {
            let mut children = std::mem::take(&mut nodes[position].children);
            children.sort_by_key(|&child| Reverse(nodes[child].total_ns));
            nodes[position].children = children;
        }
        if nodes.len() == 1 {
            nodes.clear();
        }
        Tree { labels, places: Vec::new(), nodes, has_lost_paths: self.has_lost_paths }
    }
}

fn add_child(nodes: &mut Vec<Node>, parent: usize, child: Node) -> usize {
    let position = nodes.len();
    nodes[parent].children.push(position);
    nodes.push(child);
    position
}

fn add_other(nodes: &mut Vec<Node>, parent: usize, other: Sums) {
    if other != Sums::default() {
        let Sums { count, ns } = other;
        let label = NodeLabel::Other;
        add_child(
            nodes,
            parent,
            Node { label, count, total_ns: ns, self_ns: ns, children: vec![] },
        );
    }
}
