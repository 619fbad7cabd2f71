//! Changing the store.
//!
//! A writer locks one version, fills a folder with a fresh name, verifies the executable there, and
//! renames its receipt into place. Any folder that no receipt names is garbage, and whoever holds the
//! lock removes it. So a killed installation needs no recovery.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tracy_versions::Version;

use super::receipt::{Origin, Receipt, SCHEMA};
use super::{LAYOUT, Store};
use crate::error::{Action, Error, failed_to};
use crate::verify::verify_as;
use crate::{Digest, Event, Tool, files};

const BUILDS: &str = "build";
const WORK: &str = "work";

/// The exclusive lock on one version in the store. Dropping it removes unused files.
#[derive(Debug)]
pub struct LockedVersion<'a> {
    store: &'a Store,
    version: Version,
    /// What a capture program must speak, as far as that is known.
    pub(crate) protocol: Option<u32>,
    _lock: File,
}

impl Store {
    /// Waits until nobody else changes `version`, and removes what killed runs have left.
    pub fn lock(
        &self,
        version: Version,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<LockedVersion<'_>, Error> {
        let top = self.root.join(LAYOUT);
        fs::create_dir_all(&top).map_err(failed_to(Action::Create, &top))?;
        let lock = self.open_lock(version).map_err(failed_to(Action::WriteTo, &top))?;
        if lock.try_lock().is_err() {
            events(Event::Waiting);
            lock.lock().map_err(failed_to(Action::Lock, &self.folder(version)))?;
        }
        self.clean(version);
        self.clean_unlocked_versions();
        let folder = self.folder(version);
        fs::create_dir_all(&folder).map_err(failed_to(Action::Create, &folder))?;
        let protocol = tracy_versions::release(version).map(|release| release.protocol);
        Ok(LockedVersion { store: self, version, protocol, _lock: lock })
    }

    /// Cleans every version that nobody is changing.
    pub(crate) fn clean_unlocked_versions(&self) {
        for version in self.versions() {
            if let Ok(lock) = self.open_lock(version)
                && lock.try_lock().is_ok()
            {
                self.clean(version);
            }
        }
    }

    /// Lock files are never removed: a process may be waiting on one.
    fn open_lock(&self, version: Version) -> io::Result<File> {
        File::create(self.root.join(LAYOUT).join(format!("{version}.lock")))
    }

