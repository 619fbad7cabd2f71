//! Where the source of a client is.

use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand};

use super::args::{CargoArgs, valued};
use super::invoke::{Cargo, stdout_of};
use super::select::folder_of;
use crate::lockstep::CLIENT_CRATE;

/// The folder of a client in `lock_file`. This downloads and changes nothing.
pub fn locked_client_folder(lock_file: &Path, version: &str) -> Option<PathBuf> {
    let args = CargoArgs { frozen: true, ..CargoArgs::default() };
    let cwd = lock_file.parent()?.to_owned();
    client_folder(&Cargo { cwd, ..Cargo::from_process(&args).ok()? }, &[], version)
}

pub fn client_folder(cargo: &Cargo, features: &[String], version: &str) -> Option<PathBuf> {
    resolutions(cargo, features, false).find_map(|metadata| {
        let client = (metadata.packages.iter())
            .find(|p| p.name == CLIENT_CRATE && p.version.to_string() == version)?;
        Some(folder_of(client).to_owned())
    })
}

/// The dependencies with the chosen features and with all, as far as Cargo can get them.
pub fn resolutions(
    cargo: &Cargo,
    features: &[String],
    all_first: bool,
) -> impl Iterator<Item = Metadata> {
    let platform = cargo.args.target.as_deref().unwrap_or(tracy_install::HOST_TARGET);
    let chosen = valued("features", features.iter().chain(&cargo.args.features)).collect();
    let mut attempts = [chosen, vec!["--all-features".to_owned()]];
    if all_first {
        attempts.reverse();
    }
    attempts.into_iter().filter_map(move |flags: Vec<String>| {
        let mut command = cargo.command("metadata");
        command.args(["--format-version=1", &format!("--filter-platform={platform}")]).args(flags);
        MetadataCommand::parse(stdout_of(&mut command).ok()?).ok()
    })
}
