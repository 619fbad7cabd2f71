//! Writing a file through a temporary one, so that no reader sees half of it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const PREFIX: &str = ".tracy-tools-pending-";

/// A file that appears whole or not at all: it is written beside its target and renamed by
/// [`commit`](Self::commit). Dropping it leaves the target as it was.
#[derive(Debug)]
pub struct PendingFile {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl PendingFile {
    /// Starts a replacement for `target`, or for the file that `target` links to.
    pub fn create(target: &Path) -> io::Result<Self> {
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
        // Renaming would replace a device such as /dev/null instead of writing to it.
        if fs::metadata(&target).is_ok_and(|existing| !existing.is_file()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        let folder = target.parent().unwrap_or(Path::new("."));
        remove_abandoned(folder);
        // Opened by hand to get the usual permissions, and errors without the temporary name in them.
        let temporary = tempfile::Builder::new()
            .prefix(PREFIX)
            .make_in(folder, |path| fs::File::create_new(path))?;
        let _ = temporary.as_file().try_lock();
        Ok(Self { temporary, target })
    }

    /// Puts the file in its place.
    pub fn commit(self) -> io::Result<()> {
        self.temporary.as_file().sync_data()?;
        self.temporary.persist(&self.target).map(drop).map_err(|failure| failure.error)
    }

    /// Puts the file in its place at once, to be written on. It stays locked.
    pub fn into_place(self) -> io::Result<fs::File> {
        let (file, mut path) = self.temporary.into_parts();
        match fs::rename(&path, &self.target) {
            // On some of Windows' file systems an open file can be moved, but not replaced.
            Err(_) if cfg!(windows) => {
                let old = path.with_added_extension("old");
                fs::rename(&self.target, &old)?;
                if let Err(error) = fs::rename(&path, &self.target) {
                    fs::rename(&old, &self.target)?;
                    return Err(error);
                }
                let _ = fs::remove_file(old);
            }
            outcome => outcome?,
        }
        path.disable_cleanup(true);
        Ok(file)
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.temporary.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.as_file_mut().flush()
    }
}

/// Removes what writers that were killed left behind. A live writer locks its file before the first byte.
fn remove_abandoned(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in
        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()))
    {
        let has_bytes = entry.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        if has_bytes && fs::File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
