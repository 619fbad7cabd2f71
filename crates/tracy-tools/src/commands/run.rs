//! `run`: build one program with Cargo, then record it.

use std::ffi::OsString;
use std::path::PathBuf;

use super::against::{AgainstArgs, Request};
use super::build::{build, default_runs_folder, output_folder};
use super::cargo_args::CargoArgs;
use super::flight::SINGLE_RUN_FLAGS;
use super::recording::RecordingArgs;
use super::repeat::record_runs;
use super::subject::Subject;
use crate::cargo::Purpose;
use crate::diagnostic::Result;
use crate::session::Engine;

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the trace [default: target/tracy/NAME.tracy]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Record N runs for `diff`; `-o` then names their folder [default: target/tracy/NAME-runs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["gui", "open"], conflicts_with_all = SINGLE_RUN_FLAGS)]
    repeat: Option<u32>,
    /// Record child processes too, each into a file of its own (Linux)
    #[arg(long)]
    children: bool,
    /// Watch the program live in Tracy's GUI instead of saving a trace
    #[arg(long, conflicts_with_all = ["output", "engine", "against"])]
    gui: bool,
    #[command(flatten)]
    against: AgainstArgs,
    #[command(flatten)]
    recording: RecordingArgs,
    #[command(flatten)]
    cargo: CargoArgs,
    /// Arguments for the program
    #[arg(trailing_var_arg = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> Result<u8> {
    let Args { output, repeat, children, gui, against, recording, cargo, arguments } = args;
    let purpose = Purpose::Run;
    if let Some(revision) = against.revision()? {
        let request = Request {
            purpose,
            cargo,
            recording,
            arguments,
            output,
            repeat,
            has_children: children,
        };
        return against.compare(revision, request);
    }
    let engine = if gui { Engine::Viewer } else { recording.engine() };
    let built = build(cargo, purpose, &recording.client_need(engine)?)?;
    let build = &built.build;
    let options = recording.options(engine, Some(&built))?;
    let subjects = Subject::all(&build.executables, &arguments, purpose, children);
    if let Some(runs) = repeat {
        let folder = output.unwrap_or_else(|| default_runs_folder(build, purpose, "runs"));
        return record_runs(&folder, runs, &subjects, &options);
    }
    let output = match output {
        Some(output) => output,
        None => output_folder(build, None)?.join(format!("{}.tracy", build.program().target_name)),
    };
    Ok(options.record(&subjects[0], output)?.status)
}
