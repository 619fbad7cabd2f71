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
use crate::cargo::{
    self, CLIENT_CRATE, Cargo, CargoOptions, FRAMEWORKS, LIBRARY_CRATE, Project, Purpose,
    WRAPPER_CRATE,
};
use crate::diagnostic::{Code, Result};
use crate::fs::read_text;

/// Whether Cargo's answer may differ from that of `lock`, for the package in `folder`.
pub fn is_possible(folder: &Path, lock: Option<&LockFile>) -> bool {
    // A shim waits, so nothing is parsed until a search of the text has found a reason.
    let mut names = Vec::from_iter(FRAMEWORKS.iter().map(|framework| framework.name));
    let is_in_lock = lock.is_some_and(|lock| names.iter().any(|name| lock.is_used_directly(name)));
    if !lock.is_some_and(LockFile::has_client) {
        names.extend([LIBRARY_CRATE, WRAPPER_CRATE, CLIENT_CRATE, "tracing-tracy"]);
    }
    // The manifest may be newer than the lock file.
    if !is_in_lock && !is_in_manifest(folder, &names) {
        return false;
    }
    match &lock.map(LockFile::clients).unwrap_or_default()[..] {
        [] => true,
        // The library would follow a dependency's client.
        [only] => only.through == Some(LIBRARY_CRATE),
        _ => false,
    }
}

fn is_in_manifest(folder: &Path, names: &[&str]) -> bool {
    let text = read_text(&folder.join("Cargo.toml")).ok().flatten().unwrap_or_default();
    names.iter().any(|name| text.contains(name))
        && text.parse().is_ok_and(|manifest| has_dependency(&manifest, names))
}

fn has_dependency(table: &Table, names: &[&str]) -> bool {
    let entries = |key| table.get(key).and_then(Value::as_table).into_iter().flatten();
    let mut dependencies = entries("dependencies").chain(entries("dev-dependencies"));
    let mut inner = entries("target").map(|(_, target)| target).chain(table.get("workspace"));
    dependencies.any(|(key, entry)| {
        names.contains(&entry.get("package").and_then(Value::as_str).unwrap_or(key))
    }) || inner.any(|inner| inner.as_table().is_some_and(|inner| has_dependency(inner, names)))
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
        format!("`{} {version}`, which `{}` brings", CLIENT_CRATE, features.join(","));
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
