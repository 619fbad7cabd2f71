//! Data: what a command was asked for.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use tracy_install::environment::NO_COLOR;
use tracy_report::TextOptions;

use crate::diagnostic::{Context, Result};
use crate::fs::write_atomically;

/// A reader that closes the pipe early, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

pub fn print_line(line: impl Display) -> Result<()> {
    to_stdout(|out| writeln!(out, "{line}"))
}

/// Writes to a file, or to stdout if there is no path.
pub fn to_output(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(path) = path else { return to_stdout(write) };
    write_atomically(path, write).map_err(|error| {
        if path.exists() && !path.is_file() {
            error.hint("name a file, or `-o -` for stdout")
        } else {
            error
        }
    })
}

/// The width and the colours that suit stdout.
pub fn stdout_options() -> TextOptions {
    let mut options = TextOptions::default();
    options.width = width().unwrap_or(options.width);
    options.color = has_colors();
    options
}

fn width() -> Option<usize> {
    let columns = variable("COLUMNS").and_then(|text| text.parse().ok());
    columns.filter(|&width| width > 0).or_else(|| {
        let (width, _) = terminal_size::terminal_size_of(io::stdout())?;
        Some(width.0.into())
    })
}

fn has_colors() -> bool {
    let terminal = variable("TERM").or(variable("WT_SESSION"));
    terminal.is_some_and(|name| name != "dumb")
        && io::stdout().is_terminal()
        && variable(NO_COLOR).is_none()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
