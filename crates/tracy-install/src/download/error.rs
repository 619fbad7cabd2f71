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

impl From<Error> for FetchError {
    fn from(error: Error) -> Self {
        Self::Abort(error)
    }
}
