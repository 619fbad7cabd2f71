//! Data: what a command was asked for.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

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
