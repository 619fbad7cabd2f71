//! A pack's `manifest.json`. Later releases must keep reading it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Action, Error, failed_to};
use crate::{Digest, files};

/// The version of the pack's format.
pub(super) const SCHEMA: u32 = 1;
pub(super) const FILE: &str = "manifest.json";
pub(super) const SOURCE_DIR: &str = "source";
pub(super) const PACKAGES_DIR: &str = "packages";
pub(super) const FILES_DIR: &str = "files";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) schema: u32,
    pub(super) tracy_version: String,
    /// The tools that it was made for.
    pub(super) tools: Vec<String>,
    pub(super) packages: Vec<PackedPackage>,
    /// The SHA-256 digest of every other file, by its path.
    pub(super) files: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PackedPackage {
    pub(super) name: String,
    /// Where Tracy asks for it.
    pub(super) url: String,
    pub(super) tag: Option<String>,
    /// The file names of the patches that it has.
    pub(super) patches: Vec<String>,
    /// Whether a user's folder stood in for the download.
    pub(super) user_copy: bool,
}

impl Manifest {
    /// Reads the manifest of the pack `name`, if it has one.
    pub(super) fn parse(bytes: Option<&[u8]>, name: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }
        let bad = |reason| Error::BadPack { name: name.into(), reason };
        let bytes = bytes.ok_or_else(|| bad(format!("it has no `{FILE}`")))?;
        match serde_json::from_slice(bytes) {
            Ok(Header { schema }) if schema > SCHEMA => {
                Err(Error::NewerPack { name: name.into(), schema })
            }
            _ => serde_json::from_slice(bytes)
                .map_err(|e| bad(format!("its manifest is damaged: {e}"))),
        }
    }

    /// Checks that `root` has exactly the files that are listed.
    pub(super) fn check(&self, root: &Path, name: &str) -> Result<(), Error> {
        let bad = |file: &str, what| Error::BadPack {
            name: name.into(),
            reason: format!("`{file:.200}` {what}"),
        };
        let mut unseen = self.files.clone();
        for entry in walkdir::WalkDir::new(root) {
            let entry = entry.map_err(|error| failed_to(Action::Read, root)(error.into()))?;
            let path = entry.path();
            let file = files::with_slashes(path.strip_prefix(root).unwrap_or(path));
            if entry.file_type().is_dir() || file == FILE {
                continue;
            }
            let expected =
                unseen.remove(&file).ok_or_else(|| bad(&file, "is not in its manifest"))?;
            if files::digest(path)? != expected {
                return Err(bad(&file, "does not have the digest in its manifest"));
            }
        }
        unseen.keys().next().map_or(Ok(()), |file| Err(bad(file, "is missing")))
    }
}
