//! Diagnostics and progress.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use crate::diagnostic::{Diagnostic, Labelled, Severity};

pub fn diagnostic(diagnostic: &Diagnostic) {
    write_line(diagnostic);
}

pub fn warning(text: impl Display) {
    write_line(Diagnostic::warning(text));
}

pub fn note(text: impl Display) {
    write_line(Diagnostic::new(Severity::Note, text));
}

/// A line of progress, aligned with Cargo's.
pub fn status(verb: &str, text: impl Display) {
    write_line(Labelled { label: &format!("{verb:>12} "), text: &text.to_string() });
}

/// The argument parser's own message, which is already formatted.
pub fn usage_error(text: &str) {
    write_line(text.trim_end());
}

/// A report that must leave stdout to a program. If this fails, there is nowhere to say so.
pub fn to_stderr(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = BufWriter::new(io::stderr().lock());
    let _ = write(&mut out).and_then(|()| out.flush());
}

// `eprintln!` would panic on a closed pipe.
fn write_line(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A line that is rewritten in place, and shown only on a terminal.
#[derive(Default)]
pub struct ProgressLine {
    shown: String,
}

impl ProgressLine {
    pub fn is_visible(&self) -> bool {
        io::stderr().is_terminal()
    }

    pub fn show(&mut self, text: String) {
        if text != self.shown && self.is_visible() {
            let blanks = " ".repeat(self.shown.chars().count());
            let _ = write!(io::stderr(), "\r{blanks}\r{text}");
            self.shown = text;
        }
    }

    pub fn clear(&mut self) {
        self.show(String::new());
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
