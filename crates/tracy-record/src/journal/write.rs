use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::entry::{Entry, MAGIC, VERSION};

/// A journal that is being written. Dropping it removes the file, unless that holds something.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: File,
    has_entries: bool,
    buffer: Vec<u8>,
}

impl Writer {
    /// `file` is the one at `path`, and is empty.
    pub fn new(path: PathBuf, file: File) -> Self {
        Self { path, file, has_entries: false, buffer: Vec::new() }
    }

    /// The file's path, if it holds something to recover.
    pub fn recoverable_path(&self) -> Option<&Path> {
        self.has_entries.then_some(&self.path)
    }

    /// Hands the entries to the system at once, so that they outlive this process.
    pub fn append<'a>(&mut self, entries: impl IntoIterator<Item = Entry<'a>>) -> io::Result<()> {
        self.buffer.clear();
        if !self.has_entries {
            self.buffer.extend(MAGIC);
            self.buffer.extend(VERSION.to_le_bytes());
        }
        entries.into_iter().for_each(|entry| entry.encode(&mut self.buffer));
        self.file.write_all(&self.buffer)?;
        self.has_entries = true;
        Ok(())
    }

    /// Removes the file, once the trace is saved.
    pub fn remove(mut self) {
        self.has_entries = false;
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if !self.has_entries {
            let _ = fs::remove_file(&self.path);
        }
    }
}
