//! What the other modules have to tell the user, as data that `ui` prints.
//!
//! A [`Diagnostic`] is an error, a warning or a note, with its causes and its fixes. The same type is
//! the error of every `Result` here and a finding of `check`. Code that must react to one looks at its
//! [`Code`], never at its text. An [`Event`] is a step of a recording session.

mod code;
mod event;
mod fix;

use std::fmt::{self, Display, Write};

use tracy_report::Escaped;

pub use code::Code;
pub use event::{Event, Events, LiveProgram};
pub use fix::Fix;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// What happened, what is known about it, and how to fix it.
///
/// `Display` gives the whole text, from `error:` on, without a final line break.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Option<Code>,
    pub message: String,
    pub notes: Vec<String>,
    pub hints: Vec<String>,
    /// What `check --fix` does about it, in order.
    pub fixes: Vec<Fix>,
    /// The exit status, if this ends the command.
    pub exit_status: u8,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Display) -> Self {
        Self {
            severity,
            code: None,
            message: message.to_string(),
            notes: Vec::new(),
            hints: Vec::new(),
            fixes: Vec::new(),
            exit_status: FAILURE,
        }
    }

    pub fn error(message: impl Display) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Display) -> Self {
        Self::new(Severity::Warning, message)
    }

    /// An error in the command line.
    pub fn usage(message: impl Display) -> Self {
        Self::error(message).with_status(WRONG_USAGE)
    }

    /// Adds a fact that explains it.
    #[must_use]
    pub fn note(mut self, note: impl Display) -> Self {
        self.notes.push(note.to_string());
        self
    }

    #[must_use]
    pub fn notes(self, notes: impl IntoIterator<Item = impl Display>) -> Self {
        notes.into_iter().fold(self, Self::note)
    }

    /// Adds a way to fix it.
    #[must_use]
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    #[must_use]
    pub fn with_code(self, code: Code) -> Self {
        Self { code: Some(code), ..self }
    }

    #[must_use]
    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    #[must_use]
    pub fn with_status(self, exit_status: u8) -> Self {
        Self { exit_status, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn is_usage(&self) -> bool {
        self.exit_status == WRONG_USAGE
    }

    fn fix_hint(&self) -> Option<String> {
        if self.fixes.is_empty() {
            return None;
        }
        let steps: String = self.fixes.iter().map(|fix| format!("\n  {fix}")).collect();
        Some(format!("run `cargo tracy check --fix`, which does this:{steps}"))
    }
}

/// Joins an error and its sources. An error that quotes its own source should be formatted instead.
impl<E: std::error::Error> From<E> for Diagnostic {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            message = format!("{message}: {cause}");
        }
        Self::error(message)
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.severity {
            Severity::Note => "note: ",
            Severity::Warning => "warning: ",
            Severity::Error => "error: ",
        };
        write!(f, "{}", Labelled { label, text: &self.message })?;
        for text in &self.notes {
            write!(f, "\n{}", Labelled { label: "  note: ", text })?;
        }
        for text in self.fix_hint().iter().chain(&self.hints) {
            write!(f, "\n{}", Labelled { label: "  hint: ", text })?;
        }
        Ok(())
    }
}

/// Escaped text after a label. Later lines are indented past the label, so that no text can look like
/// a label of its own.
pub struct Labelled<'a> {
    pub label: &'a str,
    pub text: &'a str,
}

impl Display for Labelled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label)?;
        for (index, line) in self.text.trim_end().lines().enumerate() {
            if index > 0 {
                f.write_char('\n')?;
                f.write_str(&" ".repeat(self.label.len()))?;
            }
            write!(f, "{}", Escaped(line))?;
        }
        Ok(())
    }
}

/// Puts what was being done in front of a failure's cause.
pub trait Context<T>: Sized {
    fn with_context<D: Display>(self, action: impl FnOnce() -> D) -> Result<T>;

    fn context(self, action: impl Display) -> Result<T> {
        self.with_context(|| action)
    }
}

impl<T, E: Into<Diagnostic>> Context<T> for Result<T, E> {
    fn with_context<D: Display>(self, action: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            Diagnostic { message: format!("{}: {}", action(), error.message), ..error }
        })
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<D: Display>(self, action: impl FnOnce() -> D) -> Result<T> {
        self.ok_or_else(|| Diagnostic::error(action()))
    }
}

/// `` `a`, `b` ``, for a message.
pub fn quoted_list(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_keeps_notes_hints_and_status() {
        let result: Result<()> = Err(Diagnostic::usage("no `a`").hint("add it").note("b has one"));
        let error = result.context("cannot start").unwrap_err();
        assert_eq!(
            error.to_string(),
            "error: cannot start: no `a`\n  note: b has one\n  hint: add it"
        );
        assert_eq!(error.exit_status, 2);
    }

    #[test]
    fn untrusted_text_cannot_control_the_terminal_or_forge_a_hint() {
        let error = Diagnostic::from(std::io::Error::other("é\x1b[2J\r\u{202e}\n  hint: x"));
        assert_eq!(error.to_string(), "error: é\\u{1b}[2J\\r\\u{202e}\n         hint: x");
        assert_eq!(error.exit_status, 1);
    }
}
