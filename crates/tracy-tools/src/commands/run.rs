//! `run`: build one program with Cargo, then record it.

use std::ffi::OsString;
use std::path::PathBuf;

use super::build::{build, output_folder};
use super::cargo_args::CargoArgs;
use super::recording::RecordingArgs;
use super::repeat::record_runs;
use crate::cargo::Purpose;
use crate::diagnostic::Result;
use crate::session::{self, Engine, Ports};
use crate::ui::SessionReporter;

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the trace [default: target/tracy/NAME.tracy]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Record N runs for `diff`; `-o` then names their folder [default: target/tracy/NAME-runs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["gui", "children", "open"])]
    repeat: Option<u32>,
    /// Record child processes too, each into a file of its own (Linux)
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
    #[arg(trailing_var_arg = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> Result<u8> {
    let engine = if args.gui { Engine::Viewer } else { args.recording.engine() };
    let built = build(args.cargo, Purpose::Run, &args.recording.client_need(engine)?)?;
    let build = &built.build;
    let program = build.program();
    let name = &program.target_name;
    let options = args.recording.into_options(engine, Some(&built))?;
    // A runner may start the program as a child.
    let is_tree = args.children || !program.runner.is_empty();
    let ports = if is_tree { Ports::Default } else { Ports::Private };
    if let Some(runs) = args.repeat {
        let default = || build.target_dir.join(format!("tracy/{name}-runs"));
        let folder = output_folder(build, Some(&args.output.unwrap_or_else(default)))?;
        options.prepare_engine(program)?;
        return record_runs(&folder, runs, |output| {
            let command = program.command(&args.arguments);
            let plan = options.plan(output, program.protocol);
            session::launch(command, plan, ports, &mut SessionReporter::default())
        });
    }
    let output = match args.output {
        Some(output) => output,
        None => output_folder(build, None)?.join(format!("{name}.tracy")),
    };
    let command = program.command(&args.arguments);
    Ok(options.record_executable(program, command, output, ports)?.status)
}
