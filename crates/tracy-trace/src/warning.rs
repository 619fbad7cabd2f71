//! Warnings that are stored inside a trace.

use crate::conventions::{
    LOST_SAMPLES_WARNING, NO_LINE_TABLES_WARNING, SHORT_STACKS_WARNING, UNSAMPLED_TIME_WARNING,
    WARNING_PREFIX,
};

/// Those that give a count or a share of a recording's samples.
const WITH_SAMPLE_FIGURES: [&str; 4] =
    [LOST_SAMPLES_WARNING, NO_LINE_TABLES_WARNING, SHORT_STACKS_WARNING, UNSAMPLED_TIME_WARNING];
const OF_THE_WHOLE: &str = " That is for the whole recording, and not for this range.";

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

    /// A recording's warning, as it should read in a time range of that recording.
    pub fn in_range(mut self) -> Self {
        if WITH_SAMPLE_FIGURES.contains(&&*self.code) && !self.message.ends_with(OF_THE_WHOLE) {
            self.message += OF_THE_WHOLE;
        }
        self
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
