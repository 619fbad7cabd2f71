use super::merge::{Rows, with_fewer_runs};
use super::row::Row;
use super::runs::RunFile;
use super::scratch::Scratch;

pub(super) const BUFFERED_ROWS: usize = if cfg!(test) { 600 } else { 1 << 16 };
/// Each run being merged holds a buffer.
const MAX_RUNS: usize = if cfg!(test) { 4 } else { 256 };

/// Takes rows in any order, and gives them back sorted by their keys, ties in the order given.
pub struct Spool<R> {
    buffer: Vec<R>,
    spilled: u64,
    file: RunFile,
}

impl<R: Row> Spool<R> {
    pub fn new(scratch: &Scratch) -> Self {
        Self { buffer: Vec::new(), spilled: 0, file: RunFile::new(scratch) }
    }

    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.spilled + self.buffer.len() as u64
    }

    #[inline(always)]
    pub fn push(&mut self, row: R) {
        if self.buffer.len() == BUFFERED_ROWS {
            self.spill();
        }
        self.buffer.push(row);
    }

    /// The row that was pushed at `position`, if it is still in memory.
    #[inline(always)]
    pub(super) fn buffered_mut(&mut self, position: u64) -> Option<&mut R> {
        self.buffer.get_mut(usize::try_from(position.wrapping_sub(self.spilled)).ok()?)
    }

    #[cold]
    fn spill(&mut self) {
        self.buffer.sort_by_key(R::key);
        self.file.append(&self.buffer);
        self.spilled += self.buffer.len() as u64;
        self.buffer.clear();
    }

    /// Moves the rows out, and leaves the spool empty.
    pub fn take_rows(&mut self) -> Rows<R> {
        let empty = Self::new(&self.file.scratch);
        std::mem::replace(self, empty).into_rows()
    }

    /// Changes every row, which may change its key.
    pub fn rewrite(&mut self, change: impl Fn(R) -> R) {
        for row in self.take_rows() {
            self.push(change(row));
        }
    }

    pub fn into_rows(mut self) -> Rows<R> {
        while self.file.run_count() > MAX_RUNS {
            self.file = with_fewer_runs::<R>(self.file, MAX_RUNS);
        }
        self.buffer.sort_by_key(R::key);
        Rows::new(self.file.into_readers(), self.buffer)
    }
}
