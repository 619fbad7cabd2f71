//! `check --fix`: applies the fixes that findings carry.

use std::path::Path;

use tracy_versions::Version;

use super::inspect::check;
use super::inspection::Inspection;
use crate::cargo::{self, CLIENT_CRATE, Cargo};
use crate::diagnostic::{Code, Context, Diagnostic, Fix, Result};
use crate::fs::write_atomically;
use crate::resolve::{LockFile, VersionFile};

/// Returns the check after the fixes, and what was done.
pub fn fix(cargo: &Cargo, flag: Option<Version>) -> Result<(Inspection, Vec<Fix>)> {
    let mut inspection = check(cargo, flag)?;
    let mut applied = fixes_of(&inspection);
    applied.retain(|fix| matches!(fix, Fix::UpdatePackage { .. }));
    if !applied.is_empty() {
        inspection = update_lock_file(cargo, flag, &applied)?;
    }
    // Only now is it known which client `.tracy-version` has to name.
    for fix in fixes_of(&inspection) {
        if let Fix::WriteVersion { file, to } = &fix {
            VersionFile::rewrite(file, *to)?;
            inspection = check(cargo, flag)?;
            applied.push(fix);
        }
    }
    Ok((inspection, applied))
}

fn fixes_of(inspection: &Inspection) -> Vec<Fix> {
    inspection.findings.iter().flat_map(|finding| finding.fixes.clone()).collect()
}

fn update_lock_file(cargo: &Cargo, flag: Option<Version>, updates: &[Fix]) -> Result<Inspection> {
    if cargo.options.is_locked() {
        let message = "the fix changes Cargo.lock, which `--locked` and `--frozen` forbid";
        return Err(Diagnostic::usage(message).hint("leave that flag out"));
    }
    let root = cargo.metadata()?.workspace_root.into_std_path_buf();
    change_lock_file(cargo, &root, updates, || check(cargo, flag).and_then(require_no_conflict))
}

/// Makes all of the updates and then verifies them, or puts the lock file back.
pub fn change_lock_file<T>(
    cargo: &Cargo,
    root: &Path,
    updates: &[Fix],
    verify: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let path = cargo::lock_file_of(cargo, root);
    let original = std::fs::read(&path).context("cannot read Cargo.lock")?;
    let result = apply_updates(cargo, root, updates).and_then(|()| verify());
    if result.is_err() {
        write_atomically(&path, |out| out.write_all(&original))?;
    }
    result.context("the fix did not work, so Cargo.lock is as it was")
}

fn apply_updates(cargo: &Cargo, root: &Path, updates: &[Fix]) -> Result<()> {
    for update in updates {
        let Fix::UpdatePackage { name, from, to } = update else { continue };
        // An earlier update may have moved this client already.
        let lock = LockFile::of(cargo, root)?.context("Cargo.lock is gone")?;
        if *name != CLIENT_CRATE || lock.clients().iter().any(|client| client.version == from) {
            cargo::update(cargo, name, from, to)?;
        }
    }
    Ok(())
}

fn require_no_conflict(inspection: Inspection) -> Result<Inspection> {
    use Code::{IncompatibleBindings, SeveralClients, SeveralClientsLocked};
    let conflict = inspection.findings.iter().find(|finding| {
        matches!(finding.code, Some(SeveralClients | SeveralClientsLocked | IncompatibleBindings))
    });
    match conflict {
        Some(conflict) => Err(Diagnostic {
            notes: conflict.notes.clone(),
            hints: conflict.hints.clone(),
            ..Diagnostic::error(&conflict.message)
        }),
        None => Ok(inspection),
    }
}
