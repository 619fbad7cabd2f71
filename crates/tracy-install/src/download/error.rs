use crate::error::Error;

/// Why an archive could not be fetched.
pub(crate) enum FetchError {
    /// There is no such file. A mirror may have it under its other name.
    NotFound(String),
    /// It cannot be fetched now. Another method of installing may still work.
    Unavailable(String),
    /// The installation must stop.
    Abort(Error),
}

impl FetchError {
    pub(crate) fn into_reason(self) -> String {
        match self {
            Self::NotFound(reason) | Self::Unavailable(reason) => reason,
            Self::Abort(error) => error.to_string(),
        }
    }
}

/// The reason for every download that is not allowed.
pub(crate) const OFFLINE: &str = "offline mode is on";

impl From<Error> for FetchError {
    fn from(error: Error) -> Self {
        Self::Abort(error)
    }
}
