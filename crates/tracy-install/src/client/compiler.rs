//! Finding and running the C++ compiler.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use crate::environment::HOST_TARGET;
use crate::error::{Action, Error, failed_to};
use crate::first_error::first_error;
use crate::{files, watchdog};

/// The program and its arguments, without the copy of the whole environment that `cc` adds.
pub fn command_line(command: &Command) -> String {
    format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>())
}

/// Runs a compiler with its output in `log`. The error quotes its first one.
pub fn run_compiler(command: &mut Command, log: &Path) -> Result<(), Error> {
    let program = command.get_program().display().to_string();
    files::create_dir(&log.with_file_name(""))?;
    let output = File::create(log).map_err(failed_to(Action::Write, log))?;
    match watchdog::run(command, output, &log.with_extension("lock"), &mut || Ok(())) {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => {
            let first_error = first_error(&files::read(log)?);
            Err(Error::CompilerFailed { program, first_error, log: log.to_owned() })
        }
        Err(Error::Io { action: Action::Run, source, .. }) => {
            Err(Error::NoCompiler { reason: format!("`{program}` does not run: {source}") })
        }
        Err(error) => Err(error),
    }
}

pub(super) fn cc_build() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(2).debug(false).pic(true).warnings(false);
    build.target(HOST_TARGET).host(HOST_TARGET).cargo_metadata(false).cargo_warnings(false);
    build
}

pub(super) fn no_compiler(error: cc::Error) -> Error {
    Error::NoCompiler { reason: error.to_string() }
}
