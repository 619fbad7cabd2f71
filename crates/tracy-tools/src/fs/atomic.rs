//! Writing a file so that it appears whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tracy_trace::PendingFile;

use crate::diagnostic::{Context, Result};
use crate::platform;

/// Replaces `path` with what `write` writes. After an error or an interrupt, `path` is as it was and no
/// temporary file is left.
pub fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> Result<T> {
    let file = SharedFile::default();
    let result = platform::clean_up_on_interrupt(
        |_| file.discard(),
        || {
            file.create(path)?;
            let mut out = BufWriter::new(&file);
            let result = write(&mut out).and_then(|value| {
                out.flush()?;
                file.commit()?;
                Ok(value)
            });
            file.discard();
            result
        },
    );
    result.with_context(|| format!("cannot write `{}`", path.display()))
}

/// A [`PendingFile`] that another thread can remove while it is being written.
#[derive(Default)]
struct SharedFile(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    NotCreated,
    Open(PendingFile),
    Closed,
}

impl SharedFile {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn create(&self, path: &Path) -> io::Result<()> {
        let mut state = self.lock();
        if let State::NotCreated = *state {
            *state = State::Open(PendingFile::create(path)?);
        }
        Ok(())
    }

    /// Holds the lock throughout, so that `discard` waits for the rename.
    fn commit(&self) -> io::Result<()> {
        let mut state = self.lock();
        match std::mem::replace(&mut *state, State::Closed) {
            State::Open(file) => file.commit(),
            _ => Err(discarded()),
        }
    }

    fn discard(&self) {
        *self.lock() = State::Closed;
    }
}

impl Write for &SharedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut *self.lock() {
            State::Open(file) => file.write(bytes),
            _ => Err(discarded()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Not `ErrorKind::Interrupted`, which writers retry.
fn discarded() -> io::Error {
    io::Error::other("interrupted")
}
