//! `.tracy-version`: one version, typed by hand.

use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::resolved::{Reason, Resolved};
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::{read_text, short_path, write_atomically};

pub const VERSION_FILE: &str = ".tracy-version";
/// Enough of a wrong line to recognise it.
const MAX_QUOTED_CHARACTERS: usize = 60;

pub struct VersionFile {
    pub path: PathBuf,
    version: Version,
}

impl VersionFile {
    pub fn read_in(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(VERSION_FILE);
        let Some(text) = read_text(&path)? else { return Ok(None) };
        let version = parse(&text).map_err(|cause| {
            let example = tracy_versions::pinned().version;
            Diagnostic::error(format!("cannot use `{}`: {cause}", short_path(&path)))
                .hint(format!("write one version in it, such as `{example}`, or remove it"))
        })?;
        Ok(Some(Self { path, version }))
    }

    /// The nearest one from `start` up to the workspace's `root`.
    pub fn nearest(start: &Path, root: &Path) -> Result<Option<Self>> {
        let start = dunce::canonicalize(start)?;
        let root = dunce::canonicalize(root)?;
        Self::above(if start.starts_with(&root) { &start } else { &root }, Some(&root))
    }

    /// The same with paths as they are. Without a `top`, the search has no end.
    pub fn above(start: &Path, top: Option<&Path>) -> Result<Option<Self>> {
        let mut inside =
            start.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top)));
        inside.find_map(|folder| Self::read_in(folder).transpose()).transpose()
    }

    pub fn resolved(&self) -> Resolved {
        Resolved::new(self.version, Reason::VersionFile(self.path.clone()))
    }

    /// Changes the version, and keeps comments and line endings. The file becomes UTF-8.
    pub fn rewrite(path: &Path, version: Version) -> Result<()> {
        let old = read_text(path)?.with_context(|| format!("`{}` is gone", path.display()))?;
        let new: String = (old.split_inclusive(['\n', '\r']))
            .map(|line| match content(line).trim_start_matches(['v', 'V']) {
                "" => line.to_owned(),
                old_version => line.replacen(old_version, &version.to_string(), 1),
            })
            .collect();
        write_atomically(path, |out| out.write_all(new.as_bytes()))
    }
}

fn parse(text: &str) -> Result<Version, String> {
    let mut lines = text.split(['\n', '\r']).map(content).filter(|line| !line.is_empty());
    let first = lines.next().ok_or("it names no version")?;
    let first: String = first.chars().take(MAX_QUOTED_CHARACTERS).collect();
    let version = first.parse::<Version>().map_err(|error| error.to_string())?;
    match lines.next() {
        Some(_) => Err(format!("another line follows `{first}`")),
        None => Ok(version),
    }
}

/// A line without its comment, and without the quotes that `echo` leaves on Windows.
fn content(line: &str) -> &str {
    let before_comment = line.split('#').next().unwrap_or_default();
    before_comment.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\x1a'))
}
