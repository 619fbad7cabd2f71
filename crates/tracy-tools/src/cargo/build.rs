//! Builds a project, and describes the executables.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::semver::Version;

use super::compile::compile;
use super::config::Config;
use super::dependency_features::hints_for_optional;
use super::missing_client::ClientNeed;
use super::options::Purpose;
use super::project::Project;
use super::run_env::RunEnv;
use super::select::folder_of;
use super::{dsym, runner};
use crate::diagnostic::{Context, Diagnostic, Result, quoted_list};

/// Our flags make every crate differ from an ordinary build, so ours goes in a folder of its own.
const BUILD_FOLDER: &str = "tracy-build";
/// Where criterion keeps its results.
pub const CRITERION_HOME: &str = "CRITERION_HOME";

#[derive(Debug)]
pub struct Build {
    pub workspace_root: PathBuf,
    /// The project's ordinary target folder. The build is in a folder inside it.
    pub target_dir: PathBuf,
    /// Never empty. For [`Purpose::Run`] there is exactly one.
    pub executables: Vec<Executable>,
    /// Those of the packages that come from a path, whether or not they were built.
    pub local_folders: Vec<PathBuf>,
    /// For the command to print.
    pub warnings: Vec<Diagnostic>,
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
    /// The program and the arguments that Cargo starts it through, if any.
    pub runner: Vec<OsString>,
    /// Its client, if that is a shared library.
    pub shared_client: Option<PathBuf>,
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
    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut line = self.runner.iter().map(OsString::as_os_str).chain([self.path.as_os_str()]);
        let mut command = Command::new(line.next().unwrap_or_default());
        command.args(line).args(&self.args).args(arguments);
        command.envs(self.env.iter().cloned()).current_dir(&self.working_dir);
        command
    }
}

/// Cargo's progress and diagnostics go to stderr. `protocols` has those of the project's clients, by their id.
pub fn build(
    project: &Project,
    protocols: &BTreeMap<String, u32>,
    need: &ClientNeed,
) -> Result<Build> {
    let Project { cargo, metadata, selection, graph, .. } = project;
    let config = Config::load(cargo)?;
    let target_dir = match &cargo.options.target_dir {
        Some(folder) => cargo.cwd.join(folder),
        None => metadata.target_directory.clone().into(),
    };
    let build_dir = target_dir.join(BUILD_FOLDER);
    let output = compile(project, &config, &build_dir)?;

    let run_env = RunEnv::new(cargo, &config, &output, &build_dir)?;
    let purpose = selection.purpose;
    let mut executables = Vec::new();
    for (package, artifact, path) in output.executables(selection) {
        let package_dir = folder_of(package);
        dsym::name_after(path)
            .with_context(|| format!("cannot write into `{}.dSYM`", path.display()))?;
        let client = match graph.enabled_clients(package).pop() {
            Some(client) if output.links_client(path)? => Some(client),
            _ => None,
        };
        let (platform, profile_dir) =
            place_of(path, &build_dir, cargo.options.profile_for(purpose));
        let mut env = run_env.of(package, artifact, &profile_dir)?;
        if purpose == Purpose::Bench && cargo.var(CRITERION_HOME).is_none() {
            // Criterion would start Cargo to find this folder, and that would be recorded too.
            env.insert(0, (CRITERION_HOME.into(), target_dir.join("criterion").into()));
        }
        executables.push(Executable {
            runner: runner::find(cargo, &config, platform)?,
            shared_client: output.shared_client.clone(),
            path: path.to_owned(),
            target_name: artifact.target.name.clone(),
            args: if purpose == Purpose::Bench { vec!["--bench".into()] } else { Vec::new() },
            env,
            working_dir: if purpose == Purpose::Run { &cargo.cwd } else { package_dir }.to_owned(),
            package_dir: package_dir.to_owned(),
            package_version: package.version.to_string(),
            platform: platform.into(),
            protocol: client.as_ref().and_then(|client| protocols.get(client.id).copied()),
            client_sys: client.map(|client| client.version),
        });
    }
    if executables.is_empty() {
        return Err(Diagnostic::error("Cargo built no executable")
            .hint("choose other targets, as with `--tests`, `--benches` or `--bin NAME`"));
    }

    let mut warnings = Vec::from_iter(output.has_external_client().then(external_client_warning));
    if project.has_client() && executables.iter().all(|executable| executable.client_sys.is_none())
    {
        let mut problem = unlinked_client(&executables);
        problem.hints.splice(..0, hints_for_optional(selection));
        warnings.push(need.judge(problem)?);
    }
    let declared = metadata.packages.iter().flat_map(|package| &package.dependencies);
    let declared = declared.filter_map(|dependency| Some(dependency.path.clone()?.into()));
    let local_folders = graph.local_folders().chain(declared).collect();
    let workspace_root = project.root().to_owned();
    Ok(Build { workspace_root, target_dir, executables, local_folders, warnings })
}

/// The platform of an executable, and the folder of its profile. Cargo adds a folder above that one only for a
/// chosen `--target`, wherever that was chosen.
fn place_of<'a>(executable: &'a Path, build_dir: &Path, profile: &str) -> (&'a str, PathBuf) {
    let profile_folder = match profile {
        "dev" | "test" => "debug",
        "bench" => "release",
        other => other,
    };
    let first =
        executable.strip_prefix(build_dir).ok().and_then(|below| below.iter().next()?.to_str());
    match first.filter(|&first| first != profile_folder) {
        Some(triple) => (triple, build_dir.join(triple).join(profile_folder)),
        None => (tracy_install::HOST_TARGET, build_dir.join(profile_folder)),
    }
}

fn unlinked_client(executables: &[Executable]) -> Diagnostic {
    let names = quoted_list(executables.iter().map(|executable| &executable.target_name));
    Diagnostic::error(format!("no Tracy client was linked into {names}"))
        .note("the client is a dependency, but no code that uses it is part of the program")
        .hint("add a zone, such as `tracy_instrument::zone!();` at the top of `main`")
}

fn external_client_warning() -> Diagnostic {
    Diagnostic::warning("the Tracy client is the library that `TRACY_CLIENT_LIB` names")
        .note("it broadcasts on the network unless it was built with `TRACY_NO_BROADCAST`")
}
