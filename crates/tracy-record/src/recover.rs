//! Turning the journal of a recorder that was killed back into a recording.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Read};
use std::path::Path;

use crate::client::Replay;
use crate::control::Options;
use crate::destination::Destination;
use crate::error::Error;
use crate::journal::{Entry, ReadError, Reader};
use crate::recording::{Ending, Recording};

/// Replays the partial file of a recorder that was killed, to be saved as `output`. The partial file stays.
pub fn recover(partial: &Path, output: &Path, options: &Options) -> Result<Recording, Error> {
    let unrecoverable = |problem: String| Error::Unrecoverable { path: partial.into(), problem };
    let file = File::open(partial).map_err(|error| unrecoverable(error.to_string()))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
        return Err(Error::InUse(partial.into()));
    }
    let mut journal =
        Reader::new(BufReader::new(file)).map_err(|error| unrecoverable(error.to_string()))?;
    let Entry::Client(first) =
        journal.next_entry().map_err(|error| unrecoverable(error.to_string()))?;
    let welcome = Replay::parse_welcome(first).map_err(unrecoverable)?;

    let destination = Destination::without_journal(output)?;
    let mut client = Replay::new(welcome, &destination, options);
    let ending =
        replay(&mut journal, &mut client).map_err(|error| unrecoverable(error.to_string()))?;
    let (builder, samples_warning) = client.finish();
    Ok(Recording::new(builder, ending, samples_warning, destination))
}

/// Hands each entry to its source.
fn replay(journal: &mut Reader<impl Read>, client: &mut Replay) -> io::Result<Ending> {
    loop {
        let outcome = match journal.next_entry() {
            Ok(Entry::Client(entry)) => client.take(entry),
            Err(ReadError::End) => return Ok(Ending::Recovered),
            Err(ReadError::Io(error)) => return Err(error),
            Err(damage) => Err(damage.to_string()),
        };
        if let Err(problem) = outcome {
            return Ok(Ending::Garbage(problem));
        }
    }
}
