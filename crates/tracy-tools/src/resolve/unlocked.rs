//! The client that a build gets although the lock file does not show it.
//!
//! That is so where a dependency's Tracy feature is turned on for the build, and before there is a lock file.
//! Only Cargo can tell, which takes far too long for a shim, so `remembered` keeps the answer.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use toml::{Table, Value};
use tracy_install::Environment;
use tracy_versions::LIBRARY_CRATE;

use super::client::identify;
use super::lock_file::LockFile;
use super::remembered;
use super::resolved::Resolved;
use crate::cargo::{
    self, CLIENT_CRATE, Cargo, CargoOptions, FRAMEWORKS, Project, Purpose, WRAPPER_CRATE,
};
use crate::diagnostic::{Code, Result};
use crate::fs::{read_text, write_atomically};
use crate::ui;

/// Cargo's own would let a dead registry hold a shim up for minutes.
const NETWORK_LIMITS: [&str; 2] = ["http.timeout=10", "net.retry=1"];

/// Whether Cargo's answer may differ from that of `lock`, for the package in `folder`.
pub fn is_possible(folder: &Path, lock: Option<&LockFile>) -> bool {
    // A shim waits, so nothing is parsed until a search of the text has found a reason.
    let mut names = Vec::from_iter(FRAMEWORKS.iter().map(|framework| framework.name));
    if lock.is_some_and(|lock| names.iter().any(|name| lock.is_used_directly(name))) {
        return true;
    }
    if !lock.is_some_and(LockFile::has_client) {
        names.extend([LIBRARY_CRATE, WRAPPER_CRATE, CLIENT_CRATE, "tracing-tracy"]);
    }
    // The manifest may be newer than the lock file. Without one, other manifests may be what counts.
    let text = read_text(&folder.join("Cargo.toml")).ok().flatten().unwrap_or_default();
    let is_wanted = |key: &str, entry: &Value| {
        names.contains(&entry.get("package").and_then(Value::as_str).unwrap_or(key))
            || lock.is_none() && entry.get("path").or(entry.get("workspace")).is_some()
    };
    (lock.is_none() || names.iter().any(|name| text.contains(name)))
        && text.parse().is_ok_and(|manifest: Table| {
            let has_members =
                manifest.get("workspace").is_some_and(|all| all.get("members").is_some());
            lock.is_none() && has_members || has_dependency(&manifest, &is_wanted)
        })
}

fn has_dependency(table: &Table, is_wanted: &dyn Fn(&str, &Value) -> bool) -> bool {
    let entries = |key| table.get(key).and_then(Value::as_table).into_iter().flatten();
    let mut dependencies = entries("dependencies").chain(entries("dev-dependencies"));
    let mut inner = entries("target").map(|(_, target)| target).chain(table.get("workspace"));
    dependencies.any(|(key, entry)| is_wanted(key, entry))
        || inner.any(|inner| inner.as_table().is_some_and(|inner| has_dependency(inner, is_wanted)))
}

/// Asks for the package in `folder`, or else for its whole workspace. `None` means that the lock file decides.
pub fn ask_cargo(folder: &Path) -> Result<Option<Resolved>> {
    ui::status("Asking", "Cargo which Tracy client this project gets");
    let options = CargoOptions {
        offline: Environment::default().is_offline(),
        config: NETWORK_LIMITS.map(String::from).into(),
        ..CargoOptions::default()
    };
    let cargo = Cargo { cwd: folder.into(), ..Cargo::new(options)? };
    let metadata = cargo.metadata()?;
    let root = metadata.workspace_root.as_std_path();
    let lock_files = cargo::possible_lock_files(&cargo, root);
    let before = Vec::from_iter(lock_files.iter().map(|path| std::fs::read(path).ok()));

    let mut offline = cargo.clone();
    offline.options.offline = true;
    // What is downloaded may be older than what a build would get, so it comes second.
    let mut answer = resolve(&cargo, &metadata);
    if !cargo.options.offline {
        answer = answer.or_else(|error| resolve(&offline, &metadata).or(Err(error)));
    }

    // Cargo cannot resolve without writing a missing or stale lock file, and this is only a question.
    let mut client_in_new_lock = Ok(None);
    for (path, before) in lock_files.iter().zip(before) {
        if std::fs::read(path).ok() == before {
            continue;
        }
        client_in_new_lock = LockFile::read(path.clone(), root)
            .and_then(|lock| lock.map_or(Ok(None), |lock| lock.resolve()));
        match before {
            Some(bytes) => write_atomically(path, |out| out.write_all(&bytes))?,
            None => std::fs::remove_file(path)?,
        }
    }
    let Answer { client, mut inputs } = answer?;
    let client = if client.is_some() { client } else { client_in_new_lock? };
    inputs.extend(lock_files);
    remembered::write(folder, &inputs, client.as_ref());
    Ok(client)
}

struct Answer {
    client: Option<Resolved>,
    /// The manifests and the configuration that it follows from, with the files that do not exist yet.
    inputs: Vec<PathBuf>,
}

fn resolve(cargo: &Cargo, metadata: &Metadata) -> Result<Answer> {
    let mut whole = cargo.clone();
    whole.options.workspace = true;
    let mut project = Project::load(cargo, metadata, Purpose::Build)?;
    if !project.has_client() {
        project = Project::load(&whole, metadata, Purpose::Test)?;
    }
    // A failure may pass, so it is not remembered.
    if let Some(failure) =
        project.notes.iter().find(|note| note.code == Some(Code::UnresolvedFeature))
    {
        return Err(failure.clone());
    }
    let members = metadata.packages.iter().map(|package| package.manifest_path.clone().into());
    let folders = project.graph.local_folders().chain([project.root().into()]);
    let manifests = folders.map(|folder| folder.join("Cargo.toml")).chain(members);
    let inputs = manifests.chain(cargo::config_candidates(cargo).into_iter().flatten()).collect();
    Ok(Answer { client: client_of(&project)?, inputs })
}

/// A new release of a crate can change the answer, and no file shows that. A build or a check does.
pub fn forget_if_outdated(project: &Project) {
    if let Some(folder) = project.cargo.manifest_folder()
        && let Ok(Some(client)) = client_of(project)
        && remembered::read(&folder)
            .is_some_and(|known| known.is_none_or(|known| known.version != client.version))
    {
        remembered::forget(&folder);
    }
}

/// The client that the features of dependencies bring, if any were turned on.
fn client_of(project: &Project) -> Result<Option<Resolved>> {
    let features = &project.selection.dependency_features;
    let client = project.clients().find(|client| !client.is_only_for_library);
    let Some(client) = client.filter(|_| !features.is_empty()) else { return Ok(None) };
    let version = client.version.to_string();
    let description =
        format!("`{} {version}`, which `{}` brings", CLIENT_CRATE, features.join(","));
    let find_folder =
        || client.path().or_else(|| cargo::client_folder(project.cargo, features, &version));
    identify(&version, client.origin(), description, find_folder).map(Some)
}
