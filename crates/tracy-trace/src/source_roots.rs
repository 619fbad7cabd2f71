//! Reading the source files that a trace names, from allowed folders only.

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::time::SystemTime;

const MAX_FILE_BYTES: u64 = 8 << 20;

/// The folders in which the source files that a trace or a client names may be looked for.
///
/// Such a path is untrusted input. Nothing outside the roots is read, by `..` or through a link.
#[derive(Clone, Debug, Default)]
pub struct SourceRoots(Vec<PathBuf>);

/// A file found by [`SourceRoots::read`].
#[derive(Debug)]
#[non_exhaustive]
pub struct LocalSource {
    /// Its bytes.
    pub content: Vec<u8>,
    /// When it was last changed.
    pub modified: SystemTime,
}

impl SourceRoots {
    /// Roots that do not exist are left out.
    pub fn new(roots: &[PathBuf]) -> Self {
        Self(roots.iter().filter_map(|root| fs::canonicalize(root).ok()).collect())
    }

    /// The regular file of at most 8 MiB that `path` names, taking a relative path from each root in turn.
    pub fn read(&self, path: &str) -> Option<LocalSource> {
        self.0.iter().find_map(|root| {
            let real = fs::canonicalize(root.join(path))
                .ok()
                .filter(|real| self.0.iter().any(|root| real.starts_with(root)))?;
            let metadata = fs::metadata(&real)
                .ok()
                .filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
            let mut content = Vec::new();
            fs::File::open(real).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut content).ok()?;
            Some(LocalSource { content, modified: metadata.modified().ok()? })
        })
    }
}
