//! `which`, `exec` and `view`: the shims' work, by name.

use std::ffi::OsString;
use std::path::PathBuf;

use tracy_install::Tool;
use tracy_versions::Version;

use crate::diagnostic::{Diagnostic, Result};
use crate::fs::traces;
use crate::{shim, toolchain, ui};

#[derive(clap::Args)]
pub struct VersionArg {
    /// Use this Tracy instead of the project's
    #[arg(long, value_name = "VERSION")]
    pub tracy: Option<Version>,
}

#[derive(clap::Args)]
pub struct WhichArgs {
    /// A tool, such as `capture` or `tracy-profiler`, or `client` for the prefix of that library
    #[arg(value_parser = Tool::parse_with_client)]
    tool: Tool,
    /// A trace that it must read
    trace: Option<OsString>,
    /// Say which version it is, and why
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    version: VersionArg,
}

#[derive(clap::Args)]
pub struct ExecArgs {
    #[command(flatten)]
    version: VersionArg,
    /// A tool, such as `update`, `merge`, `import-chrome`, `import-fuchsia` or `capture-daemon`, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_names = ["TOOL", "ARGS"])]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct ViewArgs {
    /// The trace to open
    trace: Option<PathBuf>,
    #[command(flatten)]
    version: VersionArg,
}

fn parse_tool(name: &str) -> Result<Tool, String> {
    let names = || {
        Tool::ALL.iter().map(|tool| tool.name().trim_start_matches("tracy-")).collect::<Vec<_>>()
    };
    Tool::from_name(name).ok_or_else(|| format!("`{name}` is not one of {}", names().join(", ")))
}

pub fn which(args: WhichArgs) -> Result<u8> {
    let choice = toolchain::choose(args.tool, args.version.tracy, args.trace.as_slice())?;
    choice.warnings.iter().for_each(ui::diagnostic);
    let path = choice.path.as_ref().ok_or_else(|| choice.not_installed_error(args.tool))?;
    ui::print_line(path.display())?;
    if args.verbose {
        ui::note(choice.origin());
    }
    Ok(0)
}

pub fn exec(mut args: ExecArgs) -> Result<u8> {
    let tool = parse_tool(&args.command.remove(0).to_string_lossy()).map_err(Diagnostic::usage)?;
    let arguments = args.command.strip_prefix(&["--".into()]).unwrap_or(&args.command);
    shim::dispatch(tool, args.version.tracy, arguments)
}

pub fn view(args: ViewArgs) -> Result<u8> {
    // Checked here, since the viewer may first have to be installed.
    if let Some(path) = &args.trace {
        tracy_trace::read_version(traces::open(path)?)
            .map_err(|error| traces::read_error(path, error))?;
    }
    let trace = args.trace.map(std::path::absolute).transpose()?;
    shim::dispatch(Tool::Profiler, args.version.tracy, trace.map(OsString::from).as_slice())
}
