//! `.tracy-version`: one version, typed by hand.

use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::{Resolved, read_text};
use crate::error::{Error, Result};
use crate::terminal::{self, short_path};

/// Enough of a wrong line to recognise it.
const QUOTED_CHARACTERS: usize = 60;

#[derive(Clone, Debug)]
pub struct VersionFile {
    pub path: PathBuf,
    version: Version,
    text: String,
}

impl VersionFile {
    pub fn read_in(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(".tracy-version");
        let Some(text) = read_text(&path)? else { return Ok(None) };
        let invalid = |cause: String| {
            Error::new(format!("cannot use `{}`: {cause}", short_path(&path))).hint(format!(
                "write one version in it, such as `{}`, or remove it",
                tracy_versions::pinned().version
            ))
        };
        let mut lines = text.split(['\n', '\r']).map(content).filter(|line| !line.is_empty());
        let first = lines.next().ok_or_else(|| invalid("it names no version".to_owned()))?;
        let first: String = first.chars().take(QUOTED_CHARACTERS).collect();
        let version = first.parse::<Version>().map_err(|error| invalid(error.to_string()))?;
        if lines.next().is_some() {
            return Err(invalid(format!("another line follows `{first}`")));
        }
        Ok(Some(Self { path, version, text }))
    }

    /// The nearest one from `start` up to the workspace's `root`.
    pub fn nearest(start: &Path, root: &Path) -> Result<Option<Self>> {
        let (start, root) = (start.canonicalize()?, root.canonicalize()?);
        let inside = start.ancestors().take_while(|folder| folder.starts_with(&root));
        inside.chain([&*root]).find_map(|folder| Self::read_in(folder).transpose()).transpose()
    }

    pub fn resolved(&self) -> Resolved {
        Resolved::new(self.version, format!("`{}`", short_path(&self.path)))
    }

    /// Changes the version, and keeps comments and line endings. The file becomes UTF-8.
    pub fn rewrite(&self, version: Version) -> Result<()> {
        let text: String = (self.text.split_inclusive(['\n', '\r']))
            .map(|line| match content(line).trim_start_matches(['v', 'V']) {
                "" => line.to_owned(),
                old => line.replacen(old, &version.to_string(), 1),
            })
            .collect();
        terminal::to_output(Some(&self.path.canonicalize()?), |out| out.write_all(text.as_bytes()))
    }
}

/// A line without its comment, and without the quotes that `echo` leaves on Windows.
fn content(line: &str) -> &str {
    let before_comment = line.split('#').next().unwrap_or_default();
    before_comment.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\x1a'))
}
