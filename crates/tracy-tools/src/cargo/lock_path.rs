//! Where a workspace's lock file is.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::invoke::Cargo;

/// The file that `resolver.lockfile-path` names. A Cargo that ignores the setting never creates it.
pub fn moved_lock_file(cargo: &Cargo) -> Option<PathBuf> {
    Config::load(cargo).ok()?.lock_file.filter(|path| path.is_file())
}

pub fn lock_file_of(cargo: &Cargo, workspace_root: &Path) -> PathBuf {
    moved_lock_file(cargo).unwrap_or_else(|| workspace_root.join("Cargo.lock"))
}

/// Where Cargo may write one.
pub fn possible_lock_files(cargo: &Cargo, workspace_root: &Path) -> Vec<PathBuf> {
    let configured = Config::load(cargo).ok().and_then(|config| config.lock_file);
    configured.into_iter().chain([workspace_root.join("Cargo.lock")]).collect()
}
