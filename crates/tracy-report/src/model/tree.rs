//! Zones or functions by the path that led to them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::place::FileLine;
use super::rest::OTHER;

/// Paths merged over all threads. Parents come before their children, and a node's total is its self time
/// and its children's totals.
#[derive(Debug, Default)]
pub struct Tree {
    pub labels: Vec<String>,
    /// For each label, where it is in the user's source.
    pub places: Vec<Option<FileLine>>,
    /// Node 0 is the root, whose label means nothing. Empty if there is nothing in the tree.
    pub nodes: Vec<Node>,
    /// Whether it was too large or too deep to give every zone its whole path.
    pub has_lost_paths: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub label: NodeLabel,
    pub count: u64,
    pub total_ns: u64,
    pub self_ns: u64,
    /// Largest total first.
    pub children: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum NodeLabel {
    /// A position in `Tree::labels`.
    Named(u32),
    /// The smallest paths under its parent, as one.
    #[default]
    Other,
    /// Holds all that is below the deepest level, by name alone.
    Deeper,
    /// A GPU zone whose own times never arrived, though its children's did.
    Untimed,
}

impl Tree {
    pub fn name(&self, node: &Node) -> &str {
        match node.label {
            NodeLabel::Named(position) => &self.labels[position as usize],
            NodeLabel::Other => OTHER,
            NodeLabel::Deeper => "(deeper)",
            NodeLabel::Untimed => "(untimed)",
        }
    }

    pub fn place(&self, node: &Node) -> Option<FileLine> {
        let NodeLabel::Named(position) = node.label else { return None };
        *self.places.get(position as usize)?
    }

    /// The nodes below the root that `is_wanted` accepts, largest first and each after its parent.
    pub fn largest_first(&self, is_wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let mut candidates = BinaryHeap::new();
        let mut parent = 0;
        std::iter::from_fn(move || {
            let children = self.nodes.get(parent)?.children.iter().filter(|&&at| is_wanted(at));
            candidates.extend(children.map(|&at| (self.nodes[at].total_ns, Reverse(at))));
            let (_, Reverse(largest)) = candidates.pop()?;
            parent = largest;
            Some(largest)
        })
    }
}
