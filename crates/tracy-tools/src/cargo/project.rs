//! What a command line selects of a workspace.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use cargo_metadata::Metadata;

use super::graph::{Client, Graph};
use super::invoke::Cargo;
use super::lock_path::lock_file_of;
use super::options::Purpose;
use super::select::Selection;
use super::{dependency_features, span_levels};
use crate::diagnostic::{Diagnostic, Result};

pub struct Project<'a> {
    pub cargo: &'a Cargo,
    pub metadata: &'a Metadata,
    pub selection: Selection<'a>,
    pub graph: Graph,
    /// The graph without the features of dependencies, if any were turned on.
    pub plain_graph: Option<Graph>,
    /// What was done about the features of dependencies, for the command to print.
    pub notes: Vec<Diagnostic>,
}

impl<'a> Project<'a> {
    /// Resolves the dependencies, and compiles nothing.
    pub fn load(cargo: &'a Cargo, metadata: &'a Metadata, purpose: Purpose) -> Result<Self> {
        let mut selection = Selection::new(cargo, metadata, purpose)?;
        let mut graph = Graph::read(selection.tree_command(cargo).stderr(Stdio::inherit()))?;
        let members = metadata.workspace_packages();
        let plain_graph = graph.clone();
        let mut notes = dependency_features::turn_on(cargo, &members, &mut selection, &mut graph);
        notes.extend(span_levels::note(&graph));
        let plain_graph = (!selection.dependency_features.is_empty()).then_some(plain_graph);
        Ok(Self { cargo, metadata, selection, graph, plain_graph, notes })
    }

    pub fn root(&self) -> &'a Path {
        self.metadata.workspace_root.as_std_path()
    }

    pub fn lock_file(&self) -> PathBuf {
        lock_file_of(self.cargo, self.root())
    }

    /// Each selected package's clients that are turned on.
    pub fn clients(&self) -> impl Iterator<Item = Client<'_>> {
        self.selection.packages.iter().flat_map(|package| self.graph.enabled_clients(package))
    }

    pub fn has_client(&self) -> bool {
        self.clients().next().is_some()
    }

    /// The graph that more flags, such as `--all-features`, would give.
    pub fn graph_with(&self, flags: impl IntoIterator<Item = String>) -> Result<Graph> {
        Graph::read(self.selection.tree_command(self.cargo).args(flags))
    }
}
