//! Record and read Tracy traces with one command, with tools that match your project's Tracy.
//!
//! This package is its executables. The library is only what they share, and has no stable interface.
//!
//! The modules are layers, and each uses only those to its right:
//!
//! ```text
//! commands > {shim, session, check} > toolchain > resolve > {cargo, git} > {ui, diagnostic, fs, platform}
//! ```
//!
//! Within the braces, `shim` uses `session`, `ui` uses `fs` and `diagnostic`, and `fs` uses `diagnostic`
//! and `platform`. Only `commands` knows clap, and only `ui` prints.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod cargo;
mod check;
mod commands;
mod diagnostic;
mod fs;
mod git;
mod platform;
mod resolve;
mod session;
mod shim;
mod toolchain;
mod ui;

use std::process::ExitCode;

#[doc(hidden)]
pub use commands::Invocation;

#[doc(hidden)]
pub fn main(invocation: Invocation) -> ExitCode {
    tracy_install::run_worker_if_asked();
    exit_code(cargo::run_as_rustc_wrapper().and_then(|()| commands::main(invocation)))
}

#[doc(hidden)]
pub fn shim_main(tool: tracy_install::Tool) -> ExitCode {
    tracy_install::run_worker_if_asked();
    exit_code(shim::main(tool))
}

fn exit_code(result: diagnostic::Result<u8>) -> ExitCode {
    ExitCode::from(result.unwrap_or_else(|error| {
        ui::diagnostic(&error);
        error.exit_status
    }))
}
