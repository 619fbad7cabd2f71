//! The folders that count as the user's project.

use std::path::PathBuf;

/// The current folder, and the Cargo packages and workspace around it. A home folder or the file system's
/// root is no project: it holds more than a trace should ever name.
pub fn current_folders() -> Vec<PathBuf> {
    let (here, home) =
        (std::env::current_dir().unwrap_or_default(), std::env::home_dir().unwrap_or_default());
    let folders =
        here.ancestors().filter(|&folder| folder == here || folder.join("Cargo.toml").is_file());
    folders
        .filter(|folder| folder.parent().is_some() && !home.starts_with(folder))
        .map(Into::into)
        .collect()
}
