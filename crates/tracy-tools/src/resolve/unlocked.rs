//! The client that a build gets although the lock file does not show it.
//!
//! That is so where a dependency's Tracy feature is turned on for the build, and before there is a lock file.
//! Only Cargo can tell, which takes far too long for a shim, so `remembered` keeps the answer.

use std::path::{Path, PathBuf};

use toml::{Table, Value};
use tracy_install::Environment;

use super::client::identify;
use super::lock_file::LockFile;
use super::remembered;
use super::resolved::Resolved;
use crate::cargo::{self, Cargo, CargoOptions, FRAMEWORKS, LIBRARY_CRATE, Project, Purpose};
use crate::diagnostic::{Code, Result};
use crate::fs::read_text;

/// Whether Cargo's answer may differ from that of `lock`, for the package in `folder`.
pub fn is_possible(folder: &Path, lock: Option<&LockFile>) -> bool {
    let clients = lock.map(LockFile::clients).unwrap_or_default();
    match &clients[..] {
        [] => {}
        // The library would follow a dependency's client.
        [only] if only.through == Some(LIBRARY_CRATE) => {}
        _ => return false,
    }
    let is_wanted = |name: &str| {
        FRAMEWORKS.iter().any(|framework| framework.name == name)
            || clients.is_empty() && name.contains("tracy")
    };
    // The manifest may be newer than the lock file.
    lock.is_some_and(|lock| {
        FRAMEWORKS.iter().any(|framework| lock.is_used_directly(framework.name))
    }) || read_text(&folder.join("Cargo.toml")).ok().flatten().is_some_and(|text| {
        text.parse().is_ok_and(|manifest| has_dependency(&manifest, &is_wanted))
    })
}

fn has_dependency(table: &Table, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    let entries = |key| table.get(key).and_then(Value::as_table).into_iter().flatten();
    let mut dependencies = entries("dependencies").chain(entries("dev-dependencies"));
    let mut inner = entries("target").map(|(_, target)| target).chain(table.get("workspace"));
    dependencies
        .any(|(key, entry)| is_wanted(entry.get("package").and_then(Value::as_str).unwrap_or(key)))
        || inner.any(|inner| inner.as_table().is_some_and(|inner| has_dependency(inner, is_wanted)))
}

/// Asks for the package in `folder`, or else for its whole workspace. `None` means that the lock file decides,
/// which Cargo has then brought up to date.
pub fn ask_cargo(folder: &Path) -> Result<Option<Resolved>> {
    let offline = Environment::default().is_offline();
    let mut cargo = Cargo::new(CargoOptions { offline, ..CargoOptions::default() })?;
    cargo.cwd = folder.into();
    cargo.options.reporting.quiet = true;
    let metadata = cargo.metadata()?;
    let mut whole = cargo.clone();
    whole.options.workspace = true;

    let mut project = Project::load(&cargo, &metadata, Purpose::Build)?;
    if !project.has_client() {
        project = Project::load(&whole, &metadata, Purpose::Test)?;
    }
    // A failure may pass, so it is not remembered.
    if let Some(failure) =
        project.notes.iter().find(|note| note.code == Some(Code::UnresolvedFeature))
    {
        return Err(failure.clone());
    }
    let client = client_of(&project)?;
    remembered::write(folder, &inputs(&project), client.as_ref());
    Ok(client)
}

/// Keeps the shims up to date with a build, as a new release of a crate can change the answer.
pub fn remember_client(project: &Project) {
    let options = &project.cargo.options;
    let is_plain =
        options.packages.is_empty() && options.features.is_empty() && options.platform.is_none();
    if is_plain
        && let Some(folder) = project.cargo.manifest_folder()
        && let Ok(Some(client)) = client_of(project)
    {
        remembered::write(&folder, &inputs(project), Some(&client));
    }
}

/// The client that the features of dependencies bring, if any were turned on.
fn client_of(project: &Project) -> Result<Option<Resolved>> {
    let features = &project.selection.dependency_features;
    let client = project.clients().find(|client| !client.is_only_for_library);
    let Some(client) = client.filter(|_| !features.is_empty()) else { return Ok(None) };
    let version = client.version.to_string();
    let description =
        format!("`{} {version}`, which `{}` brings", cargo::CLIENT_CRATE, features.join(","));
    let find_folder =
        || client.path().or_else(|| cargo::client_folder(project.cargo, features, &version));
    identify(&version, client.origin(), description, find_folder).map(Some)
}

/// The files that the answer follows from.
fn inputs(project: &Project) -> Vec<PathBuf> {
    let manifests =
        project.metadata.packages.iter().map(|package| package.manifest_path.clone().into());
    let files = [project.lock_file(), project.root().join("Cargo.toml")].into_iter();
    files.chain(manifests).chain(cargo::config_files(project.cargo)).collect()
}
