use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Node, Tree};

const MAX_NODES: usize = 100_000;
const DEEPEST_NODE: usize = 200;
/// The node of zones that the tree has no room for, and of all inside them.
pub const NO_NODE: u32 = u32::MAX;

/// Builds a [`Tree`] of bounded size.
#[derive(Default)]
pub struct TreeBuilder {
    nodes: Vec<(Node, u32, usize)>,
    by_parent_and_label: FxHashMap<(u32, usize), u32>,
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
            Some(&(_, _, depth)) if depth < DEEPEST_NODE && self.nodes.len() < MAX_NODES => {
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
