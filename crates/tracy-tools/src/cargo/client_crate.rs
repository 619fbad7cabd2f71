//! Getting a `tracy-client-sys` crate that no project need depend on.

use std::fs;
use std::path::PathBuf;

use cargo_metadata::MetadataCommand;
use tracy_install::CrateSearch;
use tracy_versions::{Version, VersionRange};

use super::graph::CLIENT_CRATE;
use super::home::unpacked_crate_folders;
use super::invoke::{Cargo, error_text, output_of};
use super::options::CargoOptions;
use crate::diagnostic::{Context, Diagnostic, Result};

/// One of `versions`, and its folder. The error is the reason why there is none.
pub fn find_client_crate(
    versions: VersionRange,
    search: CrateSearch,
) -> Result<(Version, PathBuf), String> {
    let offline = search != CrateSearch::Online;
    let cargo = Cargo::new(CargoOptions { offline, ..CargoOptions::default() });
    let found = cargo.and_then(|cargo| match search {
        CrateSearch::Unpacked => {
            find_unpacked(&cargo, versions).context("Cargo has not unpacked it")
        }
        _ => ask_cargo(&cargo, versions),
    });
    found.map_err(|error| {
        format!("cannot get `{CLIENT_CRATE}` {}: {}", versions.last, error.message)
    })
}

fn find_unpacked(cargo: &Cargo, versions: VersionRange) -> Option<(Version, PathBuf)> {
    (versions.first.patch..=versions.last.patch).rev().find_map(|patch| {
        let version = Version { patch, ..versions.last };
        let mut folders =
            unpacked_crate_folders(cargo, CLIENT_CRATE, &version.to_string()).into_iter();
        // Cargo writes this file last.
        Some((version, folders.find(|folder| folder.join(".cargo-ok").is_file())?))
    })
}

/// Cargo runs in the user's folder, so that their mirror or vendored crates are used.
fn ask_cargo(cargo: &Cargo, versions: VersionRange) -> Result<(Version, PathBuf)> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let manifest = scratch.path().join("Cargo.toml");
    let VersionRange { first, last } = versions;
    let text = format!(
        "[workspace]\n[package]\nname = 'fetch'\nversion = '0.0.0'\n[lib]\npath = 'unused.rs'\n\
         [dependencies]\n{CLIENT_CRATE} = '>={first}, <={last}'\n"
    );
    fs::write(&manifest, text).context("cannot write a temporary file")?;
    let mut command = cargo.command("metadata");
    command
        .args(["--format-version=1", "--color=never", "--quiet", "--manifest-path"])
        .arg(manifest);
    let output = output_of(command.args(["--filter-platform", tracy_install::HOST_TARGET]))?;
    if !output.status.success() {
        return Err(Diagnostic::error(
            error_text(&output).lines().next().unwrap_or("Cargo failed"),
        ));
    }
    let metadata = MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))?;
    let package = metadata.packages.iter().find(|package| package.name == CLIENT_CRATE);
    let package = package.context("Cargo does not list it")?;
    Ok((package.version.to_string().parse()?, package.manifest_path.with_file_name("").into()))
}
