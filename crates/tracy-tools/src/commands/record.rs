use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use tracy_install::{Store, Tool};

use super::recording::RecordingArgs;
use crate::error::{Error, Result};
use crate::session::{self, Engine, Ports};

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the trace [default: NAME.tracy, after the command]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Record the program that listens here instead of starting one
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["command", "port"])]
    connect: Option<String>,
    /// Make the command's client listen on this port; then only one process is recorded
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    #[command(flatten)]
    recording: RecordingArgs,
    /// The command to start, and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "connect")]
    command: Vec<OsString>,
}

pub fn record(args: Args) -> Result<u8> {
    let name = args
        .command
        .first()
        .and_then(|program| Path::new(program).file_stem())
        .unwrap_or("trace".as_ref());
    let output =
        args.output.unwrap_or_else(|| OsString::from_iter([name, ".tracy".as_ref()]).into());
    if args.recording.engine == Engine::Upstream
        && Store::from_env()?.versions_with(Tool::Capture).is_empty()
    {
        return Err(Error::new(
            "`--engine upstream` needs a `tracy-capture`, and none is installed",
        )
        .hint("run `cargo tracy install`, or adopt one with `cargo tracy link PATH`"));
    }
    let plan = args.recording.plan(output, None, None)?;
    let outcome = match args.command.split_first() {
        Some((program, arguments)) => {
            let mut command = Command::new(program);
            command.args(arguments);
            session::launch(command, plan, args.port.map_or(Ports::Default, Ports::Fixed))?
        }
        None => session::attach(&args.connect.unwrap_or_default(), plan)?,
    };
    args.recording.conclude(&outcome)
}
