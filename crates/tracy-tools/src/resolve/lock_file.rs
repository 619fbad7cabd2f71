//! The Tracy clients in a `Cargo.lock`.

use std::path::{Path, PathBuf};

use tracy_install::environment::TRACY_TOOLS_VERSION;
use tracy_versions::LockedClient;

use super::client::identify;
use super::resolved::{Reason, Resolved};
use crate::cargo::{self, CLIENT_CRATE, Cargo, CargoOptions, Origin};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::fs::{read_text, short_path};

pub struct LockFile {
    path: PathBuf,
    /// The workspace's folder, which the file need not be in.
    root: PathBuf,
    text: String,
}

impl LockFile {
    /// That of the workspace at `root`.
    pub fn of(cargo: &Cargo, root: &Path) -> Result<Option<Self>> {
        Self::read(cargo::lock_file_of(cargo, root), root)
    }

    pub fn read(path: PathBuf, root: &Path) -> Result<Option<Self>> {
        let Some(text) = read_text(&path)? else { return Ok(None) };
        if let Some(line) = tracy_versions::conflict_marker_line(&text) {
            let message =
                format!("`{}` has a merge conflict marker on line {line}", short_path(&path));
            return Err(Diagnostic::error(message).with_code(Code::LockFileConflict).hint(
                "resolve the conflict, or take one side's file and let Cargo bring it up to date",
            ));
        }
        Ok(Some(Self { path, root: root.into(), text }))
    }

    pub fn clients(&self) -> Vec<LockedClient<'_>> {
        tracy_versions::locked_clients(&self.text)
    }

    /// Quicker than [`Self::clients`].
    pub fn has_client(&self) -> bool {
        memchr::memmem::find(self.text.as_bytes(), CLIENT_CRATE.as_bytes()).is_some()
    }

    pub fn is_used_directly(&self, name: &str) -> bool {
        tracy_versions::is_direct_dependency(&self.text, name)
    }

    /// `` `tracy-client-sys 0.31.0` in Cargo.lock, through `tracing-tracy` ``.
    pub fn describe(&self, client: &LockedClient) -> String {
        let through = client.through.map(|name| format!(", through `{name}`")).unwrap_or_default();
        format!("`{CLIENT_CRATE} {}` in {}{through}", client.version, short_path(&self.path))
    }

    /// The Tracy of its client, if it has one. Several are an error.
    pub fn resolve(&self) -> Result<Option<Resolved>> {
        let mut clients = self.clients();
        // The next build brings the library to the project's client.
        if clients.iter().filter(|client| !client.is_only_for_library).count() == 1 {
            clients.retain(|client| !client.is_only_for_library);
        }
        match &clients[..] {
            [] => Ok(None),
            [only] => {
                let find_folder = || cargo::locked_client_folder(&self.root, only.version);
                let origin = Origin::of_source(only.source);
                identify(only.version, origin, self.describe(only), find_folder).map(Some)
            }
            several => Err(self.several_clients_error(several)),
        }
    }

    fn several_clients_error(&self, clients: &[LockedClient]) -> Diagnostic {
        let origins = clients.iter().map(|client| {
            let description = self.describe(client);
            let Some(release) = tracy_versions::release_of_client_sys(client.version) else {
                return format!("one is {description}");
            };
            let tracy = Resolved::new(release.version, Reason::Client(description));
            format!("{} comes from {}", tracy.name(), tracy.reason)
        });
        let path = short_path(&self.path);
        Diagnostic::error(format!("{path} holds {} Tracy clients", clients.len()))
            .notes(origins)
            .hint("run `cargo tracy check --fix`")
            .hint(format!("or choose one with `{TRACY_TOOLS_VERSION}`"))
    }
}

/// The lock files from a folder upwards.
pub struct LockFiles<'a> {
    /// The folders with a `Cargo.toml`, nearest first.
    pub manifest_folders: Vec<&'a Path>,
    folders: std::path::Ancestors<'a>,
    /// The one that Cargo's configuration names, which stands for all others.
    moved: Option<PathBuf>,
}

impl<'a> LockFiles<'a> {
    pub fn above(start: &'a Path) -> Result<Self> {
        let manifest_folders =
            Vec::from_iter(start.ancestors().filter(|folder| folder.join("Cargo.toml").is_file()));
        let mut moved = None;
        if !manifest_folders.is_empty() {
            let cargo = Cargo { cwd: start.into(), ..Cargo::new(CargoOptions::default())? };
            moved = cargo::moved_lock_file(&cargo);
        }
        Ok(Self { manifest_folders, folders: start.ancestors(), moved })
    }

    /// The next one, and its workspace's folder.
    pub fn next(&mut self) -> Result<Option<(&'a Path, LockFile)>> {
        for folder in &mut self.folders {
            let path = match &self.moved {
                Some(moved) if self.manifest_folders.last() == Some(&folder) => moved.clone(),
                Some(_) => continue,
                None => folder.join("Cargo.lock"),
            };
            if let Some(lock) = LockFile::read(path, folder)? {
                return Ok(Some((folder, lock)));
            }
        }
        Ok(None)
    }
}
