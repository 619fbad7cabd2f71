//! Where a workspace's lock file is.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::invoke::{Cargo, error_text, output_of};

/// The file that `resolver.lockfile-path` names, if Cargo uses it.
pub fn moved_lock_file(cargo: &Cargo) -> Option<PathBuf> {
    let moved = Config::load(cargo).ok()?.lock_file.filter(|path| path.is_file())?;
    // Two files may mean that two versions of Cargo take turns.
    let start = cargo.start_folder();
    let has_other = start.ancestors().any(|folder| folder.join("Cargo.lock").is_file());
    (!has_other || !ignores_setting(cargo)).then_some(moved)
}

/// Before the setting became stable, Cargo only warned of it.
fn ignores_setting(cargo: &Cargo) -> bool {
    let mut command = cargo.command("metadata");
    command.args(["--format-version=1", "--no-deps", "--config=term.quiet=false"]);
    output_of(&mut command)
        .is_ok_and(|output| error_text(&output).contains("`resolver.lockfile-path`"))
}

pub fn lock_file_of(cargo: &Cargo, workspace_root: &Path) -> PathBuf {
    moved_lock_file(cargo).unwrap_or_else(|| workspace_root.join("Cargo.lock"))
}

/// Where Cargo may write one.
pub fn possible_lock_files(cargo: &Cargo, workspace_root: &Path) -> Vec<PathBuf> {
    let configured = Config::load(cargo).ok().and_then(|config| config.lock_file);
    configured.into_iter().chain([workspace_root.join("Cargo.lock")]).collect()
}
