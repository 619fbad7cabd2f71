use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use tracy_trace::MAX_BLOB_BYTES;

use super::scratch::Scratch;

const BUFFERED_BYTES: usize = 1 << 20;

/// A list of byte strings that is read back once, in order.
pub struct Blobs {
    scratch: Scratch,
    file: Option<File>,
    buffer: Vec<u8>,
    count: u64,
}

impl Blobs {
    pub fn new(scratch: &Scratch) -> Self {
        Self { scratch: scratch.clone(), file: None, buffer: Vec::new(), count: 0 }
    }

    pub fn len(&self) -> u64 {
        self.count
    }

    /// Appends as much of `blob` as a file can hold, and returns its position.
    pub fn push(&mut self, blob: &[u8]) -> u64 {
        let length = blob.len().min(MAX_BLOB_BYTES as usize);
        self.buffer.extend((length as u32).to_le_bytes());
        self.buffer.extend_from_slice(&blob[..length]);
        if self.buffer.len() >= BUFFERED_BYTES {
            let outcome = self.spill();
            self.scratch.keep_failure(outcome);
            self.buffer.clear();
        }
        self.count += 1;
        self.count - 1
    }

    fn spill(&mut self) -> io::Result<()> {
        match &mut self.file {
            Some(file) => file.write_all(&self.buffer),
            empty => empty.insert(self.scratch.file()?).write_all(&self.buffer),
        }
    }

    pub fn for_each(self, mut take: impl FnMut(Vec<u8>) -> io::Result<()>) -> io::Result<()> {
        // After a failed write, the lengths in the file cannot be trusted.
        self.scratch.check()?;
        let spilled: Box<dyn Read> = match self.file {
            Some(mut file) => file.rewind().map(|()| Box::new(file))?,
            None => Box::new(io::empty()),
        };
        let mut source = BufReader::with_capacity(64 * 1024, spilled.chain(&self.buffer[..]));
        for _ in 0..self.count {
            let mut length = [0; 4];
            source.read_exact(&mut length)?;
            let mut blob = vec![0; u32::from_le_bytes(length) as usize];
            source.read_exact(&mut blob)?;
            take(blob)?;
        }
        Ok(())
    }
}
