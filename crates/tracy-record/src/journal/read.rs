use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::sync::Arc;

use super::entry::{ClientEntry, Entry, MAGIC, Tag, VERSION};
use crate::wire::frames;

/// No source writes a longer one. It bounds what a damaged length can make the reader allocate.
const MAX_ENTRY_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The recorder may have died in the middle of a write, so this is how most journals end.
    #[error("it ends before the first event, so nothing was recorded")]
    End,
    #[error("it is not the partial file of a recording")]
    NotAJournal,
    #[error("it has format {0}, which needs a newer tracy-tools")]
    UnknownVersion(u32),
    #[error("{0}")]
    Damaged(String),
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::End } else { Self::Io(error) }
    }
}

/// A journal as far as it had been written at some moment. The file may grow on, or be replaced.
pub struct Snapshot {
    file: Arc<File>,
    length: u64,
}

impl Snapshot {
    /// Only one snapshot of a file can be read at a time.
    pub fn new(file: Arc<File>) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self { length: if metadata.is_file() { metadata.len() } else { u64::MAX }, file })
    }

    pub fn read(&self) -> Result<Reader<impl Read>, ReadError> {
        // A pipe can be read once.
        let _ = (&*self.file).rewind();
        Reader::new(BufReader::with_capacity(1 << 16, (&*self.file).take(self.length)))
    }
}

/// Reads a journal of any version as today's entries.
pub struct Reader<R> {
    source: R,
    next: Next,
    body: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Next {
    Entry,
    Version1Welcome,
    Version1Frame,
}

impl<R: Read> Reader<R> {
    pub fn new(mut source: R) -> Result<Self, ReadError> {
        if read_array(&mut source)? != *MAGIC {
            return Err(ReadError::NotAJournal);
        }
        let next = match u32::from_le_bytes(read_array(&mut source)?) {
            1 => Next::Version1Welcome,
            2..=VERSION => Next::Entry,
            version => return Err(ReadError::UnknownVersion(version)),
        };
        Ok(Self { source, next, body: Vec::new() })
    }

    pub fn next_entry(&mut self) -> Result<Entry<'_>, ReadError> {
        match self.next {
            Next::Entry => self.tagged_entry(),
            Next::Version1Welcome => self.version_1_welcome().map(Entry::Client),
            Next::Version1Frame => self.version_1_frame().map(Entry::Client),
        }
    }

    fn tagged_entry(&mut self) -> Result<Entry<'_>, ReadError> {
        let [source, kind] = read_array(&mut self.source)?;
        // The file grew, but the machine stopped before these bytes were written.
        if [source, kind] == [0, 0] {
            return Err(ReadError::End);
        }
        let body = self.read_sized_body()?;
        Entry::decode(Tag { source, kind }, body).ok_or_else(|| {
            ReadError::Damaged(format!("an entry of source {source} and kind {kind} is impossible"))
        })
    }

    fn version_1_welcome(&mut self) -> Result<ClientEntry<'_>, ReadError> {
        self.next = Next::Version1Frame;
        let protocol = u32::from_le_bytes(read_array(&mut self.source)?);
        Ok(ClientEntry::Welcome { protocol, bytes: self.read_sized_body()? })
    }

    fn version_1_frame(&mut self) -> Result<ClientEntry<'_>, ReadError> {
        let size = read_array(&mut self.source)?;
        if size == [0; 4] {
            return Ok(ClientEntry::Stop);
        }
        let size = frames::parse_size(size).map_err(ReadError::Damaged)?;
        self.read_body(size).map(ClientEntry::Frame)
    }

    fn read_sized_body(&mut self) -> Result<&[u8], ReadError> {
        match u32::from_le_bytes(read_array(&mut self.source)?) as usize {
            length @ ..=MAX_ENTRY_BYTES => self.read_body(length),
            length => Err(ReadError::Damaged(format!("an entry of {length} bytes is impossible"))),
        }
    }

    fn read_body(&mut self, length: usize) -> Result<&[u8], ReadError> {
        self.body.resize(length, 0);
        self.source.read_exact(&mut self.body)?;
        Ok(&self.body)
    }
}

fn read_array<const N: usize>(source: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}
