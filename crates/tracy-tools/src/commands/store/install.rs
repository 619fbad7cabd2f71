//! `install`: download or build Tracy's own tools.

use std::ffi::OsString;
use std::path::PathBuf;

use tracy_install::{ClientHeaders, Digest, Installer, Store, Tool, WindowSystem};
use tracy_versions::Version;

use crate::diagnostic::Result;
use crate::{resolve, toolchain, ui};

#[derive(clap::Args)]
#[group(id = "install")]
pub struct Args {
    /// The Tracy version [default: that of --source, or else the project's]
    version: Option<Version>,
    /// `all`, or some of capture, csvexport, profiler, update, merge, import-chrome,
    /// import-fuchsia and capture-daemon
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_tool,
          default_value = "capture,csvexport")]
    tools: Vec<ToolArg>,
    /// Build this copy of Tracy's source in place of an archive
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Accept the prebuilt or source archive with this digest, in place of the catalog's
    #[arg(long, value_name = "DIGEST", conflicts_with = "source")]
    sha256: Option<Digest>,
    /// Use only earlier downloads and a file:// mirror
    #[arg(long)]
    offline: bool,
    /// Build from source, and pass an argument to CMake (repeatable)
    #[arg(long = "cmake-arg", value_name = "ARG", allow_hyphen_values = true)]
    cmake_args: Vec<OsString>,
    /// Replace tools that are already installed
    #[arg(long)]
    force: bool,
    /// Get a GUI for Wayland, whichever desktop is in use
    #[arg(long, conflicts_with = "x11")]
    wayland: bool,
    /// Get a GUI for X11, whichever desktop is in use
    #[arg(long)]
    x11: bool,
}

#[derive(Clone, Copy)]
enum ToolArg {
    All,
    One(Tool),
}

fn parse_tool(text: &str) -> Result<ToolArg, String> {
    if text == "all" {
        return Ok(ToolArg::All);
    }
    text.parse().map(ToolArg::One).map_err(|error| format!("{error}, or `all`"))
}

pub fn install(args: Args) -> Result<()> {
    let version = match (args.version, &args.source) {
        (Some(version), _) => version,
        (None, Some(tree)) => ClientHeaders::read(&tree.join("public"))?.version,
        (None, None) => {
            let resolved = resolve::resolve(None)?;
            resolved.warnings.iter().for_each(ui::diagnostic);
            ui::note(resolved.origin());
            resolved.version
        }
    };
    let is_chosen = |tool: &Tool| {
        args.tools.iter().any(|choice| match choice {
            ToolArg::All => tool.is_in(version),
            ToolArg::One(one) => one == tool,
        })
    };
    let tools: Vec<_> = Tool::ALL.iter().copied().filter(is_chosen).collect();
    let mut installer = Installer::new(version, &tools);
    installer.source = args.source;
    installer.sha256 = args.sha256;
    installer.offline = args.offline;
    installer.cmake_args = args.cmake_args;
    installer.force = args.force;
    installer.window_system =
        args.wayland.then_some(WindowSystem::Wayland).or(args.x11.then_some(WindowSystem::X11));
    toolchain::install(&installer, &Store::from_env()?)
}
