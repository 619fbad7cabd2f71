//! Everything that is printed. Data goes to stdout, and all else to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use tracy_install::environment::NO_COLOR;
use tracy_report::TextOptions;
use tracy_trace::PendingFile;

use crate::error::{Context, Error, Result, write_labelled};
use crate::lockstep::Finding;
use crate::platform;

/// The value of `--format`, for commands that print one small document.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn finding(finding: &Finding) {
    to_stderr(&finding.to_string());
}

pub fn error(error: &Error) {
    to_stderr(&error.to_string());
}

pub fn warning(text: impl Display) {
    labelled("warning: ", text);
}

pub fn note(text: impl Display) {
    labelled("note: ", text);
}

/// A line of progress, aligned with Cargo's.
pub fn status(verb: &str, text: impl Display) {
    labelled(&format!("{verb:>12} "), text);
}

fn labelled(label: &str, text: impl Display) {
    let mut line = String::new();
    let _ = write_labelled(&mut line, label, &text.to_string());
    to_stderr(&line);
}

// `eprintln!` would panic on a closed pipe.
fn to_stderr(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A line on stderr that is rewritten in place, and shown only on a terminal.
#[derive(Default)]
pub struct LiveLine {
    shown: String,
}

impl LiveLine {
    pub fn show(&mut self, text: String) {
        if text != self.shown && io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "\r{:1$}\r{text}", "", self.shown.chars().count());
            self.shown = text;
        }
    }
}

impl Drop for LiveLine {
    fn drop(&mut self) {
        self.show(String::new());
    }
}

/// Writes data to stdout. A reader that has seen enough, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the output"),
    }
}

/// Writes data to a file that appears whole or not at all, or to stdout if there is no path.
pub fn to_output(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(path) = path else { return to_stdout(write) };
    let to_file = || -> Result<()> {
        let file = PendingFile::create(path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput => {
                Error::from(error).hint("name a file, or `-o -` for stdout")
            }
            _ => error.into(),
        })?;
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        Ok(out.into_inner().map_err(io::Error::from)?.commit()?)
    };
    to_file().with_context(|| format!("cannot write `{}`", path.display()))
}

/// A path as short as it can be from the current folder.
pub fn short_path(path: &Path) -> impl Display {
    std::env::current_dir()
        .ok()
        .and_then(|here| path.strip_prefix(here).ok())
        .unwrap_or(path)
        .display()
}

/// The width and the colours that suit stdout.
pub fn stdout_options() -> TextOptions {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let columns = variable("COLUMNS").and_then(|text| text.parse().ok()).filter(|&width| width > 0);
    let has_colors = variable("TERM").or(variable("WT_SESSION")).is_some_and(|term| term != "dumb");
    let mut options = TextOptions::default();
    options.width = columns.or_else(platform::terminal_width).unwrap_or(options.width);
    options.color = has_colors && io::stdout().is_terminal() && variable(NO_COLOR).is_none();
    options
}
