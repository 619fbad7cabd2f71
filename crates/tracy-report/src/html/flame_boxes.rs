//! The boxes of a flame graph, for the page and for the image.

use super::names::html_len;
use super::scale;
use crate::model::{FileLine, Heat, Node, NodeLabel, Profile, Tree, sum};
use crate::summary::Stacks;
use crate::units;

/// Only the widest boxes are drawn, up to this number and these bytes.
pub const MAX_BOXES: usize = 1500;
const MAX_BYTES: usize = 800_000;
/// The markup of a box and of the "other" below it, without the name.
const BOX_BYTES: usize = 500;

pub struct Graph<'a> {
    pub title: &'static str,
    pub heat: Heat,
    tree: &'a Tree,
    /// What follows a node's count.
    count_unit: &'static str,
    is_drawn: Vec<bool>,
    hottest_self: u64,
}

pub struct FlameBox<'a> {
    /// Unique in its graph.
    pub id: String,
    pub name: &'a str,
    pub place: Option<FileLine>,
    /// Its total, and that with all its other figures.
    pub amount: String,
    pub figures: String,
    pub level: u8,
    pub share_of_parent: f64,
    pub children: Vec<FlameBox<'a>>,
}

impl<'a> Graph<'a> {
    pub fn new(profile: &'a Profile, stacks: Stacks) -> Self {
        let (title, heat, count_unit) = match stacks {
            Stacks::Auto if profile.has_stacks(Stacks::Samples) => {
                return Self::new(profile, Stacks::Samples);
            }
            Stacks::Auto | Stacks::Zones => ("Zones", Heat::Zones, "×"),
            Stacks::Samples => ("Samples", Heat::Samples, " samples"),
            Stacks::Gpu => ("GPU zones", Heat::Gpu, "×"),
            Stacks::Memory => ("Allocated bytes", Heat::Bytes, " blocks"),
        };
        let tree = profile.stacks(stacks);
        let mut is_drawn = vec![false; tree.nodes.len()];
        let mut bytes = 0;
        let mut hottest_self = 0;
        let has_box =
            |at: usize| tree.nodes[at].total_ns > 0 && tree.nodes[at].label != NodeLabel::Other;
        for position in tree.largest_first(has_box).take(MAX_BOXES) {
            let node = &tree.nodes[position];
            bytes += BOX_BYTES + 2 * html_len(tree.name(node));
            if bytes > MAX_BYTES {
                break;
            }
            is_drawn[position] = true;
            hottest_self = hottest_self.max(node.self_ns);
        }
        Self { title, heat, tree, count_unit, is_drawn, hottest_self }
    }

    /// `None` if it is empty.
    pub fn root(&self) -> Option<FlameBox<'a>> {
        let root = self.tree.nodes.first().filter(|root| root.total_ns > 0)?;
        Some(self.with_children(0, root.total_ns))
    }

    // A tree's depth is bounded, so this recursion is too.
    fn with_children(&self, position: usize, parent_total: u64) -> FlameBox<'a> {
        let node = &self.tree.nodes[position];
        let (drawn, hidden): (Vec<usize>, _) =
            node.children.iter().partition(|&&child| self.is_drawn[child]);
        let hidden = || hidden.iter().map(|&child| &self.tree.nodes[child]);
        let other = Node {
            label: NodeLabel::Other,
            count: sum(hidden().map(|child| child.count)),
            total_ns: sum(hidden().map(|child| child.total_ns)),
            ..Node::default()
        };
        let mut children: Vec<_> =
            drawn.into_iter().map(|child| self.with_children(child, node.total_ns)).collect();
        if other.total_ns > 0 {
            children.push(self.alone(format!("{position}o"), &other, node.total_ns));
        }
        FlameBox { children, ..self.alone(position.to_string(), node, parent_total) }
    }

    fn alone(&self, id: String, node: &Node, parent_total: u64) -> FlameBox<'a> {
        let show = if self.heat == Heat::Bytes { units::bytes } else { units::time };
        let root = &self.tree.nodes[0];
        let is_root = std::ptr::eq(node, root);
        let amount = show(node.total_ns);
        let mut figures =
            format!("{amount} ({})", units::percent(node.total_ns as f64 / root.total_ns as f64));
        if node.label != NodeLabel::Other {
            figures += &format!(" · self {}", show(node.self_ns));
        }
        if !is_root {
            figures += &format!(" · {}{}", units::count(node.count), self.count_unit);
        }
        FlameBox {
            id,
            name: if is_root { "All" } else { self.tree.name(node) },
            place: self.tree.place(node),
            amount,
            figures,
            level: scale::level(node.self_ns, self.hottest_self),
            share_of_parent: node.total_ns as f64 / parent_total.max(1) as f64,
            children: Vec::new(),
        }
    }
}
