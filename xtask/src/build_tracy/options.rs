//! The task's command line.

use std::ffi::OsString;
use std::path::PathBuf;

use tracy_install::{Environment, Tool, defines};

#[derive(clap::Args)]
pub struct Options {
    /// Download neither Tracy's source nor its dependencies (Cargo may still fetch crates)
    #[arg(long)]
    offline: bool,
    /// Build the tools from this copy of Tracy's source in place of the submodule
    #[arg(long, value_name = "DIR")]
    pub(super) source: Option<PathBuf>,
    /// Build from a file that `cargo tracy install --pack` wrote, with no network
    #[arg(long, value_name = "FILE", conflicts_with = "source")]
    pub(super) from: Option<PathBuf>,
    /// The tools to build
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = Tool::parse_with_client,
        default_value = "capture,csvexport,profiler"
    )]
    pub(super) tools: Vec<Tool>,
    /// Pass an argument to CMake, such as -DLEGACY=ON (repeatable)
    #[arg(long = "cmake-arg", value_name = "ARG", allow_hyphen_values = true)]
    pub(super) cmake_args: Vec<OsString>,
    /// Compile the client with an option, such as TRACY_FIBERS (repeatable)
    #[arg(long = "define", value_name = "NAME[=VALUE]", value_parser = defines::parse)]
    pub(super) defines: Vec<String>,
    /// Drop one of the client's default options, such as TRACY_ONLY_LOCALHOST (repeatable)
    #[arg(long = "undefine", value_name = "NAME", value_parser = defines::OPTIONAL)]
    pub(super) undefines: Vec<String>,
    /// Check this capture program in place of building one
    #[arg(long, value_name = "PATH")]
    pub(super) capture: Option<PathBuf>,
    /// Fail when Tracy's source is unavailable
    #[arg(long)]
    pub(super) require_upstream: bool,
    /// Run the command that installs missing system packages
    #[arg(long)]
    pub(super) install_deps: bool,
    /// Put the tools in the store once they have passed, so that the shims run them
    #[arg(long)]
    pub(super) install: bool,
    /// Where everything goes [default: target/tracy]
    #[arg(long, value_name = "DIR")]
    pub(super) out_dir: Option<PathBuf>,
}

impl Options {
    pub(super) fn is_offline(&self) -> bool {
        self.offline || Environment::default().is_offline()
    }

    /// The tools asked for that do not exist yet, the GUI last.
    pub(super) fn tools_to_build(&self) -> Vec<Tool> {
        let given = |tool| tool == Tool::Capture && self.capture.is_some();
        Tool::ALL
            .iter()
            .copied()
            .filter(|&tool| self.tools.contains(&tool) && !given(tool))
            .collect()
    }
}
