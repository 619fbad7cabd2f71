//! The one error type of the commands, and how it is printed.

use std::fmt::{self, Display, Write};

use tracy_report::Escaped;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, what is known about it, and how to fix it.
///
/// `Display` gives the whole report, from `error:` on, without a final line break.
#[derive(Debug)]
pub struct Error {
    message: String,
    notes: Vec<String>,
    hints: Vec<String>,
    status: u8,
}

impl Error {
    /// A failure: exit status 1.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), notes: Vec::new(), hints: Vec::new(), status: 1 }
    }

    /// Wrong usage: exit status 2.
    pub fn usage(message: impl Display) -> Self {
        Self { status: 2, ..Self::new(message) }
    }

    /// Adds a fact that explains the error.
    #[must_use]
    pub fn note(mut self, note: impl Display) -> Self {
        self.notes.push(note.to_string());
        self
    }

    /// Adds a way to fix the error.
    #[must_use]
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    #[must_use]
    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }

    /// The message, the notes and the hints.
    pub fn parts(&self) -> (&str, &[String], &[String]) {
        (&self.message, &self.notes, &self.hints)
    }

    /// The whole report, under this label.
    pub fn write_as(&self, label: &str, f: &mut impl Write) -> fmt::Result {
        write_labelled(f, label, &self.message)?;
        for (label, texts) in [("  note: ", &self.notes), ("  hint: ", &self.hints)] {
            for text in texts {
                f.write_char('\n')?;
                write_labelled(f, label, text)?;
            }
        }
        Ok(())
    }

    pub fn exit_status(&self) -> u8 {
        self.status
    }
}

/// Joins an error and its causes, except those that it already quotes.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::new(message)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_as("error: ", f)
    }
}

/// Later lines are indented past the label, so that no text can pass for a label of its own.
pub fn write_labelled(f: &mut impl Write, label: &str, text: &str) -> fmt::Result {
    f.write_str(label)?;
    for (index, line) in text.trim_end().lines().enumerate() {
        if index > 0 {
            write!(f, "\n{:1$}", "", label.len())?;
        }
        write!(f, "{}", Escaped(line))?;
    }
    Ok(())
}

/// Puts what was being done in front of a failure's cause.
pub trait Context<T>: Sized {
    fn with_context<D: Display>(self, action: impl FnOnce() -> D) -> Result<T>;

    fn context(self, action: impl Display) -> Result<T> {
        self.with_context(|| action)
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<D: Display>(self, action: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            Error { message: format!("{}: {}", action(), error.message), ..error }
        })
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<D: Display>(self, action: impl FnOnce() -> D) -> Result<T> {
        self.ok_or_else(|| Error::new(action()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_keeps_notes_hints_and_status() {
        let result: Result<()> = Err(Error::usage("no `a`").hint("add it").note("b has one"));
        let error = result.context("cannot start").unwrap_err();
        assert_eq!(
            error.to_string(),
            "error: cannot start: no `a`\n  note: b has one\n  hint: add it"
        );
        assert_eq!(error.exit_status(), 2);
    }

    #[test]
    fn foreign_text_cannot_steer_the_terminal_or_forge_a_hint() {
        let error = Error::from(std::io::Error::other("é\x1b[2J\r\u{202e}\n  hint: x"));
        assert_eq!(error.to_string(), "error: é\\u{1b}[2J\\r\\u{202e}\n         hint: x");
        assert_eq!(error.exit_status(), 1);
    }
}
