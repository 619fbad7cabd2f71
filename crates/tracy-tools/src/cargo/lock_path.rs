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
