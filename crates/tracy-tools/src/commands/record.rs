//! `record`: any command, or a program that is already running.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use tracy_install::{Store, Tool};

use super::recording::{RecordingArgs, Stream};
use crate::diagnostic::{Diagnostic, Result};
use crate::session::{self, Engine, Ports};
use crate::toolchain;
use crate::ui::SessionReporter;

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the trace [default: NAME.tracy after a command, else trace.tracy]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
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
    let options = args.recording.into_options(engine, None)?;
    if engine == Engine::Upstream {
        require_any_capture_program()?;
    }
    let output = args.output.unwrap_or_else(|| default_output(args.command.first()));
    let plan = options.plan(output, None);
    let outcome = match (args.command.split_first(), args.pid) {
        (Some((program, arguments)), _) => {
            let mut command = Command::new(program);
            command.args(arguments);
            let ports = args.port.map_or(Ports::Default, Ports::Fixed);
            session::launch(command, plan, ports, &mut SessionReporter::default())?
        }
        (None, Some(process)) => {
            session::attach_process(process, plan, &mut SessionReporter::default())?
        }
        (None, None) => {
            let target = args.connect.unwrap_or_default();
            session::attach(&target, plan, &mut SessionReporter::default())?
        }
    };
    let stream = if args.command.is_empty() { Stream::Stdout } else { Stream::Stderr };
    options.summarise(&outcome.traces, stream);
    Ok(outcome.status)
}

fn default_output(program: Option<&OsString>) -> PathBuf {
    let name = program.and_then(|program| Path::new(program).file_stem());
    OsString::from_iter([name.unwrap_or("trace".as_ref()), ".tracy".as_ref()]).into()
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
