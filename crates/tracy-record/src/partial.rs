//! `FILE.partial`: the client's bytes as they arrive, so that a recorder that is killed loses nothing.
//!
//! It holds [`MAGIC`], then as `u32` its own version, the protocol and the welcome's length, the welcome,
//! and the client's frames, each with its `u32` size. A size of 0 marks where recording stopped early. The
//! recorder's queries are not stored: they follow from the frames.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use tracy_trace::PendingFile;

use crate::model::{Decoder, Model, Peer};
use crate::wire::welcome::Welcome;
use crate::wire::{Dialect, frames};
use crate::{Ending, Error, Options, Recording};

const MAGIC: &[u8; 16] = b"tracy-tools part";
const VERSION: u32 = 1;
const LONGEST_WELCOME: u32 = 4096;

/// The place for a trace, claimed before the recording so that a bad path fails early.
///
/// While recording, `FILE.partial` beside it holds all that has arrived; saving removes that.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    partial: Option<Partial>,
    set_aside: Option<PathBuf>,
}

#[derive(Debug)]
struct Partial {
    path: PathBuf,
    /// Locked for as long as it is open.
    file: File,
    is_worth_keeping: bool,
}

impl Drop for Partial {
    fn drop(&mut self) {
        if !self.is_worth_keeping {
            let _ = fs::remove_file(&self.path);
        }
    }
}

impl Destination {
    /// Claims `path`. A trace that is there stays until the new one is complete.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let mut destination = Self::without_partial(path)?;
        let partial_path = with_suffix(path, ".partial");
        let file = loop {
            let file = File::options().append(true).create(true).open(&partial_path);
            let file = file.map_err(|cause| destination.failure(cause))?;
            // A file system without locks is no reason not to record.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(Error::InUse(partial_path));
            } else if file.metadata().map_err(|cause| destination.failure(cause))?.len() == 0 {
                break file;
            }
            let mut names =
                (1..u32::MAX).map(|number| with_suffix(path, &format!(".{number}.partial")));
            let free = names.find(|name| !name.exists()).unwrap_or_default();
            fs::rename(&partial_path, &free).map_err(|cause| destination.failure(cause))?;
            destination.set_aside = Some(free);
        };
        destination.partial = Some(Partial { path: partial_path, file, is_worth_keeping: false });
        Ok(destination)
    }

    fn without_partial(path: &Path) -> Result<Self, Error> {
        let destination = Self { path: path.into(), partial: None, set_aside: None };
        PendingFile::create(path).map_err(|cause| destination.failure(cause))?;
        Ok(destination)
    }

    /// The trace's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the partial file of an earlier, killed recording was moved to, if there was one.
    pub fn set_aside(&self) -> Option<&Path> {
        self.set_aside.as_deref()
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."))
            .into()
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        let partial = self.partial.as_ref().filter(|partial| partial.is_worth_keeping);
        Error::Write {
            path: self.path.clone(),
            cause,
            partial: partial.map(|partial| partial.path.clone()),
        }
    }

    pub(crate) fn begin(&mut self, welcome: &Welcome) -> io::Result<()> {
        let numbers =
            [VERSION, welcome.dialect.protocol, welcome.bytes.len() as u32].map(u32::to_le_bytes);
        self.append(&[MAGIC, numbers.as_flattened(), &welcome.bytes].concat())
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Some(partial) = &mut self.partial {
            partial.file.write_all(bytes)?;
            partial.is_worth_keeping = true;
        }
        Ok(())
    }

    pub(crate) fn mark_closing(&mut self) -> io::Result<()> {
        self.append(&0u32.to_le_bytes())
    }

    /// Removes the partial file, once the trace is saved.
    pub(crate) fn complete(mut self) -> PathBuf {
        self.partial.iter_mut().for_each(|partial| partial.is_worth_keeping = false);
        self.path
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into()
}

/// Replays the partial file of a recorder that was killed, to be saved as `output`. The partial file stays.
pub fn recover(partial: &Path, output: &Path, options: &Options) -> Result<Recording, Error> {
    let unrecoverable = |problem: String| Error::Unrecoverable { path: partial.into(), problem };
    let file = File::open(partial).map_err(|error| unrecoverable(error.to_string()))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
        return Err(Error::InUse(partial.into()));
    }
    let mut source = BufReader::new(file);
    let welcome = read_start(&mut source).map_err(unrecoverable)?;
    let destination = Destination::without_partial(output)?;
    let mut decoder =
        Decoder::new(Model::new(welcome, destination.folder(), &options.source_roots, Peer::Local));
    let ending =
        replay(&mut source, &mut decoder).map_err(|error| unrecoverable(error.to_string()))?;
    Ok(Recording::new(decoder.model, ending, destination, false))
}

fn read_start(source: &mut impl Read) -> Result<Welcome, String> {
    let mut read = |length: u32| match read_exactly(source, length) {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => Err("it ends before the first event, so nothing was recorded".to_owned()),
        Err(error) => Err(error.to_string()),
    };
    if read(MAGIC.len() as u32)? != MAGIC {
        return Err("it is not the partial file of a recording".into());
    }
    let numbers = read(12)?;
    let mut fields = crate::wire::Fields(&numbers);
    let (version, protocol, length) = (fields.u32(), fields.u32(), fields.u32());
    match Dialect::of(protocol) {
        Some(dialect) if version == VERSION => {
            Welcome::parse(dialect, &read(length.min(LONGEST_WELCOME))?)
        }
        _ => Err(format!(
            "it has format {version} and protocol {protocol}, which need a newer tracy-tools"
        )),
    }
}

fn replay(source: &mut impl Read, decoder: &mut Decoder) -> io::Result<Ending> {
    while let Some(size) = read_exactly(source, 4)? {
        let length = crate::wire::Fields(&size).u32();
        if length == 0 {
            decoder.model.closing = true;
            continue;
        } else if let Err(problem) = frames::first(&size) {
            return Ok(Ending::Garbage(problem));
        }
        // The recorder may have died in the middle of its last write.
        let Some(frame) = read_exactly(source, length)? else { break };
        if let Err(problem) = decoder.take_frame(&frame) {
            return Ok(Ending::Garbage(problem));
        }
        decoder.model.queries().take_sendable();
    }
    Ok(Ending::Recovered)
}

/// `None` if the source ends first.
fn read_exactly(source: &mut impl Read, length: u32) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(length as usize);
    source.take(length.into()).read_to_end(&mut bytes)?;
    Ok((bytes.len() == length as usize).then_some(bytes))
}
