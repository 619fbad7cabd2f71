//! Flame graphs, as nested boxes whose widths are shares of their parent. Zooming only changes classes.

use maud::{Markup, html};

use super::report::Report;
use super::scale;
use super::widgets::short_function;
use crate::model::Tree;
use crate::{Escaped, units};

/// Only the widest this many boxes are drawn.
const MAX_BOXES: usize = 1500;

struct Graph<'a> {
    id: &'static str,
    tree: &'a Tree,
    /// What follows a node's count.
    count_unit: &'static str,
    narrowest_ns: u64,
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
        let mut widths: Vec<u64> = tree.nodes.iter().map(|node| node.total_ns).collect();
        widths.sort_unstable_by(|one, other| other.cmp(one));
        let narrowest_ns =
            widths.get(MAX_BOXES).map_or(1, |&first_left_out| first_left_out.saturating_add(1));
        let hottest_self_ns = tree.nodes.iter().map(|node| node.self_ns).max().unwrap_or(0);
        Self { id, tree, count_unit, narrowest_ns, hottest_self_ns }
    }

    fn draw(&self) -> Markup {
        html! { div.flame { p.readout.muted role="status" {} (self.node(0, self.tree.nodes[0].total_ns)) } }
    }

    // A tree's depth is bounded, so this recursion is too.
    fn node(&self, position: usize, parent_ns: u64) -> Markup {
        let node = &self.tree.nodes[position];
        let name = if position == 0 { "All" } else { &self.tree.labels[node.label] };
        let share = units::percent(node.total_ns as f64 / self.tree.nodes[0].total_ns as f64);
        let mut figures = format!("{} ({share})", units::time(node.total_ns));
        if position > 0 {
            let unit = self.count_unit;
            figures += &format!(
                " · self {} · {}{unit}",
                units::time(node.self_ns),
                units::count(node.count)
            );
        }
        let id = format!("flame-{}{position}", self.id);
        let drawn = node
            .children
            .iter()
            .filter(|&&child| self.tree.nodes[child].total_ns >= self.narrowest_ns);
        html! {
            div.box style={ "width:" (format!("{:.3}%", (100.0 * node.total_ns as f64 / parent_ns.max(1) as f64).min(100.0))) } {
                a id=(id) href={ "#" (id) } class={ "h" (scale::level(node.self_ns, self.hottest_self_ns)) } title={ (Escaped(name)) ": " (figures) } {
                    span { (Escaped(&short_function(name))) " " small { (units::time(node.total_ns)) } }
                }
                @if !node.children.is_empty() { div.inner { @for &child in drawn { (self.node(child, node.total_ns)) } } }
            }
        }
    }
}
