use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// Where spools spill, and the first failure of any of them.
///
/// A failed spool carries on with rows missing, so that the hot paths have nothing to check. The owner
/// checks now and then, and before it keeps the result.
#[derive(Clone)]
pub struct Scratch(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    failure: Mutex<Option<io::Error>>,
}

impl Scratch {
    pub fn new(folder: PathBuf) -> Self {
        Self(Arc::new(Shared { folder, failure: Mutex::new(None) }))
    }

    /// Fails on every call after a failure, since the missing rows never come back.
    pub fn check(&self) -> io::Result<()> {
        let Ok(mut failure) = self.0.failure.lock() else { return Ok(()) };
        let Some(error) = failure.take() else { return Ok(()) };
        *failure = Some(io::Error::new(error.kind(), error.to_string()));
        Err(error)
    }

    pub(super) fn keep_failure<T>(&self, outcome: io::Result<T>) -> Option<T> {
        let keep = |error| {
            if let Ok(mut failure) = self.0.failure.lock() {
                failure.get_or_insert(error);
            }
        };
        outcome.map_err(keep).ok()
    }

    pub(super) fn file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.0.folder)
    }
}
