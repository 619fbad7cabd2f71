//! Folded stacks, the input of flame graph tools.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use crate::escape::Escaped;
use crate::model::{Profile, Tree};

/// What folded stacks, or a tree in the terminal, are made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stacks {
    /// For a file, samples if there are any, else zones. The terminal shows every kind of time.
    #[default]
    Auto,
    /// Sampled call stacks.
    Samples,
    /// Nested zones.
    Zones,
    /// Nested GPU zones, in device time.
    Gpu,
    /// The call stacks and zones that allocated, in bytes.
    Memory,
}

/// The nodes whose paths are written alike. They are merged, so that each path has one line.
struct Group<'a> {
    depth: usize,
    label: &'a str,
    nodes: Vec<usize>,
}

impl Profile {
    pub(crate) fn stacks(&self, stacks: Stacks) -> &Tree {
        match stacks {
            Stacks::Auto if self.has_stacks(Stacks::Samples) => &self.sample_tree,
            Stacks::Memory => &self.allocation_tree,
            Stacks::Auto | Stacks::Zones => &self.zones.tree,
            Stacks::Samples => &self.sample_tree,
            Stacks::Gpu => &self.gpu.tree,
        }
    }

    /// Whether [`Self::write_folded`] has anything to write.
    pub fn has_stacks(&self, stacks: Stacks) -> bool {
        self.stacks(stacks).nodes.len() > 1
    }

    /// Writes `outer;inner NANOSECONDS` for each path with self time, as flame graph tools read it.
    pub fn write_folded(&self, stacks: Stacks, out: &mut dyn Write) -> io::Result<()> {
        let tree = self.stacks(stacks);
        let mut labels = FxHashMap::default();
        for node in &tree.nodes {
            labels.entry(node.label).or_insert_with(|| folded_label(tree.name(node)));
        }
        let mut path = Vec::new();
        let mut pending = vec![Group { depth: 0, label: "", nodes: vec![0] }];
        while let Some(group) = pending.pop() {
            let mut self_ns = 0u64;
            let mut children = BTreeMap::<&str, Vec<usize>>::new();
            for node in group.nodes.iter().filter_map(|&node| tree.nodes.get(node)) {
                self_ns = self_ns.saturating_add(node.self_ns);
                for &child in &node.children {
                    children.entry(&labels[&tree.nodes[child].label]).or_default().push(child);
                }
            }
            path.truncate(group.depth);
            path.push(group.label);
            if group.depth > 0 && self_ns > 0 {
                writeln!(out, "{} {self_ns}", path[1..].join(";"))?;
            }
            let depth = group.depth + 1;
            pending.extend(children.into_iter().rev().map(|(label, nodes)| Group {
                depth,
                label,
                nodes,
            }));
        }
        Ok(())
    }
}

/// The format has no escapes. Besides `;`, tools take a second number at the end of a line for the other side
/// of a comparison, and a line that starts with `# ` for a comment.
fn folded_label(label: &str) -> String {
    let label = match label.trim() {
        "" => "(unnamed)".into(),
        label => Escaped(label).to_string().replace(';', ","),
    };
    let label = label.strip_prefix("# ").map(|rest| format!("#_{rest}")).unwrap_or(label);
    let is_number = |word: &str| word.chars().all(|c| c.is_numeric() || c == '.');
    match label.rsplit_once(char::is_whitespace) {
        Some((start, last)) if is_number(last) => format!("{start}_{last}"),
        _ => label,
    }
}
