//! The first step of `run`, `test`, `bench` and `bundle`: check the project, then build it.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::cargo_args::CargoArgs;
use crate::cargo::{self, Build, Cargo, ClientNeed, Project, Purpose};
use crate::diagnostic::{Context, Result};
use crate::session::ProjectVersion;
use crate::{check, ui};

pub struct Built {
    pub build: Build,
    /// For the traces of executables that have no client.
    pub version: ProjectVersion,
}

/// Builds what `args` select, and prints the warnings.
pub fn build(args: CargoArgs, purpose: Purpose, need: &ClientNeed) -> Result<Built> {
    let flag = args.explicit;
    let cargo = Cargo::new(args.into())?;
    let build = check_and_build(&cargo, purpose, flag, need)?;
    build.warnings.iter().for_each(ui::diagnostic);
    Ok(Built { build, version: ProjectVersion { folder: Some(cargo.start_folder()), flag } })
}

fn check_and_build(
    cargo: &Cargo,
    purpose: Purpose,
    flag: Option<Version>,
    need: &ClientNeed,
) -> Result<Build> {
    let metadata = cargo.metadata()?;
    check::require_readable_lock_file(&metadata)?;
    let project = Project::load(cargo, &metadata, purpose)?;
    let advice = Vec::from_iter(cargo::look_for_client(&project, need)?);
    let inspection = check::check_for_build(&project, flag)?;
    let build = cargo::build(&project, &inspection.protocols(), need)?;
    Ok(Build { warnings: [advice, inspection.findings, build.warnings].concat(), ..build })
}

/// Creates the folder that the user chose, or else `target/tracy`.
pub fn output_folder(build: &Build, chosen: Option<&Path>) -> Result<PathBuf> {
    let folder = chosen.map_or_else(|| build.target_dir.join("tracy"), Into::into);
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create `{}`", folder.display()))?;
    Ok(folder)
}
