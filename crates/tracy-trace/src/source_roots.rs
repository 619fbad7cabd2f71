//! Reading the source files that a trace names, from allowed folders only.

use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf, Prefix};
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

    /// Whether it is on a local disk, or on the same network share as a root.
    fn may_look_at(&self, path: &Path) -> bool {
        let Some(share) = share_of(path) else { return true };
        self.0.iter().any(|root| share_of(root).as_ref() == Some(&share))
    }

    /// The regular file of at most 8 MiB that `path` names, taking a relative path from each root in turn.
    pub fn read(&self, path: &str) -> Option<LocalSource> {
        self.0.iter().find_map(|root| {
            let path = root.join(path);
            // On Windows, even a look at `\\host\share` signs in to that host.
            if !self.may_look_at(&path) {
                return None;
            }
            let real = fs::canonicalize(path)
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

/// The host and the share, or the device, of a Windows path that is not on a drive.
fn share_of(path: &Path) -> Option<String> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    let name = match prefix.kind() {
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => return None,
        Prefix::UNC(host, share) | Prefix::VerbatimUNC(host, share) => {
            format!("{}/{}", host.display(), share.display())
        }
        Prefix::Verbatim(_) | Prefix::DeviceNS(_) => prefix.as_os_str().display().to_string(),
    };
    Some(name.to_lowercase())
}

#[cfg(windows)]
#[test]
fn only_the_shares_of_the_roots_are_looked_at() {
    let roots = SourceRoots(vec![r"\\?\UNC\build\code\game".into()]);
    for path in [r"C:\game\main.rs", r"\\BUILD\code\game\main.rs", "//build/code/main.rs"] {
        assert!(roots.may_look_at(path.as_ref()), "{path}");
    }
    for path in [r"\\other\code\a", "//other/code/a", r"\\.\UNC\other\code", r"\\?\UNC\other\a"] {
        assert!(!roots.may_look_at(path.as_ref()), "{path}");
    }
}
