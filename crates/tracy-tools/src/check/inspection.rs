//! What a check has found.

use std::collections::BTreeMap;

use crate::diagnostic::Diagnostic;
use crate::resolve::Resolved;

#[derive(Default)]
pub struct Inspection {
    /// By the client's id in the dependency graph.
    pub clients: BTreeMap<String, IdentifiedClient>,
    /// Warnings first.
    pub findings: Vec<Diagnostic>,
}

pub struct IdentifiedClient {
    /// A C or C++ project's copy of Tracy has none.
    pub crate_version: Option<String>,
    /// From a package of the workspace down to the client. Empty if it is only in the lock file. For a copy, its
    /// folder.
    pub chain: Vec<String>,
    pub tracy: Resolved,
}

impl Inspection {
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Diagnostic::is_error)
    }

    /// Without a client, there is nothing for the tools to be in step with.
    pub fn is_in_lockstep(&self) -> bool {
        !self.clients.is_empty() && !self.has_errors()
    }

    /// The project's Tracy, if it has exactly one client.
    pub fn only_client(&self) -> Option<&Resolved> {
        let only = self.clients.values().next().filter(|_| self.clients.len() == 1)?;
        Some(&only.tracy)
    }

    /// The clients' protocols, by their id.
    pub fn protocols(&self) -> BTreeMap<String, u32> {
        let clients = self.clients.iter();
        clients.filter_map(|(id, client)| Some((id.clone(), client.tracy.protocol?))).collect()
    }
}
