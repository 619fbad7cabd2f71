//! Byte sequences that only grow at their ends, such as each thread's zones. They need no sorting.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::merge::Rows;
use super::row::row;
use super::scratch::Scratch;
use super::sorted::Spool;

const MIN_BUFFER_BYTES: usize = 64;
const MAX_BUFFER_BYTES: usize = if cfg!(test) { 256 } else { 128 << 10 };
/// Of all buffers together, however many tapes there are.
const MAX_BUFFERED_BYTES: usize = if cfg!(test) { 1024 } else { 4 << 20 };

row! {
    /// A stretch of one tape in the file.
    struct Piece sorted by (tape, place) {
        tape: u32,
        place: u64,
        length: u32,
    }
}

/// The end of one tape, which is still in memory.
#[derive(Default)]
pub struct Tape {
    pub buffer: Vec<u8>,
    /// How much of the buffer is written.
    pub used: usize,
    /// The length of all before it.
    pub spilled: u64,
}

pub struct Tapes {
    tapes: Vec<Tape>,
    buffered: usize,
    file: Option<File>,
    file_length: u64,
    pieces: Spool<Piece>,
    scratch: Scratch,
}

impl Tapes {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            tapes: Vec::new(),
            buffered: 0,
            file: None,
            file_length: 0,
            pieces: Spool::new(scratch),
            scratch: scratch.clone(),
        }
    }

    pub fn add(&mut self) {
        self.tapes.push(Tape::default());
    }

    #[inline(always)]
    pub fn get_mut(&mut self, tape: usize) -> &mut Tape {
        &mut self.tapes[tape]
    }

    /// Lets `write` fill the start of `N` bytes and say how many it took. They are read back in one piece.
    /// Returns their place on the tape.
    #[inline(always)]
    pub fn append<const N: usize>(
        &mut self,
        tape: usize,
        write: impl FnOnce(&mut [u8; N]) -> usize,
    ) -> u64 {
        const { assert!(N <= MIN_BUFFER_BYTES) };
        loop {
            let Tape { buffer, used, spilled } = &mut self.tapes[tape];
            if let Some(room) = buffer[*used..].first_chunk_mut() {
                let place = *spilled + *used as u64;
                *used += write(room);
                return place;
            }
            self.make_room(tape);
        }
    }

    /// What was appended from `place` on, if that is still in memory.
    #[inline(always)]
    pub fn buffered_mut(&mut self, tape: usize, place: u64) -> Option<&mut [u8]> {
        let Tape { buffer, used, spilled } = &mut self.tapes[tape];
        buffer.get_mut(place.checked_sub(*spilled)? as usize..*used)
    }

    #[cold]
    fn make_room(&mut self, tape: usize) {
        if self.tapes[tape].buffer.len() == MAX_BUFFER_BYTES {
            return self.spill(tape);
        }
        if self.buffered > MAX_BUFFERED_BYTES {
            for tape in 0..self.tapes.len() {
                self.spill(tape);
                self.tapes[tape].buffer = Vec::new();
            }
            self.buffered = 0;
        }
        let buffer = &mut self.tapes[tape].buffer;
        let more = buffer.len().max(MIN_BUFFER_BYTES);
        buffer.resize(buffer.len() + more, 0);
        self.buffered += more;
    }

    fn spill(&mut self, tape: usize) {
        let length = std::mem::take(&mut self.tapes[tape].used);
        if length == 0 {
            return;
        }
        let written = self.write(tape, length);
        self.scratch.keep_failure(written);
        self.pieces.push(Piece {
            tape: tape as u32,
            place: self.file_length,
            length: length as u32,
        });
        self.file_length += length as u64;
        self.tapes[tape].spilled += length as u64;
    }

    fn write(&mut self, tape: usize, length: usize) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(self.scratch.file()?),
        };
        file.write_all(&self.tapes[tape].buffer[..length])
    }

    /// Check the scratch folder first: after a failure, the pieces are not where they should be.
    pub fn into_reader(self) -> TapeReader {
        let Self { tapes, file, pieces, .. } = self;
        TapeReader { tapes, file, pieces: pieces.into_rows(), bytes: Vec::new() }
    }
}

pub struct TapeReader {
    tapes: Vec<Tape>,
    file: Option<File>,
    pieces: Rows<Piece>,
    bytes: Vec<u8>,
}

impl TapeReader {
    /// A tape's next bytes, which are none at its end. Tapes must be read in order.
    pub fn next_piece(&mut self, tape: usize) -> io::Result<&[u8]> {
        let Some((piece, file)) = self.pieces.next_in(tape as i64).zip(self.file.as_mut()) else {
            let Tape { buffer, used, .. } = std::mem::take(&mut self.tapes[tape]);
            self.bytes = buffer;
            return Ok(&self.bytes[..used]);
        };
        self.bytes.resize(piece.length as usize, 0);
        file.seek(SeekFrom::Start(piece.place))?;
        file.read_exact(&mut self.bytes)?;
        Ok(&self.bytes)
    }
}
