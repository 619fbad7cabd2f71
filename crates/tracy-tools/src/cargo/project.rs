//! What a command line selects of a workspace.

use std::path::Path;
use std::process::{Command, Stdio};

use cargo_metadata::Metadata;

use super::graph::Graph;
use super::invoke::Cargo;
use super::options::{Purpose, flag_for_each};
use super::select::Selection;
use crate::diagnostic::Result;

pub struct Project<'a> {
    pub cargo: &'a Cargo,
    pub metadata: &'a Metadata,
    pub selection: Selection<'a>,
    pub graph: Graph,
}

impl<'a> Project<'a> {
    /// Resolves the dependencies, and compiles nothing.
    pub fn load(cargo: &'a Cargo, metadata: &'a Metadata, purpose: Purpose) -> Result<Self> {
        let selection = Selection::new(cargo, metadata, purpose)?;
        let graph = Graph::read(tree_command(cargo, &selection).stderr(Stdio::inherit()))?;
        Ok(Self { cargo, metadata, selection, graph })
    }

    pub fn root(&self) -> &'a Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Whether any selected package has a client that is turned on.
    pub fn has_client(&self) -> bool {
        let mut packages = self.selection.packages.iter();
        packages.any(|package| !self.graph.enabled_clients(package).is_empty())
    }

    /// The graph that more flags, such as `--all-features`, would give.
    pub fn graph_with(&self, flags: impl IntoIterator<Item = String>) -> Result<Graph> {
        Graph::read(tree_command(self.cargo, &self.selection).args(flags))
    }
}

fn tree_command(cargo: &Cargo, selection: &Selection) -> Command {
    let dev = if selection.uses_dev_dependencies() { ",dev" } else { "" };
    let mut command = cargo.command("tree");
    command.arg(format!("--edges=normal,no-proc-macro{dev}"));
    command.args(cargo.options.resolution_flags());
    command.args(flag_for_each("features", &selection.tracy_features()));
    command
}
