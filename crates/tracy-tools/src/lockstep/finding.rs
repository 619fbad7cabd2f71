//! What `check` reports, and what stops a build.

use std::fmt::{self, Display};

use tracy_versions::Version;

use super::VersionFile;
use crate::error::Error;

#[derive(Clone, Debug)]
pub struct Finding {
    /// Stable: scripts match on it.
    pub code: &'static str,
    pub is_error: bool,
    pub message: String,
    pub notes: Vec<String>,
    pub hints: Vec<String>,
    /// What `--fix` does about it, in order.
    pub fix: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Update { name: &'static str, from: String, to: String },
    Rewrite { file: VersionFile, to: Version },
}

impl Finding {
    pub fn new(code: &'static str, is_error: bool, message: String) -> Self {
        Self { code, is_error, message, notes: Vec::new(), hints: Vec::new(), fix: Vec::new() }
    }

    /// An error that stopped one part of the check.
    pub fn from_error(code: &'static str, error: &Error) -> Self {
        let (message, notes, hints) = error.parts();
        Self {
            notes: notes.to_vec(),
            hints: hints.to_vec(),
            ..Self::new(code, true, message.into())
        }
    }

    #[must_use]
    pub fn note(mut self, note: impl Display) -> Self {
        self.notes.push(note.to_string());
        self
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    pub fn to_error(&self) -> Error {
        let error = self.notes.iter().fold(Error::new(&self.message), Error::note);
        self.all_hints().fold(error, Error::hint)
    }

    fn all_hints(&self) -> impl Iterator<Item = String> {
        let steps: String = self.fix.iter().map(|step| format!("\n  {step}")).collect();
        let fix = (!self.fix.is_empty())
            .then(|| format!("run `cargo tracy check --fix`, which does this:{steps}"));
        fix.into_iter().chain(self.hints.iter().cloned())
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_error().write_as(if self.is_error { "error: " } else { "warning: " }, f)
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Update { name, from, to } => {
                write!(f, "cargo update {name}@{from} --precise {to}")
            }
            Self::Rewrite { file, to } => write!(f, "write {to} in {}", file.resolved().reason),
        }
    }
}
