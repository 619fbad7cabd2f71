//! A project's resolved dependencies, and where the source of a client is.

use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand};

use super::graph::CLIENT_CRATE;
use super::invoke::{Cargo, stdout_of};
use super::options::{CargoOptions, flag_for_each};
use super::select::folder_of;

#[derive(Clone, Copy)]
enum Features {
    Selected,
    All,
}

/// The folder of a client in the lock file of the workspace at `root`. This downloads and changes nothing.
pub fn locked_client_folder(root: &Path, version: &str) -> Option<PathBuf> {
    let mut cargo = Cargo::new(CargoOptions { frozen: true, ..CargoOptions::default() }).ok()?;
    cargo.cwd = root.to_owned();
    client_folder(&cargo, &[], version)
}

pub fn client_folder(cargo: &Cargo, features: &[String], version: &str) -> Option<PathBuf> {
    [Features::Selected, Features::All].into_iter().find_map(|own| {
        let metadata = resolve(cargo, own, features)?;
        let client = (metadata.packages.iter())
            .find(|p| p.name == CLIENT_CRATE && p.version.to_string() == version)?;
        Some(folder_of(client).to_owned())
    })
}

/// The dependencies with all features or, if Cargo cannot get those, with the selected ones.
pub fn full_metadata(cargo: &Cargo, features: &[String]) -> Option<Metadata> {
    resolve(cargo, Features::All, features).or_else(|| selected_metadata(cargo, features))
}

/// The dependencies with the user's features and these.
pub fn selected_metadata(cargo: &Cargo, features: &[String]) -> Option<Metadata> {
    resolve(cargo, Features::Selected, features)
}

/// `--all-features` covers only the workspace's own, so `added` may name those of dependencies.
fn resolve(cargo: &Cargo, own: Features, added: &[String]) -> Option<Metadata> {
    let platform = cargo.options.platform.as_deref().unwrap_or(tracy_install::HOST_TARGET);
    let mut command = cargo.command("metadata");
    command.args(["--format-version=1", &format!("--filter-platform={platform}")]);
    command.args(flag_for_each("features", added.iter().chain(&cargo.options.features)));
    if matches!(own, Features::All) || cargo.options.all_features {
        command.arg("--all-features");
    }
    MetadataCommand::parse(stdout_of(&mut command).ok()?).ok()
}
