//! The proxies `tracy-capture`, `tracy-profiler` and `tracy-csvexport`.
//!
//! A shim asks `toolchain` for the executable that the project needs, and replaces itself with it. If
//! that one is not installed, the GUI is installed first, and the other two have built-in fallbacks
//! with upstream's flags.

mod capture;
mod csvexport;

use std::env;
use std::ffi::OsString;

use tracy_install::Tool;
use tracy_install::environment::{SHIM_IDENTITY, TRACY_TOOLS_IDENTIFY};
use tracy_versions::Version;

use crate::diagnostic::{Diagnostic, Result};
use crate::{platform, toolchain, ui};

/// Only a leading `--tracy VERSION` is ours; every other argument is upstream's.
pub fn main(tool: Tool) -> Result<u8> {
    if env::var_os(TRACY_TOOLS_IDENTIFY).is_some_and(|value| value == "1") {
        return ui::print_line(SHIM_IDENTITY).map(|()| 0);
    }
    let mut arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let version = take_version_flag(&mut arguments)?;
    dispatch(tool, version, &arguments)
}

/// Returns only if upstream's executable did not take over.
pub fn dispatch(tool: Tool, flag: Option<Version>, arguments: &[OsString]) -> Result<u8> {
    let choice = toolchain::choose_to_run(tool, flag, arguments)?;
    choice.warnings.iter().for_each(ui::diagnostic);
    let path = match (&choice.path, tool) {
        (Some(path), _) => path.clone(),
        (None, Tool::Capture) => return capture::run(&choice, arguments),
        (None, Tool::CsvExport) => return csvexport::run(&choice, arguments),
        (None, Tool::Profiler) => toolchain::install_on_first_use(choice.version, tool)?,
        (None, _) => return Err(choice.not_installed_error(tool)),
    };
    let mut command = toolchain::command(&path)?;
    if let Some(copy) = &choice.copy {
        return toolchain::view_copy(command, arguments, &copy.of, copy.to);
    }
    let cause = platform::exec(command.args(arguments));
    Err(Diagnostic::error(format!("cannot start `{}`: {cause}", path.display()))
        .hint(toolchain::reinstall_hint(tool, choice.version)))
}

fn take_version_flag(arguments: &mut Vec<OsString>) -> Result<Option<Version>> {
    let first = arguments.first().and_then(|first| first.to_str()).unwrap_or_default();
    let text = match first.strip_prefix("--tracy=") {
        Some(value) => value.to_owned(),
        None if first == "--tracy" && arguments.len() > 1 => {
            arguments.remove(1).to_string_lossy().into_owned()
        }
        None if first == "--tracy" => String::new(),
        None => return Ok(None),
    };
    arguments.remove(0);
    let version = text.parse().map_err(|error| Diagnostic::usage(format!("`--tracy`: {error}")))?;
    Ok(Some(version))
}
