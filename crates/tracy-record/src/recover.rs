//! Turning the journal of a recorder that was killed back into a recording.

use std::collections::BTreeMap;
use std::collections::btree_map;
use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use tracy_sample::Feed;

use crate::client::Replay;
use crate::control::Options;
use crate::destination::Destination;
use crate::error::Error;
use crate::journal::{Entry, ReadError, Reader, SamplerEntry};
use crate::recording::{Ending, Recording};
use crate::sampled::rank;

/// Replays the partial file of a recorder that was killed, to be saved as `output`. The partial file stays.
pub fn recover(partial: &Path, output: &Path, options: &Options) -> Result<Recording, Error> {
    let unrecoverable = |problem: String| Error::Unrecoverable { path: partial.into(), problem };
    let file = File::open(partial).map_err(|error| unrecoverable(error.to_string()))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
        return Err(Error::InUse(partial.into()));
    }
    let mut journal =
        Reader::new(BufReader::new(file)).map_err(|error| unrecoverable(error.to_string()))?;
    let first = journal.next_entry().map_err(|error| unrecoverable(error.to_string()))?;
    let welcome = match first {
        Entry::Client(entry) => Some(Replay::parse_welcome(entry).map_err(unrecoverable)?),
        Entry::Sampler(..) => None,
    };

    let destination = Destination::without_journal(output)?;
    let mut sources =
        Sources { client: None, feeds: BTreeMap::new(), scratch_folder: destination.folder() };
    match welcome {
        Some(welcome) => sources.client = Some(Replay::new(welcome, &destination, options)),
        None => sources
            .take(first)
            .map_err(|problem| unrecoverable(format!("it is damaged: {problem}")))?,
    }
    let ending = sources.replay(&mut journal).map_err(|error| unrecoverable(error.to_string()))?;
    let feeds: Vec<_> = sources.feeds.into_values().collect();
    if let Some(client) = sources.client {
        return client.finish(feeds.first(), ending, destination, options);
    }
    feeds
        .iter()
        .try_for_each(Feed::count_restored)
        .map_err(|cause| destination.write_error(cause))?;
    let feeds = rank(feeds);
    let (main, others) =
        feeds.split_first().ok_or_else(|| unrecoverable(ReadError::End.to_string()))?;
    Ok(Recording::of_samples(main, ending, None, destination, options)?
        .with_other_programs(others.into()))
}

struct Sources {
    client: Option<Replay>,
    /// By their number, which is the order of their start.
    feeds: BTreeMap<u32, Feed>,
    scratch_folder: PathBuf,
}

impl Sources {
    fn replay(&mut self, journal: &mut Reader<impl Read>) -> io::Result<Ending> {
        loop {
            let outcome = match journal.next_entry() {
                Ok(entry) => self.take(entry),
                Err(ReadError::End) => return Ok(Ending::Recovered),
                Err(ReadError::Io(error)) => return Err(error),
                Err(damage) => Err(damage.to_string()),
            };
            if let Err(problem) = outcome {
                return Ok(Ending::Garbage(problem));
            }
        }
    }

    /// Hands an entry to its source. An error says what is wrong with it.
    fn take(&mut self, entry: Entry) -> Result<(), String> {
        match entry {
            Entry::Client(entry) => {
                self.client.as_mut().ok_or("a client's entry has no welcome")?.take(entry)?
            }
            Entry::Sampler(number, SamplerEntry::Dropped) => _ = self.feeds.remove(&number),
            Entry::Sampler(number, SamplerEntry::Bytes(bytes)) => match self.feeds.entry(number) {
                btree_map::Entry::Occupied(feed) => feed.get().append(bytes),
                btree_map::Entry::Vacant(new) => {
                    let feed = Feed::restore(bytes, self.scratch_folder.clone());
                    new.insert(feed.ok_or("samples come before their program")?);
                }
            },
        }
        Ok(())
    }
}
