//! A project's resolved dependencies, and where the source of a client is.

use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand};

use super::graph::CLIENT_CRATE;
use super::invoke::{Cargo, stdout_of};
use super::options::{CargoOptions, flag_for_each};
use super::select::folder_of;

#[derive(Clone, Copy)]
enum Features<'a> {
    /// The user's, and these.
    Selected(&'a [String]),
    All,
}

/// The folder of a client in `lock_file`. This downloads and changes nothing.
pub fn locked_client_folder(lock_file: &Path, version: &str) -> Option<PathBuf> {
    let mut cargo = Cargo::new(CargoOptions { frozen: true, ..CargoOptions::default() }).ok()?;
    cargo.cwd = lock_file.parent()?.to_owned();
    client_folder(&cargo, &[], version)
}

pub fn client_folder(cargo: &Cargo, features: &[String], version: &str) -> Option<PathBuf> {
    [Features::Selected(features), Features::All].into_iter().find_map(|features| {
        let metadata = resolve(cargo, features)?;
        let client = (metadata.packages.iter())
            .find(|p| p.name == CLIENT_CRATE && p.version.to_string() == version)?;
        Some(folder_of(client).to_owned())
    })
}

/// The dependencies with all features or, if Cargo cannot get those, with the selected ones.
pub fn full_metadata(cargo: &Cargo, features: &[String]) -> Option<Metadata> {
    resolve(cargo, Features::All).or_else(|| resolve(cargo, Features::Selected(features)))
}

fn resolve(cargo: &Cargo, features: Features) -> Option<Metadata> {
    let platform = cargo.options.platform.as_deref().unwrap_or(tracy_install::HOST_TARGET);
    let mut command = cargo.command("metadata");
    command.args(["--format-version=1", &format!("--filter-platform={platform}")]);
    match features {
        Features::Selected(ours) => {
            command.args(flag_for_each("features", ours.iter().chain(&cargo.options.features)))
        }
        Features::All => command.arg("--all-features"),
    };
    MetadataCommand::parse(stdout_of(&mut command).ok()?).ok()
}
