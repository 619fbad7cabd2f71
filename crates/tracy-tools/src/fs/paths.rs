//! The current folder, and paths as seen from it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Context, Result};

pub fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().context("cannot find the current folder")
}

pub fn create_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create `{}`", folder.display()))
}

/// The path from the current folder, if it is inside that.
pub fn relative_path(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

/// A path for a message.
pub fn short_path(path: &Path) -> impl Display {
    relative_path(path).display()
}

/// A path for a command that the user is to paste into a shell.
pub fn shell_word(path: &Path) -> String {
    let path = relative_path(path).to_string_lossy();
    // It must not look like a flag.
    let path = if path.starts_with('-') { format!("./{path}") } else { path.into_owned() };
    if !cfg!(windows) {
        return shlex::try_quote(&path).map_or_else(|_| path.clone(), Into::into);
    }
    // No path there holds a double quote.
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || r"\/:._-".contains(c));
    if is_plain { path } else { format!("\"{path}\"") }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}
