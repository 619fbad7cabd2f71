//! Turning the journal of a recorder that was killed back into a recording.

use std::collections::BTreeMap;
use std::collections::btree_map;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tracy_sample::Feed;

use crate::client::Replay;
use crate::control::Options;
use crate::destination::Destination;
use crate::error::Error;
use crate::flight::Flight;
use crate::journal::{Entry, ReadError, Reader, SamplerEntry, Snapshot, open_to_read};
use crate::recording::{Ending, Recording};
use crate::sampled::rank;

/// Replays the partial file of a recorder that was killed, to be saved as `output`. The partial file stays.
pub fn recover(partial: &Path, output: &Path, options: &Options) -> Result<Recording, Error> {
    match open(partial)? {
        (_, Ending::StillRunning) => Err(Error::InUse(partial.into())),
        (journal, ending) => replay(partial, &journal, ending, output, options),
    }
}

/// The same, whether or not its recorder is still at work.
pub fn read_partial(partial: &Path, output: &Path, options: &Options) -> Result<Recording, Error> {
    let (journal, ending) = open(partial)?;
    replay(partial, &journal, ending, output, options)
}

fn unrecoverable(partial: &Path, problem: impl ToString) -> Error {
    Error::Unrecoverable { path: partial.into(), problem: problem.to_string() }
}

/// Also returns what it means that the journal ends.
fn open(partial: &Path) -> Result<(Snapshot, Ending), Error> {
    let (file, is_in_use) = open_to_read(partial).map_err(|error| unrecoverable(partial, error))?;
    let journal = Snapshot::new(file.into()).map_err(|error| unrecoverable(partial, error))?;
    Ok((journal, if is_in_use { Ending::StillRunning } else { Ending::Recovered }))
}

fn replay(
    partial: &Path,
    snapshot: &Snapshot,
    ending: Ending,
    output: &Path,
    options: &Options,
) -> Result<Recording, Error> {
    let mut journal = snapshot.read().map_err(|error| unrecoverable(partial, error))?;
    let first = journal.next_entry().map_err(|error| unrecoverable(partial, error))?;
    let welcome = match first {
        Entry::Client(entry) => {
            Some(Replay::parse_welcome(entry).map_err(|problem| unrecoverable(partial, problem))?)
        }
        Entry::Sampler(..) | Entry::Window(_) => None,
    };
    let destination = Destination::without_journal(output)?;
    let mut sources = Sources {
        client: None,
        feeds: BTreeMap::new(),
        flight: None,
        scratch_folder: destination.folder(),
    };
    match welcome {
        Some(welcome) => sources.client = Some(Replay::new(welcome, &destination, options)),
        None => sources
            .take(first)
            .map_err(|problem| unrecoverable(partial, format!("it is damaged: {problem}")))?,
    }
    let damage = sources.replay(&mut journal).map_err(|error| unrecoverable(partial, error))?;
    let ending = damage.map_or(ending, Ending::Garbage);

    let feeds: Vec<_> = sources.feeds.into_values().collect();
    if let Some(mut client) = sources.client {
        if client.has_window {
            client
                .replay_window(snapshot, &destination, options)
                .map_err(|error| unrecoverable(partial, error))?;
        }
        return client.finish(feeds.first(), ending, destination, options);
    }
    feeds
        .iter()
        .try_for_each(Feed::count_restored)
        .map_err(|cause| destination.write_error(cause))?;
    let feeds = rank(feeds);
    let (main, others) =
        feeds.split_first().ok_or_else(|| unrecoverable(partial, ReadError::End))?;
    let options = Options { flight: sources.flight, ..options.clone() };
    let recording = Recording::of_samples(main, ending, None, destination, &options)?;
    Ok(recording.with_other_programs(others.into(), options.flight))
}

struct Sources {
    client: Option<Replay>,
    /// By their number, which is the order of their start.
    feeds: BTreeMap<u32, Feed>,
    flight: Option<Flight>,
    scratch_folder: PathBuf,
}

impl Sources {
    /// Returns the damage at which it has ended, if it has.
    fn replay(&mut self, journal: &mut Reader<impl Read>) -> io::Result<Option<String>> {
        loop {
            let outcome = match journal.next_entry() {
                Ok(entry) => self.take(entry),
                Err(ReadError::End) => return Ok(None),
                Err(ReadError::Io(error)) => return Err(error),
                Err(damage) => Err(damage.to_string()),
            };
            if let Err(problem) = outcome {
                return Ok(Some(problem));
            }
        }
    }

    /// Hands an entry to its source. An error says what is wrong with it.
    fn take(&mut self, entry: Entry) -> Result<(), String> {
        match entry {
            Entry::Client(entry) => {
                self.client.as_mut().ok_or("a client's entry has no welcome")?.take(entry)?
            }
            Entry::Window(window) => match &mut self.client {
                Some(client) => client.has_window = true,
                None => self.flight = Some(Flight::of(window)),
            },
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
