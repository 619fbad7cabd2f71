//! The first step of `run`, `test`, `bench` and `bundle`: check the project, then build it.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::cargo_args::CargoArgs;
use crate::cargo::{self, Build, Cargo, Project, Purpose};
use crate::diagnostic::{Context, Result};
use crate::{check, ui};

/// Builds what `args` select, and prints the warnings.
pub fn build(args: CargoArgs, purpose: Purpose) -> Result<Build> {
    let flag = args.explicit;
    let build = check_and_build(&Cargo::new(args.into())?, purpose, flag)?;
    build.warnings.iter().for_each(ui::diagnostic);
    Ok(build)
}

fn check_and_build(cargo: &Cargo, purpose: Purpose, flag: Option<Version>) -> Result<Build> {
    let metadata = cargo.metadata()?;
    check::require_readable_lock_file(&metadata)?;
    let project = Project::load(cargo, &metadata, purpose)?;
    let inspection = check::check_for_build(&project, flag)?;
    let build = cargo::build(&project, &inspection.protocols())?;
    Ok(Build { warnings: [inspection.findings, build.warnings].concat(), ..build })
}

/// Creates the folder that the user chose, or else `target/tracy`.
pub fn output_folder(build: &Build, chosen: Option<&Path>) -> Result<PathBuf> {
    let folder = chosen.map_or_else(|| build.target_dir.join("tracy"), Into::into);
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create `{}`", folder.display()))?;
    Ok(folder)
}
