//! Runs the build and reads what it made.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, BuildScript, CrateType, Message, Package};

use super::config::Config;
use super::dependency_features::OFF_FLAG;
use super::graph::CLIENT_CRATE;
use super::invoke::{failure, output_of};
use super::options::Purpose;
use super::profile::has_more_than_line_tables;
use super::project::Project;
use super::select::Selection;
use super::{flags, hooks, shared_client, span_levels, unstrip};
use crate::diagnostic::{Context, Result, quoted_list};
use crate::fs::executables::{self, CLIENT_MARKER};
use crate::ui;

#[derive(Default)]
pub struct Output {
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// The client, if it was made a shared library.
    pub shared_client: Option<PathBuf>,
}

pub fn compile(project: &Project, config: &Config, build_dir: &Path) -> Result<Output> {
    let cargo = project.cargo;
    let profile = cargo.options.profile_for(project.selection.purpose);
    let mut command = build_command(project, config, build_dir)?;
    let mut client_flags = hooks::add_if_needed(&mut command, project, config, build_dir)?;
    let shares_client = shared_client::is_needed(project, config);
    if shares_client {
        client_flags += shared_client::add_wrapper(&mut command, config)?;
    }
    flags::make_client_private(&mut command, cargo, config, &client_flags);
    span_levels::keep_spans(&mut command, &project.graph, profile);

    let result = output_of(command.stderr(Stdio::inherit()))?;
    if cargo.options.reporting.wants_json() {
        ui::to_stdout(|out| out.write_all(&result.stdout))?;
    }
    if !result.status.success() {
        let error = failure(&command, &result);
        return Err(match &project.selection.dependency_features[..] {
            [] => error,
            features => {
                error.hint(format!("if {} is the cause, pass `{OFF_FLAG}`", quoted_list(features)))
            }
        });
    }
    let output = parse_messages(&String::from_utf8_lossy(&result.stdout))?;
    let shared_client = (output.client_scripts().filter(|_| shares_client))
        .map(|script| shared_client::library_in(script.out_dir.as_ref()))
        .find(|library| library.is_file());
    Ok(Output { shared_client, ..output })
}

fn build_command(project: &Project, config: &Config, build_dir: &Path) -> Result<Command> {
    let Project { cargo, selection, .. } = project;
    let (subcommand, no_run) = match selection.purpose {
        Purpose::Run | Purpose::Build => ("build", None),
        Purpose::Test => ("test", Some("--no-run")),
        Purpose::Bench => ("bench", Some("--no-run")),
    };
    let mut command = cargo.command(subcommand);
    match selection.program {
        Some(target) if target.is_example() => command.arg(format!("--example={}", target.name)),
        Some(target) => command.arg(format!("--bin={}", target.name)),
        None => command.args(no_run).args(cargo.options.targets.flags()),
    };
    let profile = cargo.options.profile_for(selection.purpose);
    command.arg(format!("--profile={profile}")).args(cargo.options.build_flags());
    command.args(cargo.options.resolution_flags()).args(selection.flags());
    command.arg("--target-dir").arg(build_dir);
    if config.has_build_dir || cargo.var("CARGO_BUILD_BUILD_DIR").is_some() {
        // It is a template in which braces are special, so it is set only where it must be.
        command.env("CARGO_BUILD_BUILD_DIR", build_dir);
    }
    let has_more = has_more_than_line_tables(cargo, config, project.root(), profile)?;
    flags::add_line_tables(&mut command, profile, has_more);
    flags::add_frame_pointers(&mut command, cargo, config);
    unstrip::add_wrapper_if_needed(&mut command, cargo, config)?;
    Ok(command)
}

fn parse_messages(messages: &str) -> Result<Output> {
    let mut output = Output::default();
    for message in Message::parse_stream(messages.as_bytes()) {
        match message.context("cannot read Cargo's messages")? {
            Message::CompilerArtifact(artifact) => output.artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => output.scripts.push(script),
            _ => {}
        }
    }
    // Cargo reports in the order of completion, which changes from run to run.
    output.artifacts.sort_by_cached_key(|artifact| {
        let target = &artifact.target;
        (artifact.package_id.clone(), target.kind.clone(), target.name.clone())
    });
    Ok(output)
}

impl Output {
    /// What is to be run, without the binaries that were built for tests to start.
    pub fn executables<'a>(
        &'a self,
        selection: &Selection<'a>,
    ) -> impl Iterator<Item = (&'a Package, &'a Artifact, &'a Path)> {
        let takes_all = selection.purpose == Purpose::Build;
        self.artifacts.iter().filter_map(move |artifact| {
            let package = selection.packages.iter().find(|p| p.id == artifact.package_id)?;
            let wanted = selection.program.map_or(artifact.profile.test || takes_all, |program| {
                program.name == artifact.target.name && program.kind == artifact.target.kind
            });
            let path = artifact.executable.as_ref().filter(|_| wanted)?;
            Some((*package, artifact, path.as_std_path()))
        })
    }

    /// The linker drops a client that nothing calls, and then nothing would ever listen.
    pub fn links_client(&self, executable: &Path) -> Result<bool> {
        if self.has_external_client() {
            return Ok(true);
        }
        // A file that needs the shared library has its name.
        let marker = match self.shared_client {
            Some(_) => shared_client::LIBRARY_STEM.as_bytes(),
            None => CLIENT_MARKER,
        };
        for file in [executable].into_iter().chain(self.rust_dylibs()) {
            if executables::contains(file, marker)
                .with_context(|| format!("cannot read `{}`", file.display()))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn rust_dylibs(&self) -> impl Iterator<Item = &Path> {
        (self.artifacts.iter())
            .filter(|artifact| artifact.target.crate_types.contains(&CrateType::DyLib))
            .flat_map(|artifact| &artifact.filenames)
            .filter(|file| file.extension() == Some(std::env::consts::DLL_EXTENSION))
            .map(|file| file.as_std_path())
    }

    /// Whether `tracy-client-sys` linked a prebuilt library, on which our flags had no effect.
    pub fn has_external_client(&self) -> bool {
        self.client_scripts().any(|script| {
            !script.linked_libs.is_empty()
                && !script
                    .linked_paths
                    .iter()
                    .any(|path| path.as_str().ends_with(script.out_dir.as_str()))
        })
    }

    fn client_scripts(&self) -> impl Iterator<Item = &BuildScript> {
        self.scripts.iter().filter(|script| {
            self.artifacts.iter().any(|artifact| {
                artifact.package_id == script.package_id
                    && artifact.target.name.replace('_', "-") == CLIENT_CRATE
            })
        })
    }
}
