use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tracy_sample::Feed;
use tracy_trace::PendingFile;

use super::entry::{Entry, MAGIC, SamplerEntry, VERSION};

/// Well below the longest entry that a reader takes.
pub const MAX_PIECE_BYTES: usize = 256 << 10;

/// A journal that is being written. Dropping it removes the file, unless that holds something.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    current: Stream<File>,
    /// One that began later, and gets the same entries until it takes the other's place.
    next: Option<Stream<PendingFile>>,
}

#[derive(Debug)]
struct Stream<F> {
    file: F,
    has_entries: bool,
    buffer: Vec<u8>,
    feeds: Vec<Copied>,
    feed_count: u32,
}

#[derive(Debug)]
struct Copied {
    feed: Feed,
    number: u32,
    bytes: u64,
}

impl Writer {
    /// `file` is the one at `path`, and is empty.
    pub fn new(path: PathBuf, file: File) -> Self {
        Self { path, current: Stream::new(file), next: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's path, if it holds something to recover.
    pub fn recoverable_path(&self) -> Option<&Path> {
        self.current.has_entries.then_some(&self.path)
    }

    /// Hands the entries to the system at once, so that they outlive this process.
    pub fn append<'a>(&mut self, entries: impl IntoIterator<Item = Entry<'a>>) -> io::Result<()> {
        self.current.append(entries)?;
        self.next.as_mut().map_or(Ok(()), |next| next.file.write_all(&self.current.buffer))
    }

    /// Appends what is new in `feed`.
    pub fn copy(&mut self, feed: &Feed) -> io::Result<()> {
        self.current.copy(feed)?;
        self.copy_to_next(feed)
    }

    pub fn copy_to_next(&mut self, feed: &Feed) -> io::Result<()> {
        self.next.as_mut().map_or(Ok(()), |next| next.copy(feed))
    }

    /// Says that a feed is not to be recovered, if it was ever copied.
    pub fn drop_feed(&mut self, feed: &Feed) -> io::Result<()> {
        let copied = self.current.feeds.extract_if(.., |copied| copied.feed == *feed).next();
        copied.map_or(Ok(()), |copied| {
            self.current.append([Entry::Sampler(copied.number, SamplerEntry::Dropped)])
        })
    }

    /// Begins the next file with these entries. The current one must have some.
    pub fn begin_next<'a>(
        &mut self,
        entries: impl IntoIterator<Item = Entry<'a>>,
    ) -> io::Result<()> {
        let mut next = Stream::new(PendingFile::create(&self.path)?);
        entries.into_iter().try_for_each(|entry| next.append([entry]))?;
        self.next = Some(next);
        Ok(())
    }

    /// Puts the next file in the place of the current one. Whoever has that open can read on.
    pub fn promote(&mut self) -> io::Result<()> {
        let Some(Stream { file, has_entries, buffer, feeds, feed_count }) = self.next.take() else {
            return Ok(());
        };
        self.current = Stream { file: file.into_place()?, has_entries, buffer, feeds, feed_count };
        // There, a lock would keep readers out, and being open for writing does its job.
        if cfg!(windows) {
            let _ = self.current.file.unlock();
        }
        Ok(())
    }

    /// Empties the file.
    pub fn clear(&mut self) -> io::Result<()> {
        if self.current.has_entries {
            self.current.file.set_len(0)?;
            self.current.file.rewind()?;
        }
        self.current.has_entries = false;
        self.current.feeds.clear();
        Ok(())
    }

    /// Removes the file, once the trace is saved.
    pub fn remove(mut self) {
        self.current.has_entries = false;
    }
}

impl<F: Write> Stream<F> {
    fn new(file: F) -> Self {
        Self { file, has_entries: false, buffer: Vec::new(), feeds: Vec::new(), feed_count: 0 }
    }

    fn append<'a>(&mut self, entries: impl IntoIterator<Item = Entry<'a>>) -> io::Result<()> {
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

    /// Returns its position in `feeds`.
    fn add_feed(&mut self, feed: &Feed) -> io::Result<usize> {
        let number = self.feed_count;
        let (head, start) = feed.head();
        for piece in head.chunks(MAX_PIECE_BYTES) {
            self.append([Entry::Sampler(number, SamplerEntry::Bytes(piece))])?;
        }
        self.feeds.push(Copied { feed: feed.clone(), number, bytes: start });
        self.feed_count += 1;
        Ok(self.feeds.len() - 1)
    }

    fn copy(&mut self, feed: &Feed) -> io::Result<()> {
        let known = self.feeds.iter().position(|copied| copied.feed == *feed);
        let at = known.map_or_else(|| self.add_feed(feed), Ok)?;
        let size = feed.size();
        while self.feeds[at].bytes < size {
            let Copied { number, bytes: offset, .. } = self.feeds[at];
            let mut bytes = vec![0; (size - offset).min(MAX_PIECE_BYTES as u64) as usize];
            let count = feed.read_at(offset, &mut bytes)?;
            self.append([Entry::Sampler(number, SamplerEntry::Bytes(&bytes[..count]))])?;
            self.feeds[at].bytes += count as u64;
        }
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if !self.current.has_entries {
            let _ = fs::remove_file(&self.path);
        }
    }
}
