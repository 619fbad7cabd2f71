//! Zones or functions under those that they ran in.

use std::io;

use super::printer::Printer;
use crate::model::{Centre, Node, NodeLabel, Rest, Tree};
use crate::terminal::{Column, DIM, Ellipsis};
use crate::units;

/// Deeper rows give their level as a number.
const MAX_INDENT_DEPTH: usize = 12;

struct Row<'a> {
    node: &'a Node,
    /// With the lines that lead to it.
    label: String,
}

/// `centres` are those behind the tree's labels, if they have running times.
pub fn write(
    printer: &mut Printer,
    title: &str,
    tree: &Tree,
    centres: &[Centre],
) -> io::Result<()> {
    let is_match = matching_nodes(printer, tree);
    let mut shown: Vec<_> = tree.largest_first(|at| is_match[at]).collect();
    if shown.is_empty() {
        return printer.no_match(title);
    }
    let rest = Rest::cut(&mut shown, printer.options.top, |&at| tree.nodes[at].self_ns);
    let mut is_shown = vec![false; tree.nodes.len()];
    shown.into_iter().for_each(|at| is_shown[at] = true);
    let rows = draw(tree, &is_shown);
    let nodes = || rows.iter().map(|row| row.node);
    let mut columns =
        vec![Column::numbers("total", nodes().map(|node| units::time(node.total_ns)))];
    columns.extend(printer.share_columns(nodes().map(|node| node.total_ns).collect()));
    let waits: Vec<_> = nodes().map(|node| waiting_ns(node, centres)).collect();
    let has_waits = waits.iter().any(Option::is_some);
    let wait_cells = waits
        .iter()
        .map(|ns| ns.map_or_else(|| if has_waits { "?" } else { "" }.into(), units::time));
    columns.extend([
        Column::numbers("self", nodes().map(|node| units::time(node.self_ns))).drop_priority(3),
        Column::numbers("waiting", wait_cells).drop_priority(3),
        Column::numbers("count", nodes().map(|node| units::count(node.count))).drop_priority(4),
        Column::text("name", Ellipsis::End, rows.iter().map(|row| row.label.clone())),
    ]);
    printer.table(&format!("{title} as a tree"), columns, rest, "self")?;
    if has_waits && waits.contains(&None) {
        printer.paragraph(
            "?: not known for this path; leave out `--tree` to see what is known by zone",
            DIM,
        )?;
    }
    Ok(())
}

/// The part of a node's self time off the CPU, where that follows from its centre's.
fn waiting_ns(node: &Node, centres: &[Centre]) -> Option<u64> {
    let NodeLabel::Named(position) = node.label else { return None };
    let centre = centres.get(position as usize)?;
    match centre.waiting_ns()? {
        ns if ns == 0 || node.self_ns == centre.self_ns => Some(ns),
        ns => (ns == centre.self_ns).then_some(node.self_ns),
    }
}

/// For each node, whether it matches the filter or is above or below one that does. The root never counts.
fn matching_nodes(printer: &Printer, tree: &Tree) -> Vec<bool> {
    let nodes = &tree.nodes;
    let mut is_match = vec![false; nodes.len()];
    // Parents come before their children.
    for (at, node) in nodes.iter().enumerate().skip(1) {
        is_match[at] |= printer.matches(tree.name(node));
        for &child in &node.children {
            is_match[child] = is_match[at];
        }
    }
    for (at, node) in nodes.iter().enumerate().skip(1).rev() {
        is_match[at] |= node.children.iter().any(|&child| is_match[child]);
    }
    is_match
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
        let number = format!("({depth}) ");
        let (branch, below) = match depth {
            1 => ("", ""),
            _ if depth > MAX_INDENT_DEPTH => (&*number, ""),
            _ if children.peek().is_none() => ("└ ", "  "),
            _ => ("├ ", "│ "),
        };
        let node = &tree.nodes[child];
        rows.push(Row { node, label: format!("{indent}{branch}{}", tree.name(node)) });
        draw_children(tree, is_shown, node, &format!("{indent}{below}"), depth + 1, rows);
    }
}
