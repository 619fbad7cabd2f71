//! Builds a Cargo project for profiling: optimised, with line tables and a private Tracy client.

mod args;
mod clients;
mod compile;
mod config;
mod flags;
mod inspect;
mod invoke;
mod locate;
mod repair;
mod run_env;
mod select;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use args::CargoArgs;
use cargo_metadata::semver::Version;
pub use inspect::{Inspection, check};
pub use locate::locked_client_folder;
pub use repair::fix;

use self::clients::Graph;
use self::config::Config;
use self::inspect::Asker;
use self::invoke::Cargo;
use self::run_env::RunEnv;
use self::select::Selection;
use crate::error::{Error, Result};
use crate::lockstep::Finding;

/// Our flags make every crate differ from an ordinary build, so ours goes in a folder of its own.
const BUILD_FOLDER: &str = "tracy-build";

/// Which Cargo command the build stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Test,
    Bench,
}

#[derive(Debug)]
pub struct Build {
    pub workspace_root: PathBuf,
    /// The project's ordinary target folder. The build is in a folder inside it.
    pub target_dir: PathBuf,
    /// At least one has a client. For [`Purpose::Run`] there is exactly one.
    pub executables: Vec<Executable>,
    /// For the command to print.
    pub warnings: Vec<Finding>,
}

impl Build {
    /// The one executable of a build for [`Purpose::Run`].
    pub fn program(&self) -> &Executable {
        &self.executables[0]
    }
}

#[derive(Debug)]
pub struct Executable {
    pub path: PathBuf,
    pub target_name: String,
    pub package_dir: PathBuf,
    pub package_version: String,
    /// The target triple that it was built for.
    pub platform: String,
    /// What Cargo passes ahead of the user's arguments.
    pub args: Vec<OsString>,
    /// What Cargo adds to the inherited environment.
    pub env: Vec<(OsString, OsString)>,
    pub working_dir: PathBuf,
    /// The version of `tracy-client-sys` whose client is linked in.
    pub client_sys: Option<Version>,
    /// That client's protocol, from the catalog or its own headers.
    pub protocol: Option<u32>,
}

impl Executable {
    /// A command that starts it as Cargo would.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.args).envs(self.env.iter().cloned()).current_dir(&self.working_dir);
        command
    }
}

/// Builds what `args` select. Cargo's progress and diagnostics go to stderr.
pub fn build(args: &CargoArgs, purpose: Purpose) -> Result<Build> {
    build_with(&Cargo::from_process(args)?, purpose)
}

/// Cargo adds a folder above the profile's only for a chosen `--target`, wherever that was chosen.
fn platform_of<'a>(executable: &'a Path, build_dir: &Path) -> &'a str {
    let below = executable.parent().and_then(|folder| folder.strip_prefix(build_dir).ok());
    let mut folders = below.into_iter().flatten().filter_map(|name| name.to_str());
    match (folders.next(), folders.next()) {
        (Some(triple), Some(profile)) if !["deps", "examples"].contains(&profile) => triple,
        _ => tracy_install::HOST_TARGET,
    }
}

fn build_with(cargo: &Cargo, purpose: Purpose) -> Result<Build> {
    let metadata = cargo.metadata()?;
    let selection = Selection::new(cargo, &metadata, purpose)?;
    let graph = Graph::of(cargo, &selection)?;
    graph.require_client(cargo, &selection)?;
    let inspection = inspect::inspect(cargo, &metadata, &selection, &graph, Asker::Build)?;
    let errors = inspection.findings.iter().filter(|finding| finding.is_error);
    // Of several conflicts, only one carries the remedy.
    if let Some(error) = errors.min_by_key(|error| error.fix.is_empty() && error.hints.is_empty()) {
        return Err(error.to_error());
    }

    let config = Config::load(cargo)?;
    let target_dir = match &cargo.args.target_dir {
        Some(folder) => cargo.cwd.join(folder),
        None => metadata.target_directory.clone().into(),
    };
    let build_dir = target_dir.join(BUILD_FOLDER);
    let output = compile::compile(cargo, &config, &selection, &build_dir)?;

    let run_env = RunEnv::new(cargo, &config, &output, &build_dir)?;
    let mut executables = Vec::new();
    for (package, artifact, path) in output.executables(&selection) {
        let package_dir = select::folder_of(package);
        let client = match graph.enabled_clients(package).pop() {
            Some(client) if output.holds_client(path)? => Some(client),
            _ => None,
        };
        let identified = client.as_ref().and_then(|client| inspection.clients.get(client.printed));
        executables.push(Executable {
            path: path.to_owned(),
            target_name: artifact.target.name.clone(),
            args: Vec::from_iter((purpose == Purpose::Bench).then(|| "--bench".into())),
            env: run_env.of(package, artifact, path)?,
            working_dir: if purpose == Purpose::Run { &cargo.cwd } else { package_dir }.to_owned(),
            package_dir: package_dir.to_owned(),
            package_version: package.version.to_string(),
            platform: platform_of(path, &build_dir).into(),
            protocol: identified.and_then(|client| client.tracy.protocol),
            client_sys: client.map(|client| client.version.clone()),
        });
    }
    if executables.is_empty() {
        return Err(Error::new("Cargo built no executable to run")
            .hint("choose other targets, as with `--tests`, `--benches` or `--bin NAME`"));
    }
    if executables.iter().all(|executable| executable.client_sys.is_none()) {
        return Err(clients::unused(&executables));
    }

    let mut warnings = inspection.findings;
    warnings.extend(output.has_outside_client().then(|| {
        let message = "the Tracy client is the library that `TRACY_CLIENT_LIB` names";
        Finding::new("outside-client", false, message.into())
            .note("it broadcasts on the network unless it was built with `TRACY_NO_BROADCAST`")
    }));
    Ok(Build {
        workspace_root: metadata.workspace_root.clone().into(),
        target_dir,
        executables,
        warnings,
    })
}

/// `` `a`, `b` ``, for a message.
fn quoted_list(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
