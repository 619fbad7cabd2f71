//! Opening a pack.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::manifest::{self, FILES_DIR, Manifest, PACKAGES_DIR, SOURCE_DIR};
use crate::error::{Action, Error, failed_to};
use crate::unpack::{read_top_file, unpack_once};
use crate::{SourceTree, Tool, files};

/// A manifest lists at most as many files as an archive may have.
const MAX_MANIFEST_BYTES: u64 = 64 << 20;

/// A pack that was unpacked, and whose files have the digests in its manifest.
#[derive(Clone, Debug)]
pub struct Pack {
    name: String,
    root: PathBuf,
    packages: Vec<String>,
}

impl Pack {
    /// The version and the tools that the pack in `file` was made for. This unpacks nothing.
    pub fn describe(file: &Path) -> Result<(Version, Vec<Tool>), Error> {
        let name = file.display().to_string();
        let bad = |reason| Error::BadPack { name: name.clone(), reason };
        if !fs::metadata(file).map_err(failed_to(Action::Open, file))?.is_file() {
            return Err(bad("it is not a file".into()));
        }
        let archive = File::open(file).map_err(failed_to(Action::Open, file))?;
        let bytes = read_top_file(archive, manifest::FILE, MAX_MANIFEST_BYTES)
            .map_err(|error| bad(format!("it is not a whole `.tar.gz` archive ({error})")))?;
        let manifest = Manifest::parse(bytes.as_deref(), &name)?;
        let version = manifest.tracy_version.parse();
        let version = version.map_err(|error| bad(format!("its manifest is damaged: {error}")))?;
        Ok((
            version,
            manifest.tools.iter().filter_map(|name| Tool::parse_with_client(name).ok()).collect(),
        ))
    }

    /// Unpacks `file` into `dir`, unless that was done before. So each pack needs a folder of its own.
    ///
    /// `name` stands for it in messages and receipts.
    pub fn open(file: &Path, name: &str, dir: &Path) -> Result<Self, Error> {
        let root = files::create_dir(dir)?.join("pack");
        let read = |root: &Path| {
            Manifest::parse(fs::read(root.join(manifest::FILE)).ok().as_deref(), name)
        };
        unpack_once(file, name, &root, |draft| read(draft)?.check(draft, name)).map_err(
            |error| match error {
                // A full disk has an error number.
                Error::Io { action: Action::Unpack, source, .. }
                    if source.raw_os_error().is_none() =>
                {
                    Error::BadPack {
                        name: name.into(),
                        reason: format!("it is damaged or cut short ({source})"),
                    }
                }
                other => other,
            },
        )?;
        let packages = read(&root)?.packages.into_iter().map(|package| package.name).collect();
        Ok(Self { name: name.into(), root, packages })
    }

    /// Its name in messages and receipts.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Tracy's source, which must be of `version`.
    pub fn tree(&self, version: Version) -> Result<SourceTree, Error> {
        let source = self.root.join(SOURCE_DIR);
        SourceTree::open_version(&source, version)
            .map_err(|e| e.renaming(&source, self.name.as_ref()))
    }

    /// Each library's name and folder.
    pub(crate) fn packages(&self) -> impl Iterator<Item = (String, PathBuf)> {
        self.packages.iter().map(|name| (name.clone(), self.root.join(PACKAGES_DIR).join(name)))
    }

    /// Puts the single downloads into the download cache.
    pub(crate) fn copy_files_to(&self, cache: &Path) -> Result<(), Error> {
        let from = self.root.join(FILES_DIR);
        if !from.is_dir() {
            return Ok(());
        }
        // CMake configures again when a file that it included is newer.
        let copy = |file: &PathBuf| {
            files::write_if_changed(&cache.join(file), &files::read(&from.join(file))?)
        };
        files::list_sources(&from)?.iter().try_for_each(copy)
    }
}
