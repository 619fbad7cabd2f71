//! `run`, `test` and `bench`: build with Cargo, then record.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::recording::RecordingArgs;
use tracy_install::Tool;

use crate::cargo::{self, Build, CargoArgs, Executable, Purpose};
use crate::error::{Context, Result};
use crate::platform::{self, Interrupt};
use crate::session::{self, Engine, Plan, Ports};
use crate::terminal::{self, short_path};

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the trace [default: target/tracy/NAME.tracy]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Record N runs for `diff`; `-o` then names their folder [default: target/tracy/NAME-runs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["gui", "children", "open"])]
    repeat: Option<u32>,
    /// Record instrumented child processes too, each into a file of its own (Linux)
    #[arg(long)]
    children: bool,
    /// Watch the program live in Tracy's GUI instead of saving a trace
    #[arg(long, conflicts_with_all = ["output", "engine"])]
    gui: bool,
    #[command(flatten)]
    recording: RecordingArgs,
    #[command(flatten)]
    cargo: CargoArgs,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct SuiteArgs {
    /// The folder for the traces [default: target/tracy]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Run the remaining executables after one fails
    #[arg(long)]
    no_fail_fast: bool,
    #[command(flatten)]
    recording: RecordingArgs,
    #[command(flatten)]
    cargo: CargoArgs,
    /// Run only what has this in its name
    filter: Option<OsString>,
    /// Arguments for each executable
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub fn run(mut args: Args) -> Result<u8> {
    if args.gui {
        args.recording.engine = Engine::Viewer;
    }
    let build = build(&args.cargo, Purpose::Run)?;
    let executable = build.program();
    if let Some(runs) = args.repeat {
        let default = || build.target_dir.join(format!("tracy/{}-runs", executable.target_name));
        let folder = trace_folder(&build, Some(&args.output.unwrap_or_else(default)))?;
        return super::repeat::record_set(&folder, runs, |output| {
            let plan = plan(&build, executable, output, &args.recording)?;
            let mut command = executable.command();
            command.args(&args.arguments);
            session::launch(command, plan, Ports::Private)
        });
    }
    let output = match args.output {
        Some(output) => output,
        None => trace_folder(&build, None)?.join(format!("{}.tracy", executable.target_name)),
    };
    let ports = if args.children { Ports::Default } else { Ports::Private };
    record(&build, executable, &args.arguments, output, ports, &args.recording)
}

/// `test` and `bench`: a trace for each executable that has a client.
pub fn suite(args: SuiteArgs, purpose: Purpose) -> Result<u8> {
    let build = build(&args.cargo, purpose)?;
    let arguments: Vec<OsString> = args.filter.into_iter().chain(args.arguments).collect();
    let runs_nothing = arguments
        .iter()
        .any(|argument| ["--list", "--help", "-h"].iter().any(|flag| argument == flag));
    let (mut taken_names, mut status) = (HashSet::new(), 0);
    for executable in &build.executables {
        let own_status = if executable.client_sys.is_none() || runs_nothing {
            terminal::status("Running", format!("`{}` unrecorded", short_path(&executable.path)));
            let exit = executable.command().args(&arguments).env_remove("TRACY_NO_EXIT").status();
            platform::exit_code(
                exit.with_context(|| format!("cannot start `{}`", executable.path.display()))?,
            )
        } else {
            let name = suite_trace_name(executable, purpose, &mut taken_names);
            let output = trace_folder(&build, args.output.as_deref())?.join(name);
            record(&build, executable, &arguments, output, Ports::Default, &args.recording)?
        };
        status = if status == 0 { own_status } else { status };
        if let Some(interrupt) = Interrupt::latest() {
            return Ok(if status == 0 { interrupt.exit_code() } else { status });
        } else if status != 0 && !args.no_fail_fast {
            break;
        }
    }
    Ok(status)
}

/// A library and a binary can share a name, and so can the tests of two packages.
fn suite_trace_name(
    executable: &Executable,
    purpose: Purpose,
    taken: &mut HashSet<String>,
) -> String {
    let (kind, target) =
        (if purpose == Purpose::Bench { "bench" } else { "test" }, &executable.target_name);
    let package = executable.package_dir.file_name().unwrap_or_default().to_string_lossy();
    let plain = [format!("{kind}-{target}"), format!("{kind}-{package}-{target}")];
    let mut names = plain
        .into_iter()
        .chain((2..u32::MAX).map(|number| format!("{kind}-{package}-{target}-{number}")));
    names.find(|name| taken.insert(name.clone())).unwrap_or_default() + ".tracy"
}

pub fn build(args: &CargoArgs, purpose: Purpose) -> Result<Build> {
    let build = cargo::build(args, purpose)?;
    build.warnings.iter().for_each(terminal::finding);
    Ok(build)
}

pub fn trace_folder(build: &Build, chosen: Option<&Path>) -> Result<PathBuf> {
    let folder = chosen.map_or_else(|| build.target_dir.join("tracy"), Into::into);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create `{}`", folder.display()))?;
    Ok(folder)
}

fn record(
    build: &Build,
    executable: &Executable,
    arguments: &[OsString],
    output: PathBuf,
    ports: Ports,
    recording: &RecordingArgs,
) -> Result<u8> {
    let plan = plan(build, executable, output, recording)?;
    let mut command = executable.command();
    command.args(arguments);
    terminal::status("Recording", format!("`{}`", short_path(&executable.path)));
    recording.conclude(&session::launch(command, plan, ports)?)
}

fn plan(
    build: &Build,
    executable: &Executable,
    output: PathBuf,
    recording: &RecordingArgs,
) -> Result<Plan> {
    if let Some(protocol) = executable.protocol {
        prepare_engine(recording.engine, protocol, &executable.target_name)?;
    }
    recording.plan(output, Some(&build.workspace_root), executable.protocol)
}

/// Makes sure of upstream's tool before the program starts. The GUI is installed on first use.
fn prepare_engine(engine: Engine, protocol: u32, program: &str) -> Result<()> {
    let tool = match engine {
        Engine::Builtin => return Ok(()),
        Engine::Upstream => Tool::Capture,
        Engine::Viewer => Tool::Profiler,
    };
    let release = tracy_versions::releases().iter().rfind(|release| release.protocol == protocol);
    match (session::tool_for(tool, protocol, program), release) {
        (Err(_), Some(release)) if tool == Tool::Profiler => {
            super::store::install_for_use(release.version, tool)
        }
        (found, _) => found,
    }
    .map(drop)
}
