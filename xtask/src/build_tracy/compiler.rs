//! Finding and running the C++ compiler.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use tracy_install::HOST_TARGET;

use crate::repo::write_if_changed;

/// The program and its arguments, without the copy of the whole environment that `cc` adds.
pub fn command_line(command: &Command) -> String {
    format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>())
}

/// Runs a compiler with its output in `log`, and quotes its first error.
pub fn run_compiler(command: &mut Command, log: &Path) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| {
        anyhow::anyhow!(
            "cannot run `{program}`: {error}\n  hint: install a C++ compiler, or set `CXX`"
        )
    })?;
    let printed = [output.stdout, output.stderr].concat();
    write_if_changed(log, &printed)?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&printed);
        let is_error = |line: &&str| line.contains("error") || line.contains("undefined");
        let first = printed.lines().find(is_error).or(printed.lines().next()).unwrap_or_default();
        bail!(
            "`{program}` failed:\n  | {first}\n  note: the full output is in `{}`",
            log.display()
        );
    }
    Ok(())
}

pub fn cc_build() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(2).debug(false).pic(true).warnings(false);
    build.target(HOST_TARGET).host(HOST_TARGET).cargo_metadata(false).cargo_warnings(false);
    build
}
