//! Changing the store.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tracy_versions::Version;

use super::receipt::SCHEMA;
use super::{LAYOUT, Origin, Receipt, Store};
use crate::error::{Error, failed_to};
use crate::verify::verify_as;
use crate::{Digest, Event, Tool};

const CACHE: &str = "cache";

/// The sole right to change one version in the store. Dropping it removes what is left over.
#[derive(Debug)]
pub struct LockedVersion<'a> {
    store: &'a Store,
    pub(crate) version: Version,
    /// What a capture program must speak, as far as that is known.
    pub(crate) protocol: Option<u32>,
    _lock: File,
}

impl Store {
    /// Waits until nobody else changes `version`, and clears away what killed runs have left.
    pub fn lock(
        &self,
        version: Version,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<LockedVersion<'_>, Error> {
        let top = self.root.join(LAYOUT);
        fs::create_dir_all(&top).map_err(failed_to("create", &top))?;
        let lock = self.open_lock(version).map_err(failed_to("write to", &top))?;
        if lock.try_lock().is_err() {
            events(Event::Waiting);
            lock.lock().map_err(failed_to("lock", &self.folder(version)))?;
        }
        self.sweep(version);
        self.tidy();
        let folder = self.folder(version);
        fs::create_dir_all(&folder).map_err(failed_to("create", &folder))?;
        let protocol = tracy_versions::release(version).map(|release| release.protocol);
        Ok(LockedVersion { store: self, version, protocol, _lock: lock })
    }

    /// Sweeps every version that nobody is changing.
    pub(crate) fn tidy(&self) {
        for version in self.versions() {
            if let Ok(lock) = self.open_lock(version)
                && lock.try_lock().is_ok()
            {
                self.sweep(version);
            }
        }
    }

    /// Lock files are never removed: a process may be waiting on one.
    fn open_lock(&self, version: Version) -> io::Result<File> {
        File::create(self.root.join(LAYOUT).join(format!("{version}.lock")))
    }

    /// Removes what no receipt names. What resists, such as a running program, waits for next time.
    fn sweep(&self, version: Version) {
        let folder = self.folder(version);
        for item in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let name = item.file_name();
            let Some((stem, suffix)) = name.to_str().and_then(|name| name.split_once('.')) else {
                continue;
            };
            let is_left_over = match Tool::from_name(stem) {
                Some(_) if suffix == "json" => false,
                Some(tool) => match Receipt::read(&self.receipt_path(version, tool)) {
                    Some(Ok(receipt)) => !receipt.executable.starts_with(&name),
                    Some(Err(_)) => false,
                    None => !self.receipt_path(version, tool).exists(),
                },
                None => stem == "work",
            };
            if is_left_over {
                let _ = fs::remove_dir_all(item.path());
            }
        }
        // These succeed only when they are empty.
        let _ = fs::remove_dir(folder.join(CACHE));
        let _ = fs::remove_dir(folder);
    }
}

impl LockedVersion<'_> {
    /// Copies an executable that needs no other file into the store, and checks the copy.
    pub fn add(
        &self,
        tool: Tool,
        executable: &Path,
        origin: Origin,
        build_options: Vec<String>,
    ) -> Result<PathBuf, Error> {
        let files = self.new_files(tool)?;
        let copy = files.path().join(tool.file_name());
        fs::copy(executable, &copy).map_err(failed_to("write", &copy))?;
        self.add_files(tool, files, &copy, origin, build_options)
    }

    /// Removes an entry, and returns whether there was one. A linked executable is left alone.
    pub fn remove(&self, tool: Tool) -> Result<bool, Error> {
        let receipt = self.store.receipt_path(self.version, tool);
        match fs::remove_file(&receipt) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            outcome => outcome.map(|()| true).map_err(failed_to("remove", &receipt)),
        }
    }

    /// Removes the version's downloads and logs.
    pub fn remove_cache(&self) -> Result<(), Error> {
        let cache = self.cache()?;
        fs::remove_dir_all(&cache).map_err(failed_to("remove", &cache))
    }

    pub(crate) fn cache(&self) -> Result<PathBuf, Error> {
        let cache = self.store.folder(self.version).join(CACHE);
        fs::create_dir_all(&cache).map_err(failed_to("create", &cache))?;
        Ok(cache)
    }

    pub(crate) fn new_work(&self) -> Result<TempDir, Error> {
        self.new_folder("work")
    }

    /// The folder in which an entry's files stay, so that they are checked where they will run.
    pub(crate) fn new_files(&self, tool: Tool) -> Result<TempDir, Error> {
        self.new_folder(tool.name())
    }

    /// Names are never reused, because the compiler of a killed run may still be writing.
    fn new_folder(&self, stem: &str) -> Result<TempDir, Error> {
        let folder = self.store.folder(self.version);
        let prefix = format!("{stem}.");
        tempfile::Builder::new()
            .prefix(&prefix)
            .tempdir_in(&folder)
            .map_err(failed_to("write to", &folder))
    }

    pub(crate) fn add_files(
        &self,
        tool: Tool,
        files: TempDir,
        executable: &Path,
        origin: Origin,
        build_options: Vec<String>,
    ) -> Result<PathBuf, Error> {
        let identity = verify_as(tool, executable, self.version, self.protocol)?;
        let file = File::options().read(true).write(cfg!(windows)).open(executable);
        file.and_then(|file| file.sync_all()).map_err(failed_to("write", executable))?;
        self.commit(tool, executable, identity.protocol, origin, build_options)?;
        let _ = files.keep();
        Ok(executable.to_owned())
    }

    /// Makes a checked executable the entry, in one step.
    pub(super) fn commit(
        &self,
        tool: Tool,
        executable: &Path,
        protocol: Option<u32>,
        origin: Origin,
        build_options: Vec<String>,
    ) -> Result<(), Error> {
        let folder = self.store.folder(self.version);
        let file = fs::metadata(executable).map_err(failed_to("read", executable))?;
        let receipt = Receipt {
            schema: SCHEMA,
            tool: tool.name().to_owned(),
            version: self.version.to_string(),
            protocol,
            origin,
            build_options,
            sha256: Digest::of_file(executable).map_err(failed_to("read", executable))?,
            executable: executable.strip_prefix(&folder).unwrap_or(executable).to_owned(),
            size: file.len(),
            modified: file.modified().ok(),
        };
        let (work, path) = (self.new_work()?, self.store.receipt_path(self.version, tool));
        let write = || {
            let draft = work.path().join("receipt");
            let mut file = File::create(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(&receipt)?)?;
            file.sync_all()?;
            drop(file);
            fs::rename(draft, &path)
        };
        write().map_err(failed_to("write", &path))
    }
}

impl Drop for LockedVersion<'_> {
    fn drop(&mut self) {
        self.store.sweep(self.version);
    }
}
