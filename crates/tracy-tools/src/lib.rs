//! Record and read Tracy traces with one command, with tools that match your project's Tracy.
//!
//! This package is its executables. The library is only what they share, and has no stable interface.

mod cargo;
mod commands;
mod error;
mod platform;
mod session;
mod terminal;
mod units;

use std::process::ExitCode;

#[doc(hidden)]
pub fn main(is_cargo_subcommand: bool) -> ExitCode {
    exit(commands::parse(is_cargo_subcommand).execute())
}

fn exit(outcome: error::Result<u8>) -> ExitCode {
    ExitCode::from(outcome.unwrap_or_else(|error| {
        terminal::error(&error);
        error.exit_status()
    }))
}
