//! Warnings that are stored inside a trace.

use crate::conventions::WARNING_PREFIX;

/// A problem with a recording. It is stored as app info, so Tracy's own viewer shows it too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name for the kind of problem, such as `open-zones`.
    pub code: String,
    /// The cause and the fix.
    pub message: String,
}

impl Warning {
    /// `code` is lower-case words joined by dashes.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    /// The text of the app-info entry that stores this warning.
    pub fn to_app_info(&self) -> String {
        format!("{WARNING_PREFIX}{}: {}", self.code, self.message)
    }

    /// The warning that an app-info entry stores, if it stores one.
    pub fn from_app_info(text: &str) -> Option<Self> {
        let (code, message) = text.strip_prefix(WARNING_PREFIX)?.split_once(": ")?;
        Some(Self::new(code, message))
    }
}
