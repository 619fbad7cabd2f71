//! Runs the build and reads what it made.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, BuildScript, CrateType, Message, Package};

use super::config::Config;
use super::flags;
use super::graph::CLIENT_CRATE;
use super::invoke::stdout_of;
use super::options::{Purpose, flag_for_each};
use super::profile::has_more_than_line_tables;
use super::project::Project;
use super::select::Selection;
use super::unstrip;
use crate::diagnostic::{Context, Result};

/// The name of the client's thread. Unlike the handshake's bytes, it never becomes an immediate.
const CLIENT_MARKER: &[u8] = b"Tracy Profiler\0";

#[derive(Default)]
pub struct Output {
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
}

pub fn compile(project: &Project, config: &Config, build_dir: &Path) -> Result<Output> {
    let mut command = build_command(project, config, build_dir)?;
    parse_messages(&stdout_of(command.stderr(Stdio::inherit()))?)
}

fn build_command(project: &Project, config: &Config, build_dir: &Path) -> Result<Command> {
    let Project { cargo, selection, .. } = project;
    let mut command = cargo.command(match selection.purpose {
        Purpose::Run => "build",
        Purpose::Test => "test",
        Purpose::Bench => "bench",
    });
    match selection.program {
        Some(target) if target.is_example() => command.arg(format!("--example={}", target.name)),
        Some(target) => command.arg(format!("--bin={}", target.name)),
        None => command.arg("--no-run").args(cargo.options.targets.flags()),
    };
    let profile = cargo.options.profile_for(selection.purpose);
    command.args(["--message-format=json-render-diagnostics", &format!("--profile={profile}")]);
    command.args(cargo.options.resolution_flags()).args(flag_for_each("jobs", &cargo.options.jobs));
    command.args(flag_for_each("features", &selection.tracy_features()));
    command.arg("--target-dir").arg(build_dir);
    if config.has_build_dir || cargo.var("CARGO_BUILD_BUILD_DIR").is_some() {
        // It is a template in which braces are special, so it is set only where it must be.
        command.env("CARGO_BUILD_BUILD_DIR", build_dir);
    }
    let has_more = has_more_than_line_tables(cargo, config, project.root(), profile)?;
    flags::add_line_tables(&mut command, profile, has_more);
    flags::add_frame_pointers(&mut command, cargo, config);
    unstrip::add_wrapper_if_needed(&mut command, cargo, config)?;
    flags::make_client_private(&mut command, cargo, config);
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
        self.artifacts.iter().filter_map(|artifact| {
            let package = selection.packages.iter().find(|p| p.id == artifact.package_id)?;
            let wanted = selection.program.map_or(artifact.profile.test, |program| {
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
        let rust_dylibs = (self.artifacts.iter())
            .filter(|artifact| artifact.target.crate_types.contains(&CrateType::DyLib))
            .flat_map(|artifact| &artifact.filenames)
            .filter(|file| file.extension() == Some(std::env::consts::DLL_EXTENSION))
            .map(|file| file.as_std_path());
        for file in [executable].into_iter().chain(rust_dylibs) {
            if has_client_marker(file)
                .with_context(|| format!("cannot read `{}`", file.display()))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `tracy-client-sys` linked a prebuilt library, on which our flags had no effect.
    pub fn has_external_client(&self) -> bool {
        let is_client = |script: &&BuildScript| {
            self.artifacts.iter().any(|artifact| {
                artifact.package_id == script.package_id
                    && artifact.target.name.replace('_', "-") == CLIENT_CRATE
            })
        };
        self.scripts.iter().filter(is_client).any(|script| {
            !script.linked_libs.is_empty()
                && !script
                    .linked_paths
                    .iter()
                    .any(|path| path.as_str().ends_with(script.out_dir.as_str()))
        })
    }
}

/// Reads in pieces, as a game with line tables can take a gigabyte.
fn has_client_marker(path: &Path) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut window = Vec::new();
    while file.by_ref().take(1 << 20).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, CLIENT_MARKER).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(CLIENT_MARKER.len()));
    }
    Ok(false)
}
