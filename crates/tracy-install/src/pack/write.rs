//! Writing a pack. The same contents give the same bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::manifest::{self, FILES_DIR, Manifest, PACKAGES_DIR, PackedPackage, SOURCE_DIR};
use crate::cpm::Package;
use crate::download::redact;
use crate::error::{Action, Error, failed_to};
use crate::{SourceTree, Tool, files};

/// What goes into a pack.
pub(crate) struct Contents {
    manifest: Manifest,
    /// Each file on this machine, by its path in the pack.
    files: BTreeMap<String, PathBuf>,
    /// An earlier pack of this name may lie in the tree.
    output: Option<PathBuf>,
    /// The files that were left out, because a link leads to them from their folder.
    pub(crate) outside: Vec<PathBuf>,
}

impl Contents {
    pub(crate) fn new(tree: &SourceTree, tools: &[Tool], output: &Path) -> Result<Self, Error> {
        let manifest = Manifest {
            schema: manifest::SCHEMA,
            tracy_version: tree.version().to_string(),
            tools: tools.iter().map(|tool| tool.name().into()).collect(),
            packages: Vec::new(),
            files: BTreeMap::new(),
        };
        let mut contents = Self {
            manifest,
            files: BTreeMap::new(),
            output: output.canonicalize().ok(),
            outside: Vec::new(),
        };
        contents.add_folder(SOURCE_DIR.as_ref(), tree.root())?;
        Ok(contents)
    }

    pub(crate) fn add_package(&mut self, package: &Package, folder: &Path) -> Result<(), Error> {
        let packages = &mut self.manifest.packages;
        let Err(place) = packages.binary_search_by(|packed| packed.name.cmp(&package.name)) else {
            return Ok(());
        };
        let file_name =
            |patch: &PathBuf| patch.file_name().unwrap_or_default().display().to_string();
        let packed = PackedPackage {
            name: package.name.clone(),
            url: redact(package.url()),
            tag: package.tag().map(String::from),
            patches: package.patches.iter().map(file_name).collect(),
            user_copy: package.user_copy.is_some(),
        };
        packages.insert(place, packed);
        self.add_folder(&Path::new(PACKAGES_DIR).join(&package.name), folder)
    }

    /// Adds the file at `path` in the download cache.
    pub(crate) fn add_download(&mut self, cache: &Path, path: &Path) -> Result<(), Error> {
        self.add_file(&Path::new(FILES_DIR).join(path), cache.join(path))
    }

    pub(crate) fn package_names(&self) -> Vec<String> {
        self.manifest.packages.iter().map(|package| package.name.clone()).collect()
    }

    fn add_folder(&mut self, place: &Path, folder: &Path) -> Result<(), Error> {
        let real = |path: &Path| path.canonicalize().map_err(failed_to(Action::Read, path));
        let root = real(folder)?;
        for file in files::list_sources(folder)? {
            let path = real(&folder.join(&file))?;
            if !path.starts_with(&root) {
                // A pack is handed to others.
                self.outside.push(folder.join(file));
            } else if Some(&path) != self.output.as_ref() {
                self.add_file(&place.join(file), path)?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, place: &Path, file: PathBuf) -> Result<(), Error> {
        let digest = files::digest(&file)?;
        self.manifest.files.insert(files::with_slashes(place), digest);
        self.files.insert(files::with_slashes(place), file);
        Ok(())
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), Error> {
        let write = || self.write_to(BufWriter::new(File::create(path)?));
        write().map_err(failed_to(Action::Write, path))
    }

    fn write_to(&self, out: impl Write) -> io::Result<()> {
        let top = PathBuf::from(format!("tracy-{}-pack", self.manifest.tracy_version));
        let mut tar = tar::Builder::new(GzEncoder::new(out, Compression::default()));
        let header = |size, mode| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            header
        };
        // It comes first, so that it can be read without the rest.
        let manifest = serde_json::to_vec_pretty(&self.manifest)?;
        tar.append_data(
            &mut header(manifest.len() as u64, 0o644),
            top.join(manifest::FILE),
            &*manifest,
        )?;
        for (place, path) in &self.files {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let mode = if is_executable(&metadata) { 0o755 } else { 0o644 };
            tar.append_data(&mut header(metadata.len(), mode), top.join(place), file)?;
        }
        tar.into_inner()?.finish()?.flush()
    }
}

#[cfg(unix)]
fn is_executable(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &std::fs::Metadata) -> bool {
    false
}
