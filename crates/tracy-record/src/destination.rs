use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tracy_sample::Feed;
use tracy_trace::PendingFile;

use crate::error::Error;
use crate::journal::{self, Entry};

/// The place for a trace, claimed before the recording so that a bad path fails early.
///
/// While recording, `FILE.partial` beside it holds all that has arrived. Saving removes that.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    /// Its file is locked for as long as it is open.
    journal: Option<journal::Writer>,
    set_aside: Option<PathBuf>,
    replaces: bool,
}

impl Destination {
    /// Claims `path`. A trace that is there stays until the new one is complete.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let mut destination = Self::without_journal(path)?;
        let journal_path = with_suffix(path, ".partial");
        let file = loop {
            let file = destination.lock(&journal_path)?;
            let metadata = file.metadata().map_err(|cause| destination.write_error(cause))?;
            if metadata.len() == 0 {
                break file;
            }
            destination.move_aside(&journal_path)?;
        };
        destination.journal = Some(journal::Writer::new(journal_path, file));
        Ok(destination)
    }

    pub(crate) fn without_journal(path: &Path) -> Result<Self, Error> {
        let destination =
            Self { path: path.into(), journal: None, set_aside: None, replaces: path.exists() };
        PendingFile::create(path).map_err(|cause| destination.write_error(cause))?;
        Ok(destination)
    }

    fn lock(&self, journal_path: &Path) -> Result<File, Error> {
        let file = journal::open_to_write(journal_path).map_err(|cause| self.write_error(cause))?;
        file.ok_or_else(|| Error::InUse(journal_path.into()))
    }

    /// Keeps the journal of an earlier recording under the first free number.
    fn move_aside(&mut self, journal_path: &Path) -> Result<(), Error> {
        let numbered = |number| with_suffix(&self.path, &format!(".{number}.partial"));
        let free = (1..u32::MAX).map(numbered).find(|name| !name.exists()).unwrap_or_default();
        fs::rename(journal_path, &free).map_err(|cause| self.write_error(cause))?;
        self.set_aside = Some(free);
        Ok(())
    }

    /// The trace's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a file was there before.
    pub fn replaces(&self) -> bool {
        self.replaces
    }

    /// Where the partial file of an earlier, killed recording was moved to, if there was one.
    pub fn set_aside(&self) -> Option<&Path> {
        self.set_aside.as_deref()
    }

    /// The folder that it is in.
    pub fn folder(&self) -> PathBuf {
        let parent = self.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        parent.unwrap_or(Path::new(".")).into()
    }

    pub(crate) fn write_error(&self, cause: io::Error) -> Error {
        let partial = self.journal.as_ref().and_then(journal::Writer::recoverable_path);
        // The write may have failed because the folder was removed.
        let partial = partial.filter(|path| path.exists());
        Error::Write { path: self.path.clone(), cause, partial: partial.map(Into::into) }
    }

    pub(crate) fn append<'a>(
        &mut self,
        entries: impl IntoIterator<Item = Entry<'a>>,
    ) -> io::Result<()> {
        self.journal.as_mut().map_or(Ok(()), |journal| journal.append(entries))
    }

    pub(crate) fn journal(&mut self) -> io::Result<&mut journal::Writer> {
        self.journal.as_mut().ok_or(io::ErrorKind::NotFound.into())
    }

    /// Copies what is new in a program's feed into the partial file.
    pub fn keep_feed(&mut self, feed: &Feed) -> Result<(), Error> {
        self.copy_feed(feed).map_err(|cause| self.write_error(cause))
    }

    /// Says that a program gets no trace, even if the partial file is recovered.
    pub fn drop_feed(&mut self, feed: &Feed) {
        // If that fails, so does the next copy.
        let _ = self.journal.as_mut().map(|journal| journal.drop_feed(feed));
    }

    /// The same for all programs. It is for a destination that no client has been recorded to.
    pub fn drop_feeds(&mut self) {
        let _ = self.clear();
    }

    pub(crate) fn copy_feed(&mut self, feed: &Feed) -> io::Result<()> {
        self.journal.as_mut().map_or(Ok(()), |journal| journal.copy(feed))
    }

    /// Takes all feeds out of the partial file, for a client.
    pub(crate) fn clear(&mut self) -> io::Result<()> {
        self.journal.as_mut().map_or(Ok(()), journal::Writer::clear)
    }

    /// Removes the partial file, once what it holds is saved.
    pub fn complete(self) -> PathBuf {
        if let Some(journal) = self.journal {
            journal.remove();
        }
        self.path
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into()
}
