//! Record and read Tracy traces with one command, with tools that match your project's Tracy.
//!
//! This package is its executables. The library is only what they share, and has no stable interface.

mod cargo;
mod commands;
mod error;
mod lockstep;
mod platform;
mod project;
mod session;
mod shim;
mod terminal;
mod traces;
mod units;

use std::process::ExitCode;

#[doc(hidden)]
pub fn main(is_cargo_subcommand: bool) -> ExitCode {
    tracy_install::run_worker_if_asked();
    exit(commands::parse(is_cargo_subcommand).execute())
}

#[doc(hidden)]
pub fn shim_main(tool: tracy_install::Tool) -> ExitCode {
    tracy_install::run_worker_if_asked();
    exit(shim::main(tool))
}

fn exit(outcome: error::Result<u8>) -> ExitCode {
    ExitCode::from(outcome.unwrap_or_else(|error| {
        terminal::error(&error);
        error.exit_status()
    }))
}