    /// Removes the folders that no receipt names. One that is in use stays until the next time.
    fn clean(&self, version: Version) {
        let folder = self.folder(version);
        for item in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if item.file_name().to_str().is_some_and(|name| self.is_unused(version, name)) {
                let _ = fs::remove_dir_all(item.path());
            }
        }
        let can_resume =
            |dir: &PathBuf| Tool::ALL.iter().any(|tool| dir.join(tool.short_name()).exists());
        for dir in self.build_dirs(version).filter(|dir| !can_resume(dir)) {
            let _ = fs::remove_dir_all(dir);
        }
        // These succeed only when they are empty.
        let _ = fs::remove_dir(self.cache_dir(version).join(BUILDS));
        let _ = fs::remove_dir(self.cache_dir(version));
        let _ = fs::remove_dir(folder);
    }

    fn build_dirs(&self, version: Version) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.cache_dir(version).join(BUILDS)).into_iter().flatten();
        entries.flatten().map(|entry| entry.path())
    }

    /// Whether `name`, in the version's folder, is one of ours that nothing refers to.
    fn is_unused(&self, version: Version, name: &str) -> bool {
        let Some((stem, suffix)) = name.split_once('.') else { return false };
        let Some(tool) = Tool::from_name(stem) else { return stem == WORK };
        if suffix == "json" {
            return false;
        }
        let receipt_path = self.receipt_path(version, tool);
        match Receipt::read(&receipt_path) {
            Some(Ok(receipt)) => !receipt.executable.starts_with(name),
            // A newer tracy-tools may be able to read it.
            Some(Err(_)) => false,
            None => !receipt_path.exists(),
        }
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
        let dir = self.create_entry_dir(tool)?;
        let copy = dir.path().join(tool.file_name());
        fs::copy(executable, &copy).map_err(failed_to(Action::Write, &copy))?;
        self.add_dir(tool, dir, &copy, origin, build_options)
            .map_err(|error| error.renaming(&copy, tool.name().as_ref()))
    }

    /// Makes the client with this static library the entry.
    pub(crate) fn add_client(
        &self,
        library: &Path,
        protocol: u32,
        origin: Origin,
        defines: Vec<String>,
    ) -> Result<(), Error> {
        self.commit(Tool::Client, library, Some(protocol), origin, defines)
    }

    /// Programs and build folders remember a prefix, so each stays until the client is removed.
    pub(crate) fn client_prefix(&self, variant: &str) -> PathBuf {
        self.store.folder(self.version).join(format!("{}-{variant}", Tool::Client))
    }

    /// Removes an entry, and returns whether there was one. A linked executable is left alone.
    pub fn remove(&self, tool: Tool) -> Result<bool, Error> {
        let receipt = self.store.receipt_path(self.version, tool);
        let existed = receipt.exists();
        files::remove(&receipt)?;
        if tool == Tool::Client {
            let items =
                fs::read_dir(self.store.folder(self.version)).into_iter().flatten().flatten();
            for item in
                items.filter(|item| item.file_name().to_string_lossy().starts_with(tool.name()))
            {
                files::remove(&item.path())?;
            }
        }
        Ok(existed)
    }

    /// Removes the version's downloads, logs and unfinished builds.
    pub fn remove_cache(&self) -> Result<(), Error> {
        let cache = self.cache()?;
        fs::remove_dir_all(&cache).map_err(failed_to(Action::Remove, &cache))
    }

    pub(crate) fn cache(&self) -> Result<PathBuf, Error> {
        let cache = self.store.cache_dir(self.version);
        fs::create_dir_all(&cache).map_err(failed_to(Action::Create, &cache))?;
        Ok(cache)
    }

    /// The place for the source with this `id`, and for a folder of each tool that is built from it.
    ///
    /// It stays while it has such a folder.
    pub(crate) fn build_dir(&self, id: &Digest) -> PathBuf {
        self.store.cache_dir(self.version).join(BUILDS).join(id.short())
    }

    pub(crate) fn remove_builds_of(&self, tool: Tool) {
        for dir in self.store.build_dirs(self.version) {
            let _ = fs::remove_dir_all(dir.join(tool.short_name()));
        }
    }

    pub(crate) fn dependencies_dir(&self) -> PathBuf {
        self.store.dependencies_dir(self.version)
    }

    pub(crate) fn create_work_dir(&self) -> Result<TempDir, Error> {
        self.create_unique_dir(WORK)
    }

    /// The folder in which an entry's files stay, so that they are checked where they will run.
    pub(crate) fn create_entry_dir(&self, tool: Tool) -> Result<TempDir, Error> {
        self.create_unique_dir(tool.name())
    }

    /// Names are never reused, because a tool that a killed run was checking may still be running.
    fn create_unique_dir(&self, stem: &str) -> Result<TempDir, Error> {
        let folder = self.store.folder(self.version);
        let prefix = format!("{stem}.");
        tempfile::Builder::new()
            .prefix(&prefix)
            .tempdir_in(&folder)
            .map_err(failed_to(Action::WriteTo, &folder))
    }

    pub(crate) fn add_dir(
        &self,
        tool: Tool,
        dir: TempDir,
        executable: &Path,
        origin: Origin,
        build_options: Vec<String>,
    ) -> Result<PathBuf, Error> {
        let identity = verify_as(tool, executable, self.version, self.protocol)?;
        let file = File::options().read(true).write(cfg!(windows)).open(executable);
        file.and_then(|file| file.sync_all()).map_err(failed_to(Action::Write, executable))?;
        self.commit(tool, executable, identity.protocol, origin, build_options)?;
        let _ = dir.keep();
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
        let file = fs::metadata(executable).map_err(failed_to(Action::Read, executable))?;
        let receipt = Receipt {
            schema: SCHEMA,
            tool: tool.name().to_owned(),
            version: self.version.to_string(),
            protocol,
            origin,
            build_options,
            sha256: files::digest(executable)?,
            executable: executable.strip_prefix(&folder).unwrap_or(executable).to_owned(),
            size: file.len(),
            modified: file.modified().ok(),
        };
        // The draft is in a work folder, so that `clean` removes it if this process is killed.
        let work = self.create_work_dir()?;
        let path = self.store.receipt_path(self.version, tool);
        write_receipt(&receipt, &work.path().join("receipt"), &path)
            .map_err(failed_to(Action::Write, &path))
    }
}

fn write_receipt(receipt: &Receipt, draft: &Path, path: &Path) -> io::Result<()> {
    let mut file = File::create(draft)?;
    file.write_all(&serde_json::to_vec_pretty(receipt)?)?;
    file.sync_all()?;
    drop(file);
    fs::rename(draft, path)
}

impl Drop for LockedVersion<'_> {
    fn drop(&mut self) {
        self.store.clean(self.version);
    }
}
