//! Hands a client to upstream's capture program or viewer.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use tracy_install::Tool;
use tracy_record::{Control, Destination, Options};
use tracy_trace::Warning;

use super::handshake::Handshake;
use super::outcome::Trace;
use super::relay::relay;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::short_path;
use crate::{platform, toolchain};

pub fn capture(
    handshake: Handshake,
    destination: Destination,
    options: &Options,
    control: &Control,
) -> Result<Trace> {
    let mut command = command_for(Tool::Capture, &handshake)?;
    // Upstream deletes its output before it connects, so it gets a file of its own.
    let path = destination.path();
    let folder = tempfile::Builder::new()
        .prefix(".tracy-capture-")
        .tempdir_in(std::path::absolute(path)?.with_file_name(""))?;
    let trace_path = folder.path().join("trace.tracy");
    let log_path = folder.path().join("log");
    let log_file = File::create(&log_path)?;
    command.arg("-o").arg(&trace_path).stdout(log_file.try_clone()?).stderr(log_file);
    // It loses the trace on SIGTERM. It ends anyway once we close its connection.
    platform::survive_termination(&mut command);

    let status = relay(handshake, &mut command, options, control)?.wait()?;
    let log = CaptureLog::parse(&String::from_utf8_lossy(&fs::read(log_path)?));
    // It exits with 0 after a failed write too.
    check_complete(&trace_path).map_err(|cause| {
        Diagnostic::error(format!("`tracy-capture` ({status}) left no usable trace: {cause}"))
            .note(format!("its last output: {}", log.last_line))
            .hint("check that the disk has room, or leave out `--engine upstream`")
    })?;
    if let Err(cause) = fs::rename(&trace_path, path) {
        let _ = folder.keep();
        return Err(Diagnostic::error(format!("cannot write `{}`: {cause}", path.display()))
            .hint(format!("the trace is in `{}`; move it yourself", short_path(&trace_path))));
    }
    Ok(Trace {
        analysis: None,
        path: path.into(),
        has_replaced: destination.replaces(),
        warnings: log.warnings(),
        ending: None,
        is_minor: false,
        only_sampled: None,
    })
}

/// Returns when the client has ended. The viewer stays open.
pub fn view(handshake: Handshake, options: &Options, control: &Control) -> Result<()> {
    let mut command = command_for(Tool::Profiler, &handshake)?;
    relay(handshake, command.stdout(Stdio::null()), options, control).map(drop)
}

fn command_for(tool: Tool, handshake: &Handshake) -> Result<Command> {
    let path = toolchain::require_by_protocol(tool, handshake.protocol(), &handshake.program())?;
    toolchain::command(&path)
}

/// A file version that we cannot read gets the benefit of the doubt.
fn check_complete(path: &Path) -> Result<(), tracy_trace::Error> {
    match tracy_trace::for_each(File::open(path)?, drop) {
        Err(tracy_trace::Error::UnsupportedVersion(_)) => Ok(()),
        result => result.map(drop),
    }
}

/// What the capture program tells only in its output.
struct CaptureLog {
    last_line: String,
    instrumentation_failure: Option<String>,
}

impl CaptureLog {
    fn parse(output: &str) -> Self {
        let lines = || output.split(['\n', '\r']);
        let last_line = lines().rfind(|line| !line.trim().is_empty());
        let failure = lines().find_map(|line| line.split_once("Instrumentation failure: "));
        Self {
            last_line: last_line.unwrap_or_default().to_owned(),
            instrumentation_failure: failure.map(|(_, cause)| cause.to_owned()),
        }
    }

    fn warnings(&self) -> Vec<Warning> {
        let Some(cause) = &self.instrumentation_failure else { return Vec::new() };
        let message = format!(
            "`tracy-capture` stopped early: {cause} The built-in recorder continues past this."
        );
        vec![Warning::new("instrumentation-failure", message)]
    }
}
