//! The Tracy clients in a `Cargo.lock`.

use std::path::{Path, PathBuf};

use tracy_install::environment::TRACY_TOOLS_VERSION;
use tracy_versions::LockedClient;

use super::client::identify;
use super::resolved::{Reason, Resolved};
use crate::cargo::{self, CLIENT_CRATE, Origin};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::fs::{read_text, short_path};

pub struct LockFile {
    path: PathBuf,
    text: String,
}

impl LockFile {
    pub fn read_in(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join("Cargo.lock");
        let Some(text) = read_text(&path)? else { return Ok(None) };
        if let Some(line) = tracy_versions::conflict_marker_line(&text) {
            let message =
                format!("`{}` has a merge conflict marker on line {line}", short_path(&path));
            return Err(Diagnostic::error(message).with_code(Code::LockFileConflict).hint(
                "resolve the conflict, or take one side's file and let Cargo bring it up to date",
            ));
        }
        Ok(Some(Self { path, text }))
    }

    pub fn clients(&self) -> Vec<LockedClient<'_>> {
        tracy_versions::locked_clients(&self.text)
    }

    /// `` `tracy-client-sys 0.31.0` in Cargo.lock, through `tracing-tracy` ``.
    pub fn describe(&self, client: &LockedClient) -> String {
        let through = client.through.map(|name| format!(", through `{name}`")).unwrap_or_default();
        format!("`{CLIENT_CRATE} {}` in {}{through}", client.version, short_path(&self.path))
    }

    /// The Tracy of its client, if it has one. Several are an error.
    pub fn resolve(&self) -> Result<Option<Resolved>> {
        match &self.clients()[..] {
            [] => Ok(None),
            [only] => {
                let find_folder = || cargo::locked_client_folder(&self.path, only.version);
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
