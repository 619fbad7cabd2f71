//! Becoming one of upstream's executables.

mod capture;
pub mod choose;
mod csvexport;
mod getopt;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use tracy_install::Tool;
use tracy_install::environment::{SHIM_IDENTITY, TRACY_TOOLS_DISPATCHED, TRACY_TOOLS_IDENTIFY};
use tracy_versions::Version;

use crate::error::{Error, Result};
use crate::{platform, terminal};

/// The whole of a shim. Only a leading `--tracy VERSION` is ours; every other argument is upstream's.
pub fn main(tool: Tool) -> Result<u8> {
    if env::var_os(TRACY_TOOLS_IDENTIFY).is_some_and(|value| value == "1") {
        return terminal::to_stdout(|out| writeln!(out, "{SHIM_IDENTITY}")).map(|()| 0);
    }
    let mut arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let explicit = take_version_flag(&mut arguments)?;
    dispatch(tool, explicit, &arguments)
}

/// Returns only if upstream's executable did not take over.
pub fn dispatch(tool: Tool, explicit: Option<Version>, arguments: &[OsString]) -> Result<u8> {
    let choice = choose::choose(tool, explicit, arguments)?;
    let path = match (&choice.path, tool) {
        (Some(path), _) => path.clone(),
        (None, Tool::Capture) => return capture::run(&choice, arguments),
        (None, Tool::CsvExport) => return csvexport::run(&choice, arguments),
        (None, Tool::Profiler) => crate::commands::store::install_for_use(choice.version, tool)?,
        (None, _) => return Err(choice.not_installed(tool)),
    };
    let mut command = command(&path)?;
    platform::become_program(command.args(arguments)).map_err(|cause| {
        let error = Error::new(format!("cannot start `{}`: {cause}", path.display()));
        error
            .hint(format!("run `cargo tracy install {} --force`, or link it again", choice.version))
    })
}

/// A command for an executable of the store, unless that led back to a shim, as a wrapper script can.
pub fn command(path: &Path) -> Result<Command> {
    if env::var_os(TRACY_TOOLS_DISPATCHED).is_some_and(|dispatched| dispatched == path) {
        let error = Error::new(format!(
            "`{}` starts the tracy-tools shim, which would start it again",
            path.display()
        ));
        return Err(
            error.hint("link Tracy's own executable, not a wrapper that looks it up on `PATH`")
        );
    }
    let mut command = Command::new(path);
    command.env(TRACY_TOOLS_DISPATCHED, path);
    Ok(command)
}

fn take_version_flag(arguments: &mut Vec<OsString>) -> Result<Option<Version>> {
    let (text, length) = match arguments
        .first()
        .and_then(|first| first.to_str()?.strip_prefix("--tracy"))
    {
        Some("") => (arguments.get(1).map(|value| value.to_string_lossy()).unwrap_or_default(), 2),
        Some(joined) if joined.starts_with('=') => (joined[1..].into(), 1),
        _ => return Ok(None),
    };
    let version = text.parse().map_err(|error| Error::usage(format!("`--tracy`: {error}")))?;
    arguments.drain(..length);
    Ok(Some(version))
}
