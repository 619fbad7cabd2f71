//! `build`, which is also the first step of `run`, `test`, `bench` and `bundle`: check the project, then build it.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::cargo_args::CargoArgs;
use crate::cargo::{self, Build, Cargo, ClientNeed, LIBRARY_PATH, Purpose, Reporting};
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::fs::{create_folder, shell_word};
use crate::session::ProjectVersion;
use crate::{check, ui};

pub struct Built {
    pub build: Build,
    /// For the traces of executables that have no client.
    pub version: ProjectVersion,
    pub reporting: Reporting,
}

/// Prints the executables' paths.
pub fn command(args: CargoArgs) -> Result<u8> {
    let Built { build, reporting, .. } = build(args, Purpose::Build, &ClientNeed::Optional)?;
    // Cargo's messages have the paths, and other lines would spoil them.
    if !reporting.wants_json() {
        build.executables.iter().try_for_each(|one| ui::print_line(one.path.display()))?;
    }
    let dynamic = build.executables.iter().find(|one| one.shared_client.is_some());
    if let Some((name, folders)) =
        dynamic.and_then(|one| one.env.iter().find(|(name, _)| name == LIBRARY_PATH))
    {
        ui::note(format!(
            "its shared libraries are found with {}={}",
            name.display(),
            shell_word(folders.as_ref())
        ));
    }
    Ok(0)
}

/// Builds what `args` select, and prints the warnings.
pub fn build(args: CargoArgs, purpose: Purpose, need: &ClientNeed) -> Result<Built> {
    let flag = args.explicit;
    let cargo = Cargo::new(args.into())?;
    let built = build_with(&cargo, purpose, flag, need)?;
    print_all(&cargo, &built.build.warnings);
    Ok(built)
}

/// The same without the warnings. `flag` is the value of `--tracy`.
pub fn build_with(
    cargo: &Cargo,
    purpose: Purpose,
    flag: Option<Version>,
    need: &ClientNeed,
) -> Result<Built> {
    let build = check_and_build(cargo, purpose, flag, need)?;
    let version = ProjectVersion { folder: Some(cargo.start_folder()), flag };
    Ok(Built { build, version, reporting: cargo.options.reporting.clone() })
}

pub fn print_all(cargo: &Cargo, diagnostics: &[Diagnostic]) {
    let is_shown =
        |one: &&Diagnostic| one.severity > Severity::Note || !cargo.options.reporting.quiet;
    diagnostics.iter().filter(is_shown).for_each(ui::diagnostic);
}

fn check_and_build(
    cargo: &Cargo,
    purpose: Purpose,
    flag: Option<Version>,
    need: &ClientNeed,
) -> Result<Build> {
    let metadata = cargo.metadata()?;
    let (project, notes) = check::load_for_build(cargo, &metadata, purpose)?;
    print_all(cargo, &notes);
    let advice = Vec::from_iter(cargo::look_for_client(&project, need)?);
    let inspection = check::check_for_build(&project, flag)?;
    let build = cargo::build(&project, &inspection.protocols(), need)?;
    Ok(Build { warnings: [advice, inspection.findings, build.warnings].concat(), ..build })
}

/// Creates the folder that the user chose, or else `target/tracy`.
pub fn output_folder(build: &Build, chosen: Option<&Path>) -> Result<PathBuf> {
    let folder = chosen.map_or_else(|| build.target_dir.join("tracy"), Into::into);
    create_folder(&folder)?;
    Ok(folder)
}

/// `target/tracy/NAME-ENDING`, with the name of the program or of the kind of suite.
pub fn default_runs_folder(build: &Build, purpose: Purpose, ending: &str) -> PathBuf {
    let name = match purpose {
        Purpose::Test => "test",
        Purpose::Bench => "bench",
        Purpose::Run | Purpose::Build => &build.program().target_name,
    };
    build.target_dir.join(format!("tracy/{name}-{ending}"))
}
