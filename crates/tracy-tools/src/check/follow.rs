//! Lets `tracy-instrument` follow the project's client, at the start of a build.
//!
//! Cargo gives a new dependency the newest client that it allows, even beside an older one. The build then moves
//! the library's, and nothing else. Any other conflict is left to `check --fix`.

use cargo_metadata::Metadata;
use tracy_versions::LIBRARY_CRATE;

use super::fix::change_lock_file;
use super::repair::library_fix;
use crate::cargo::{Cargo, Project, Purpose};
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::resolve::LockFile;

/// Also returns what the user should be told before the build.
pub fn load_for_build<'a>(
    cargo: &'a Cargo,
    metadata: &'a Metadata,
    purpose: Purpose,
) -> Result<(Project<'a>, Vec<Diagnostic>)> {
    let root = metadata.workspace_root.as_std_path();
    // First, since Cargo would report a merge conflict only as bad TOML.
    LockFile::of(cargo, root)?;
    let mut project = Project::load(cargo, metadata, purpose)?;
    let mut notes = Vec::new();
    if !cargo.options.is_locked() && has_own_client(&project) {
        let updates = library_fix(cargo, &project.selection.tracy_features());
        if !updates.is_empty() {
            project = change_lock_file(cargo, root, &updates, || {
                Project::load(cargo, metadata, purpose)
            })?;
            let message = format!(
                "`{LIBRARY_CRATE}` now shares the project's client, which changed Cargo.lock"
            );
            notes.push(Diagnostic::new(Severity::Note, message).notes(updates));
        }
    }
    notes.splice(..0, project.notes.clone());
    Ok((project, notes))
}

/// Whether the library has a client beside the project's.
fn has_own_client(project: &Project) -> bool {
    project.selection.packages.iter().any(|package| {
        let clients = project.graph.enabled_clients(package);
        clients.len() > 1 && clients.iter().any(|client| client.is_only_for_library)
    })
}
