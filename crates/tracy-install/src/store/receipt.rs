//! The JSON file that describes an entry of the store. Later releases must keep reading it.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{Digest, Voucher};

/// The version of the receipt's format.
pub(super) const SCHEMA: u32 = 1;

/// What is known about an entry of the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    pub(super) schema: u32,
    pub(super) tool: String,
    pub(super) version: String,
    /// The protocol in the handshake of a capture program.
    pub protocol: Option<u32>,
    /// Where the executable came from.
    pub origin: Origin,
    /// The arguments that CMake got, if it was built here. For the client, its defines.
    pub build_options: Vec<String>,
    /// The digest of the executable, or of the client's static library.
    pub sha256: Digest,
    /// Relative to the version's folder, so that a store can be moved. Absolute for a link.
    pub(super) executable: PathBuf,
    pub(super) size: u64,
    pub(super) modified: Option<SystemTime>,
}

/// Where an executable came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    /// An archive of executables.
    Prebuilt {
        /// The archive's file name.
        archive: String,
        /// The archive's digest.
        sha256: Digest,
        /// Who gave that digest. The first release did not record it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        vouched_by: Option<Voucher>,
    },
    /// A build of a pack.
    Pack {
        /// The pack's file name.
        archive: String,
        /// The pack's digest.
        sha256: Digest,
    },
    /// A build of the client in a crate.
    Crate {
        /// The crate's name.
        name: String,
        /// The crate's version.
        version: String,
    },
    /// A build of a source archive.
    SourceArchive {
        /// The archive's file name.
        archive: String,
        /// The archive's digest.
        sha256: Digest,
    },
    /// A build of a local tree.
    SourceTree {
        /// The tree's top folder.
        path: String,
    },
    /// An executable that stays where it was found.
    Link {
        /// The executable.
        path: String,
    },
}

impl Receipt {
    /// `None` when there is no receipt. The inner error says why it cannot be used.
    pub(super) fn read(path: &Path) -> Option<Result<Self, String>> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }
        let bytes = match fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Some(Err(format!("its receipt cannot be read: {error}")));
            }
            Err(_) => return None,
        };
        Some(match serde_json::from_slice(&bytes) {
            Ok(Header { schema }) if schema > SCHEMA => {
                Err("its receipt is from a newer tracy-tools".to_owned())
            }
            _ => serde_json::from_slice(&bytes).map_err(|e| format!("its receipt is damaged: {e}")),
        })
    }

    /// The executable, unless it was removed or replaced, as a package manager's upgrade does.
    pub(super) fn locate(&self, folder: &Path) -> Result<PathBuf, String> {
        let path = folder.join(&self.executable);
        match fs::metadata(&path) {
            Ok(file) if self.matches(&path, &file) => Ok(path),
            Ok(_) => Err(format!("`{}` has changed since it was checked", path.display())),
            Err(_) => Err(format!("`{}` is gone", path.display())),
        }
    }

    pub(super) fn is_link(&self) -> bool {
        !self.executable.is_relative()
    }

    fn matches(&self, path: &Path, file: &Metadata) -> bool {
        // Our own copies get new times from every CI cache, and nobody else replaces them.
        file.len() == self.size
            && (!self.is_link()
                || file.modified().ok() == self.modified
                || Digest::of_file(path).is_ok_and(|digest| digest == self.sha256))
    }
}
