//! Merges paths of zones or of functions into a tree.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Node, Tree};

const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 200;
/// The node of zones that the tree has no room for, and of all inside them.
pub const NO_NODE: u32 = u32::MAX;

/// Builds a [`Tree`] of bounded size.
#[derive(Default)]
pub struct TreeBuilder {
    entries: Vec<Entry>,
    by_parent_and_label: FxHashMap<(u32, usize), u32>,
}

#[derive(Default)]
struct Entry {
    node: Node,
    parent: u32,
    depth: usize,
}

impl TreeBuilder {
    /// The node for `label` under `parent`. The root is node 0.
    pub fn child(&mut self, parent: u32, label: usize) -> u32 {
        if self.entries.is_empty() {
            self.entries.push(Entry::default());
        }
        if let Some(&node) = self.by_parent_and_label.get(&(parent, label)) {
            return node;
        }
        let Some(&Entry { depth, .. }) = self.entries.get(parent as usize) else { return NO_NODE };
        if depth >= MAX_DEPTH || self.entries.len() >= MAX_NODES {
            return NO_NODE;
        }
        let position = self.entries.len() as u32;
        let node = Node { label, ..Node::default() };
        self.entries.push(Entry { node, parent, depth: depth + 1 });
        self.by_parent_and_label.insert((parent, label), position);
        position
    }

    pub fn add(&mut self, node: u32, count: u64, total_ns: u64) {
        if let Some(Entry { node, .. }) = self.entries.get_mut(node as usize) {
            node.count = node.count.saturating_add(count);
            node.total_ns = node.total_ns.saturating_add(total_ns);
        }
    }

    /// `new_label` gives the position in `labels` for each label that [`Self::child`] was given.
    pub fn finish(self, labels: Vec<String>, new_label: impl Fn(usize) -> Option<usize>) -> Tree {
        let mut nodes = self.used_nodes(new_label);
        if nodes.len() == 1 {
            nodes.clear();
        }
        for position in 0..nodes.len() {
            let mut children = std::mem::take(&mut nodes[position].children);
            children.sort_by_key(|&child| Reverse(nodes[child].total_ns));
            let inner_ns =
                children.iter().fold(0u64, |sum, &child| sum.saturating_add(nodes[child].total_ns));
            let node = &mut nodes[position];
            if position == 0 {
                node.total_ns = inner_ns;
            }
            node.self_ns = node.total_ns.saturating_sub(inner_ns);
            node.children = children;
        }
        Tree { labels, nodes }
    }

    /// Links the nodes, and drops those that nothing was added to, with all below them.
    fn used_nodes(self, new_label: impl Fn(usize) -> Option<usize>) -> Vec<Node> {
        let mut nodes = vec![Node::default()];
        let mut new_positions: Vec<Option<usize>> = vec![Some(0)];
        for Entry { node, parent, .. } in self.entries.into_iter().skip(1) {
            if node.count > 0
                && let Some(parent) = new_positions[parent as usize]
                && let Some(label) = new_label(node.label)
            {
                let position = nodes.len();
                nodes[parent].children.push(position);
                nodes.push(Node { label, ..node });
                new_positions.push(Some(position));
            } else {
                new_positions.push(None);
            }
        }
        nodes
    }
}
