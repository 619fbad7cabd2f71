//! Flame graphs, as nested boxes whose widths are shares of their parent. Zooming only changes classes.

use maud::{Markup, html};

use super::names::{brief, html_len, short_function};
use super::report::Report;
use super::scale;
use crate::model::{Node, NodeLabel, Tree, sum};
use crate::units;

/// Only the widest boxes are drawn, up to this number and these bytes.
const MAX_BOXES: usize = 1500;
const MAX_BYTES: usize = 700_000;
/// The markup of a box and of the "other" below it, without the name.
const BOX_BYTES: usize = 420;

struct Graph<'a> {
    id: &'static str,
    tree: &'a Tree,
    /// What follows a node's count.
    count_unit: &'static str,
    is_drawn: Vec<bool>,
    hottest_self_ns: u64,
}

pub fn view(report: &Report) -> Option<Markup> {
    let profile = report.profile;
    let graphs = [
        ("Zones", "z", "×", &profile.zones.tree),
        ("Samples", "s", " samples", &profile.sample_tree),
        ("GPU zones", "g", "×", &profile.gpu.tree),
    ];
    let graphs: Vec<_> = graphs
        .into_iter()
        .filter(|(.., tree)| tree.nodes.first().is_some_and(|root| root.total_ns > 0))
        .collect();
    // A snapshot does not say which zone ran inside which.
    (!graphs.is_empty() && !profile.is_snapshot()).then(|| html! {
        p.muted { "Width is total time over all threads, and stronger colour is more self time. Choose a box to zoom in, or one above it to zoom out." }
        @for (title, id, count_unit, tree) in graphs { h2 { (title) } (Graph::new(id, count_unit, tree).draw()) }
    })
}

impl<'a> Graph<'a> {
    fn new(id: &'static str, count_unit: &'static str, tree: &'a Tree) -> Self {
        let mut is_drawn = vec![false; tree.nodes.len()];
        let mut bytes = 0;
        let mut hottest_self_ns = 0;
        let has_box =
            |at: usize| tree.nodes[at].total_ns > 0 && tree.nodes[at].label != NodeLabel::Other;
        for position in tree.largest_first(has_box).take(MAX_BOXES) {
            let node = &tree.nodes[position];
            bytes += BOX_BYTES + 2 * html_len(tree.name(node));
            if bytes > MAX_BYTES {
                break;
            }
            is_drawn[position] = true;
            hottest_self_ns = hottest_self_ns.max(node.self_ns);
        }
        Self { id, tree, count_unit, is_drawn, hottest_self_ns }
    }

    fn draw(&self) -> Markup {
        html! { div.flame { p.readout.muted role="status" {} (self.node(0, self.tree.nodes[0].total_ns)) } }
    }

    // A tree's depth is bounded, so this recursion is too.
    fn node(&self, position: usize, parent_ns: u64) -> Markup {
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
        let id = format!("flame-{}{position}", self.id);
        let inner = html! { @if !node.children.is_empty() { div.inner {
            @for child in drawn { (self.node(child, node.total_ns)) }
            @if other.total_ns > 0 { (self.draw_box(&format!("{id}o"), &other, node.total_ns, html! {})) }
        } } };
        self.draw_box(&id, node, parent_ns, inner)
    }

    fn draw_box(&self, id: &str, node: &Node, parent_ns: u64, inner: Markup) -> Markup {
        let root = &self.tree.nodes[0];
        let share = units::percent(node.total_ns as f64 / root.total_ns as f64);
        let mut figures = format!("{} ({share})", units::time(node.total_ns));
        let is_root = std::ptr::eq(node, root);
        if node.label != NodeLabel::Other {
            figures += &format!(" · self {}", units::time(node.self_ns));
        }
        if !is_root {
            figures += &format!(" · {}{}", units::count(node.count), self.count_unit);
        }
        let name = if is_root { "All" } else { self.tree.name(node) };
        html! {
            div.box style={ "width:" (format!("{:.3}%", 100.0 * node.total_ns as f64 / parent_ns.max(1) as f64)) } {
                a id=(id) href={ "#" (id) } class={ "h" (scale::level(node.self_ns, self.hottest_self_ns)) } title={ (brief(name)) ": " (figures) } {
                    span { (short_function(name)) " " small { (units::time(node.total_ns)) } }
                }
                (inner)
            }
        }
    }
}
