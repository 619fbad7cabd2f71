//! Keeps a journal to one recorder, and tells a reader whether that is still at work.
//!
//! On Windows a file's lock would keep its readers out. So there a file is opened on the condition that nobody else
//! has it open for writing, which holds until it is closed.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// Opens or creates a journal, unless a recorder has it or it is being recovered.
pub fn open_to_write(path: &Path) -> io::Result<Option<File>> {
    // Not for appending: Windows would then refuse to empty it.
    open_alone(File::options().write(true).create(true).truncate(false), path, File::try_lock)
}

/// Also returns whether a recorder has it.
pub fn open_to_read(path: &Path) -> io::Result<(File, bool)> {
    match open_alone(File::options().read(true), path, File::try_lock_shared)? {
        Some(file) => Ok((file, false)),
        None => Ok((File::open(path)?, true)),
    }
}

type Lock = fn(&File) -> Result<(), std::fs::TryLockError>;

#[cfg(not(windows))]
fn open_alone(options: &mut OpenOptions, path: &Path, lock: Lock) -> io::Result<Option<File>> {
    let file = options.open(path)?;
    // A file system without locks is no reason not to record.
    let is_taken = matches!(lock(&file), Err(std::fs::TryLockError::WouldBlock));
    Ok((!is_taken).then_some(file))
}

#[cfg(windows)]
fn open_alone(options: &mut OpenOptions, path: &Path, _: Lock) -> io::Result<Option<File>> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_SHARE_READ: u32 = 1;
    const FILE_SHARE_DELETE: u32 = 4;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    match options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
        outcome => outcome.map(Some),
    }
}
