//! `record`: any command, or a program that is already running.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tracy_install::{Store, Tool};

use super::flight::SINGLE_RUN_FLAGS;
use super::recording::RecordingArgs;
use super::repeat::record_runs;
use super::subject::Subject;
use super::summary::Stream;
use super::test_runner::{self, TestRun};
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::create_folder;
use crate::session::{self, Engine, Ports};
use crate::toolchain;
use crate::ui::SessionReporter;

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the trace, or with a final `/`, the folder for it [default: NAME.tracy after a command or a test, else trace.tracy]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Record N runs for `diff`; `-o` then names their folder [default: NAME-runs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["connect", "pid", "open"], conflicts_with_all = SINGLE_RUN_FLAGS)]
    repeat: Option<u32>,
    /// Record the program that listens here instead of starting one
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["command", "port"])]
    connect: Option<String>,
    /// Record the running process with this id instead, and leave it running (Linux)
    #[arg(long, value_name = "PID", conflicts_with_all = ["command", "port", "connect"])]
    pid: Option<u32>,
    /// Make the command's client listen on this port; then only one process is recorded
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    #[command(flatten)]
    recording: RecordingArgs,
    /// The command to start, and its arguments
    #[arg(trailing_var_arg = true, required_unless_present_any = ["connect", "pid"])]
    command: Vec<OsString>,
}

pub fn record(args: Args) -> Result<u8> {
    let engine = args.recording.engine();
    let options = args.recording.options(engine, None)?;
    if engine == Engine::Upstream {
        require_any_capture_program()?;
    }
    let Some((program, arguments)) = args.command.split_first() else {
        let plan =
            options.with_summary(options.plan(trace_path(args.output, "trace".into(), None)?));
        let reporter = &mut SessionReporter::default();
        let mut outcome = match args.pid {
            Some(process) => session::attach_process(process, plan, reporter)?,
            None => session::attach(&args.connect.unwrap_or_default(), plan, reporter)?,
        };
        options.summarise(&mut outcome.traces, Stream::Stdout);
        return Ok(outcome.status);
    };
    let mut subject =
        Subject::of_line(program, arguments, args.port.map_or(Ports::Default, Ports::Fixed));
    if test_runner::is_unrecorded(program, arguments) {
        return Ok(session::run_unrecorded(subject.command())?.status);
    }
    let test = TestRun::of(program, arguments);
    let mut name = Path::new(program).file_stem().unwrap_or("trace".as_ref()).to_owned();
    if let Some(test) = &test {
        test.apply_to(&mut subject);
        name = test.file_stem().into();
    }
    let Some(runs) = args.repeat else {
        return Ok(options.record(&subject, trace_path(args.output, name, test.as_ref())?)?.status);
    };
    let folder = match args.output {
        Some(folder) if test.is_some() => folder.join(name),
        Some(folder) => folder,
        None => OsString::from_iter([name, "-runs".into()]).into(),
    };
    record_runs(&folder, runs, &[subject], &options)
}

fn trace_path(output: Option<PathBuf>, name: OsString, test: Option<&TestRun>) -> Result<PathBuf> {
    let file = PathBuf::from(OsString::from_iter([name, ".tracy".into()]));
    let Some(output) = output else { return Ok(file) };
    let is_folder = output.to_string_lossy().ends_with(std::path::is_separator);
    if is_folder || test.is_some_and(|test| test.takes_for_folder(&output)) {
        create_folder(&output)?;
        return Ok(output.join(file));
    }
    Ok(match test {
        // Its tests run at once, so they cannot share a file.
        Some(test) if test.is_nextest => output.with_extension(file),
        _ => output,
    })
}

/// Which version is needed is known only after the handshake.
fn require_any_capture_program() -> Result<()> {
    if Store::from_env()?.versions_with(Tool::Capture).is_empty() {
        let message = "`--engine upstream` needs a `tracy-capture`, and none is installed";
        let error = Diagnostic::error(message);
        return Err(match toolchain::project_version_if_too_old() {
            Some(version) => toolchain::with_alternatives(error, &[Tool::Capture], version),
            None => {
                error.hint("run `cargo tracy install`, or adopt one with `cargo tracy link PATH`")
            }
        });
    }
    Ok(())
}
