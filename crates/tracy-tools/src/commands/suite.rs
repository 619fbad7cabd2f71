//! `test` and `bench`: build with Cargo, then run and record each executable.

use std::ffi::OsString;
use std::path::PathBuf;

use super::against::{AgainstArgs, Request};
use super::build::{build, default_runs_folder, output_folder};
use super::cargo_args::CargoArgs;
use super::flight::SINGLE_RUN_FLAGS;
use super::recording::RecordingArgs;
use super::repeat::record_runs;
use super::subject::{Subject, only_lists};
use crate::cargo::Purpose;
use crate::diagnostic::Result;
use crate::fs::short_path;
use crate::{session, ui};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the traces [default: target/tracy]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Run the remaining executables after one fails
    #[arg(long, conflicts_with_all = ["repeat", "against"])]
    no_fail_fast: bool,
    /// Record N runs of each executable for `diff` [default folder: target/tracy/test-runs or bench-runs]
    #[arg(long, value_name = "N", conflicts_with = "open", conflicts_with_all = SINGLE_RUN_FLAGS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
    #[command(flatten)]
    against: AgainstArgs,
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

/// Returns the status of the first executable that failed.
pub fn suite(args: Args, purpose: Purpose) -> Result<u8> {
    let Args { output, no_fail_fast, repeat, against, recording, cargo, filter, arguments } = args;
    let arguments: Vec<OsString> = filter.into_iter().chain(arguments).collect();
    if let Some(revision) = against.revision()? {
        let request =
            Request { purpose, cargo, recording, arguments, output, repeat, has_children: true };
        return against.compare(revision, request);
    }
    let engine = recording.engine();
    let need = recording.client_need(engine)?;
    let built = build(cargo, purpose, &need)?;
    let build = &built.build;
    let options = recording.options(engine, Some(&built))?;
    let mut subjects = Subject::all(&build.executables, &arguments, purpose, true);
    let only_lists = only_lists(&arguments);
    if let Some(runs) = repeat.filter(|_| !only_lists) {
        subjects.retain(|subject| need.allows(subject.has_client()));
        let folder = output.unwrap_or_else(|| default_runs_folder(build, purpose, "runs"));
        return record_runs(&folder, runs, &subjects, &options);
    }
    let mut status = 0;
    for (subject, executable) in subjects.iter().zip(&build.executables) {
        let outcome = if !need.allows(subject.has_client()) || only_lists {
            ui::status("Running", format!("`{}` unrecorded", short_path(&executable.path)));
            session::run_unrecorded(subject.command())?
        } else {
            let name = format!("{}.tracy", subject.label.member);
            options.record(subject, output_folder(build, output.as_deref())?.join(name))?
        };
        if status == 0 {
            status = outcome.status;
        }
        if let Some(interrupt) = outcome.interrupt {
            return Ok(if status == 0 { interrupt.exit_code() } else { status });
        }
        if status != 0 && !no_fail_fast {
            break;
        }
    }
    Ok(status)
}
