//! Sorted runs of rows, one after the other in an unnamed file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::Rc;

use super::codec::{BLOCK_ROWS, Codec, SLACK, max_block_bytes};
use super::row::{Key, Row};
use super::scratch::Scratch;

const READ_AHEAD: usize = 32 * 1024;

pub struct RunFile {
    pub scratch: Scratch,
    file: Option<File>,
    runs: Vec<Range<u64>>,
    last_key: Key,
    codec: Codec,
    bytes: Vec<u8>,
}

impl RunFile {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            scratch: scratch.clone(),
            file: None,
            runs: Vec::new(),
            last_key: Key::default(),
            codec: Codec::default(),
            bytes: Vec::new(),
        }
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// Stores sorted rows. They lengthen the last run if they carry on its order.
    pub fn append<R: Row>(&mut self, rows: &[R]) {
        let Some(last) = rows.last() else { return };
        let mut size = 0;
        for block in rows.chunks(BLOCK_ROWS) {
            let room = size + max_block_bytes::<R>() + SLACK;
            self.bytes.resize(self.bytes.len().max(room), 0);
            size += self.codec.encode(block, &mut self.bytes[size..]);
        }
        self.append_encoded(size, rows[0].key(), last.key());
    }

    fn append_encoded(&mut self, size: usize, first_key: Key, last_key: Key) {
        let written = self.write(size);
        if self.scratch.keep_failure(written).is_none() {
            return;
        }
        let start = self.runs.last().map_or(0, |run| run.end);
        let end = start + size as u64;
        match self.runs.last_mut() {
            Some(run) if self.last_key <= first_key => run.end = end,
            _ => self.runs.push(start..end),
        }
        self.last_key = last_key;
    }

    fn write(&mut self, size: usize) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(self.scratch.file()?),
        };
        // A failed write may have left some bytes, which no run includes.
        file.seek(SeekFrom::Start(self.runs.last().map_or(0, |run| run.end)))?;
        file.write_all(&self.bytes[..size])
    }

    pub fn into_readers(self) -> Vec<RunReader> {
        let Some(file) = self.file.map(Rc::new) else { return Vec::new() };
        let reader = |unread| RunReader {
            file: file.clone(),
            scratch: self.scratch.clone(),
            unread,
            bytes: Vec::new(),
            position: 0,
        };
        self.runs.into_iter().map(reader).collect()
    }
}

pub struct RunReader {
    file: Rc<File>,
    scratch: Scratch,
    unread: Range<u64>,
    /// Ends with [`SLACK`] once anything was read.
    bytes: Vec<u8>,
    position: usize,
}

impl RunReader {
    /// Replaces `rows` with the next block, which is empty at the end of the run.
    pub fn next_block<R: Row>(&mut self, codec: &mut Codec, rows: &mut Vec<R>) {
        if self.buffered() < max_block_bytes::<R>() && !self.unread.is_empty() {
            let outcome = self.read_ahead();
            if self.scratch.keep_failure(outcome).is_none() {
                self.unread.start = self.unread.end;
                self.position = self.bytes.len();
            }
        }
        match self.buffered() {
            0 => rows.clear(),
            _ => self.position += codec.decode(&self.bytes[self.position..], rows),
        }
    }

    fn buffered(&self) -> usize {
        self.bytes.len().saturating_sub(self.position + SLACK)
    }

    fn read_ahead(&mut self) -> io::Result<()> {
        let kept = self.buffered();
        let wanted = (self.unread.end - self.unread.start).min(READ_AHEAD as u64) as usize;
        self.bytes.copy_within(self.position..self.position + kept, 0);
        self.bytes.resize(kept + wanted + SLACK, 0);
        self.position = 0;
        let mut file = &*self.file;
        file.seek(SeekFrom::Start(self.unread.start))?;
        self.unread.start += wanted as u64;
        file.read_exact(&mut self.bytes[kept..kept + wanted])
    }
}
