//! Sorted runs of rows on disk.
//!
//! A block holds up to 256 rows, column by column: the first value, then each difference from the value
//! before in the fewest whole bytes that fit them all. That is about 7 bytes a zone.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::Rc;

use super::{Scratch, key};

pub const BLOCK_ROWS: usize = 256;
const READ_AHEAD: usize = 32 * 1024;
/// Values move eight bytes at a time, so the last one needs room to spill over.
const SLACK: usize = 8;

const fn largest_block(columns: usize) -> usize {
    1 + columns * (9 + 8 * BLOCK_ROWS)
}

pub struct RunFile {
    pub scratch: Scratch,
    file: Option<File>,
    runs: Vec<Range<u64>>,
    last_key: (i64, i64),
    bytes: Vec<u8>,
}

impl RunFile {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            scratch: scratch.clone(),
            file: None,
            runs: Vec::new(),
            last_key: (0, 0),
            bytes: Vec::new(),
        }
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// Stores sorted rows. They lengthen the last run if they carry on its order.
    pub fn append<const N: usize>(&mut self, rows: &[[i64; N]]) {
        let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return };
        let start = self.runs.last().map_or(0, |run| run.end);
        let written = self.write(rows);
        let Some(size) = self.scratch.keep_failure(written) else { return };
        match self.runs.last_mut() {
            Some(run) if self.last_key <= key(first) => run.end += size,
            _ => self.runs.push(start..start + size),
        }
        self.last_key = key(last);
    }

    fn write<const N: usize>(&mut self, rows: &[[i64; N]]) -> io::Result<u64> {
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(self.scratch.file()?),
        };
        let mut size = 0;
        for block in rows.chunks(BLOCK_ROWS) {
            self.bytes.resize(self.bytes.len().max(size + largest_block(N) + SLACK), 0);
            size += encode(block, &mut self.bytes[size..]);
        }
        file.write_all(&self.bytes[..size])?;
        Ok(size as u64)
    }

    pub fn into_readers(self) -> impl Iterator<Item = RunReader> {
        let shared = self.file.map(|file| Rc::new((file, self.scratch)));
        self.runs.into_iter().filter_map(move |unread| {
            Some(RunReader { source: shared.clone()?, unread, bytes: Vec::new(), position: 0 })
        })
    }
}

pub struct RunReader {
    source: Rc<(File, Scratch)>,
    unread: Range<u64>,
    /// Ends with [`SLACK`] once anything was read.
    bytes: Vec<u8>,
    position: usize,
}

impl RunReader {
    /// Replaces `rows` with the next block, which is empty at the end of the run.
    pub fn next_block<const N: usize>(&mut self, rows: &mut Vec<[i64; N]>) {
        if self.buffered() < largest_block(N) && !self.unread.is_empty() {
            let outcome = self.read_ahead();
            if self.source.1.keep_failure(outcome).is_none() {
                (self.unread.start, self.position) = (self.unread.end, self.bytes.len());
            }
        }
        match self.buffered() {
            0 => rows.clear(),
            _ => self.position += decode(&self.bytes[self.position..], rows),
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
        let mut file = &self.source.0;
        file.seek(SeekFrom::Start(self.unread.start))?;
        self.unread.start += wanted as u64;
        file.read_exact(&mut self.bytes[kept..kept + wanted])
    }
}

fn encode<const N: usize>(rows: &[[i64; N]], out: &mut [u8]) -> usize {
    out[0] = (rows.len() - 1) as u8;
    // Row by row, so that the rows are fetched once and the columns are worked on side by side.
    let (mut steps, mut all_bits) = ([[0u64; N]; BLOCK_ROWS], [0; N]);
    for (steps, pair) in steps.iter_mut().zip(rows.windows(2)) {
        for column in 0..N {
            let difference = pair[1][column].wrapping_sub(pair[0][column]);
            steps[column] = ((difference << 1) ^ (difference >> 63)) as u64;
            all_bits[column] |= steps[column];
        }
    }
    let (mut at, steps) = (1, &steps[..rows.len() - 1]);
    for column in 0..N {
        let width = 8 - all_bits[column].leading_zeros() as usize / 8;
        out[at] = width as u8;
        out[at + 1..at + 9].copy_from_slice(&rows[0][column].to_le_bytes());
        at += 9;
        let (values, out) = (steps.iter().map(|steps| steps[column]), &mut out[at..]);
        match width {
            0 => {}
            1 => out.iter_mut().zip(values).for_each(|(byte, step)| *byte = step as u8),
            _ => values.enumerate().for_each(|(row, step)| {
                out[row * width..][..8].copy_from_slice(&step.to_le_bytes());
            }),
        }
        at += width * steps.len();
    }
    at
}

fn decode<const N: usize>(bytes: &[u8], rows: &mut Vec<[i64; N]>) -> usize {
    let word = |at: usize| bytes[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    rows.resize(usize::from(bytes[0]) + 1, [0; N]);
    let mut at = 1;
    for column in 0..N {
        let (width, mut value) = (usize::from(bytes[at]), word(at + 1) as i64);
        rows[0][column] = value;
        at += 9;
        let cells = rows[1..].iter_mut().map(|row| &mut row[column]);
        let mut advance = |step: u64| {
            value = value.wrapping_add((step >> 1) as i64 ^ -((step & 1) as i64));
            value
        };
        match width {
            0 => cells.for_each(|cell| *cell = advance(0)),
            1 => cells.zip(&bytes[at..]).for_each(|(cell, &step)| *cell = advance(step.into())),
            _ => cells.enumerate().for_each(|(row, cell)| {
                *cell = advance(word(at + row * width) & u64::MAX >> (64 - 8 * width));
            }),
        }
        at += width * (rows.len() - 1);
    }
    at
}
