//! `--source-root`.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};
use crate::fs::project_folders;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// A folder besides the project from which source files may be read
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,
}

impl SourceArgs {
    /// The only folders from which sources are read. Without a `workspace`, the project is the one
    /// around the current folder.
    pub fn roots(&self, workspace: Option<&Path>) -> Result<Vec<PathBuf>> {
        if let Some(missing) = self.source_root.iter().find(|root| !root.is_dir()) {
            let message = format!("`--source-root {}` is not a folder", missing.display());
            return Err(Diagnostic::usage(message));
        }
        let project = workspace.map_or_else(project_folders, |root| vec![root.into()]);
        Ok(self.source_root.iter().cloned().chain(project).collect())
    }
}
