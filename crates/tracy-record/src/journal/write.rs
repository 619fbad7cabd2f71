use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tracy_sample::Feed;

use super::entry::{Entry, MAGIC, SamplerEntry, VERSION};

/// Well below the longest entry that a reader takes.
const MAX_FEED_BYTES: u64 = 256 << 10;

/// A journal that is being written. Dropping it removes the file, unless that holds something.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: File,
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
        Self {
            path,
            file,
            has_entries: false,
            buffer: Vec::new(),
            feeds: Vec::new(),
            feed_count: 0,
        }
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

    /// Appends what is new in `feed`.
    pub fn copy(&mut self, feed: &Feed) -> io::Result<()> {
        let at = self.feeds.iter().position(|copied| copied.feed == *feed).unwrap_or_else(|| {
            self.feeds.push(Copied { feed: feed.clone(), number: self.feed_count, bytes: 0 });
            self.feed_count += 1;
            self.feeds.len() - 1
        });
        let size = feed.size();
        while self.feeds[at].bytes < size {
            let Copied { number, bytes: offset, .. } = self.feeds[at];
            let mut bytes = vec![0; (size - offset).min(MAX_FEED_BYTES) as usize];
            let count = feed.read_at(offset, &mut bytes)?;
            self.append([Entry::Sampler(number, SamplerEntry::Bytes(&bytes[..count]))])?;
            self.feeds[at].bytes += count as u64;
        }
        Ok(())
    }

    /// Says that a feed is not to be recovered, if it was ever copied.
    pub fn drop_feed(&mut self, feed: &Feed) -> io::Result<()> {
        let copied = self.feeds.extract_if(.., |copied| copied.feed == *feed).next();
        copied.map_or(Ok(()), |copied| {
            self.append([Entry::Sampler(copied.number, SamplerEntry::Dropped)])
        })
    }

    /// Empties the file.
    pub fn clear(&mut self) -> io::Result<()> {
        if self.has_entries {
            self.file.set_len(0)?;
        }
        self.has_entries = false;
        self.feeds.clear();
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
