//! Zones or functions under those that they ran in.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;

use super::printer::Printer;
use crate::model::{Node, Tree};
use crate::terminal::{Column, Ellipsis};
use crate::units;

const MAX_INDENT_DEPTH: usize = 12;

struct Row<'a> {
    node: &'a Node,
    /// With the lines that lead to it.
    label: String,
}

pub fn write(printer: &mut Printer, title: &str, tree: &Tree) -> io::Result<()> {
    let is_match = matching_nodes(printer, tree);
    let match_count = is_match.iter().filter(|&&is_match| is_match).count();
    if match_count == 0 {
        return printer.no_match(title);
    }
    let rows = draw(tree, &largest_nodes(tree, &is_match, printer.options.top));
    let nodes = || rows.iter().map(|row| row.node);
    let mut columns =
        vec![Column::numbers("total", nodes().map(|node| units::time(node.total_ns)))];
    columns.extend(printer.share_columns(nodes().map(|node| node.total_ns).collect()));
    columns.extend([
        Column::numbers("self", nodes().map(|node| units::time(node.self_ns))).drop_priority(3),
        Column::numbers("count", nodes().map(|node| units::count(node.count))).drop_priority(4),
        Column::text("name", Ellipsis::End, rows.iter().map(|row| row.label.clone())),
    ]);
    printer.table(&format!("{title} as a tree"), columns, match_count - rows.len())
}

/// For each node, whether it matches the filter or is above or below one that does. The root never counts.
fn matching_nodes(printer: &Printer, tree: &Tree) -> Vec<bool> {
    let nodes = &tree.nodes;
    let mut is_match = vec![false; nodes.len()];
    // Parents come before their children.
    for (at, node) in nodes.iter().enumerate().skip(1) {
        is_match[at] |= printer.matches(&tree.labels[node.label]);
        for &child in &node.children {
            is_match[child] = is_match[at];
        }
    }
    for (at, node) in nodes.iter().enumerate().skip(1).rev() {
        is_match[at] |= node.children.iter().any(|&child| is_match[child]);
    }
    is_match
}

/// For each node, whether it is among the `limit` largest matches. A node's parent is chosen before it.
fn largest_nodes(tree: &Tree, is_match: &[bool], limit: usize) -> Vec<bool> {
    let matching_children = |parent: usize| {
        let children = tree.nodes[parent].children.iter().filter(|&&child| is_match[child]);
        children.map(|&child| (tree.nodes[child].total_ns, Reverse(child)))
    };
    let mut candidates: BinaryHeap<_> = matching_children(0).collect();
    let mut is_shown = vec![false; tree.nodes.len()];
    for _ in 0..limit {
        let Some((_, Reverse(largest))) = candidates.pop() else { break };
        is_shown[largest] = true;
        candidates.extend(matching_children(largest));
    }
    is_shown
}

/// The shown nodes, each before its children.
fn draw<'a>(tree: &'a Tree, is_shown: &[bool]) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    draw_children(tree, is_shown, &tree.nodes[0], "", 1, &mut rows);
    rows
}

// A tree's depth is bounded, so this recursion is too.
fn draw_children<'a>(
    tree: &'a Tree,
    is_shown: &[bool],
    parent: &Node,
    indent: &str,
    depth: usize,
    rows: &mut Vec<Row<'a>>,
) {
    let mut children = parent.children.iter().filter(|&&child| is_shown[child]).peekable();
    while let Some(&child) = children.next() {
        let (branch, below) = match depth {
            1 => ("", ""),
            _ if depth > MAX_INDENT_DEPTH => ("… ", ""),
            _ if children.peek().is_none() => ("└ ", "  "),
            _ => ("├ ", "│ "),
        };
        let node = &tree.nodes[child];
        rows.push(Row { node, label: format!("{indent}{branch}{}", tree.labels[node.label]) });
        draw_children(tree, is_shown, node, &format!("{indent}{below}"), depth + 1, rows);
    }
}
