//! Reading several sorted runs as one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::codec::{BLOCK_ROWS, Codec};
use super::row::{Key, Row};
use super::runs::{RunFile, RunReader};

/// Well below a block, so that merging stops at a block's end and can take the next one whole.
const MIN_MERGED_ROWS: usize = BLOCK_ROWS / 8;

struct Run<R> {
    /// Absent for the run that never left memory.
    reader: Option<RunReader>,
    block: Vec<R>,
    position: usize,
}

impl<R: Row> Run<R> {
    /// The next rows; none only at the run's end.
    fn rest(&mut self, codec: &mut Codec) -> &[R] {
        if let Some(reader) = &mut self.reader
            && self.position == self.block.len()
        {
            reader.next_block(codec, &mut self.block);
            self.position = 0;
        }
        &self.block[self.position..]
    }

    fn move_rows(&mut self, count: usize, out: &mut Vec<R>) {
        // A whole block changes hands without a copy.
        if out.is_empty() && count == self.block.len() {
            return std::mem::swap(out, &mut self.block);
        }
        out.extend_from_slice(&self.block[self.position..][..count]);
        self.position += count;
    }
}

/// The rows of several sorted runs, in order. Of equal rows, the earlier run's come first.
pub struct Rows<R> {
    runs: Vec<Run<R>>,
    /// Each run's next key, and its position in `runs`.
    next_keys: BinaryHeap<Reverse<(Key, usize)>>,
    codec: Codec,
    merged: Vec<R>,
    position: usize,
}

impl<R: Row> Rows<R> {
    pub(super) fn new(readers: Vec<RunReader>, last_run: Vec<R>) -> Self {
        let on_disk = |reader| Run { reader: Some(reader), block: Vec::new(), position: 0 };
        let mut runs: Vec<_> = readers.into_iter().map(on_disk).collect();
        runs.push(Run { reader: None, block: last_run, position: 0 });
        let mut rows = Self {
            runs,
            next_keys: BinaryHeap::new(),
            codec: Codec::default(),
            merged: Vec::new(),
            position: 0,
        };
        (0..rows.runs.len()).for_each(|index| rows.queue_run(index));
        rows
    }

    #[inline(always)]
    pub fn peek(&mut self) -> Option<&R> {
        if self.position == self.merged.len() && !self.next_keys.is_empty() {
            self.merge_more();
        }
        self.merged.get(self.position)
    }

    /// The next row of `group`, passing over those of earlier groups.
    #[inline(always)]
    pub fn next_in(&mut self, group: i64) -> Option<R> {
        while self.peek()?.key().group < group {
            self.position += 1;
        }
        if self.peek()?.key().group == group { self.next() } else { None }
    }

    fn queue_run(&mut self, index: usize) {
        if let Some(row) = self.runs[index].rest(&mut self.codec).first() {
            self.next_keys.push(Reverse((row.key(), index)));
        }
    }

    // Runs overlap little, so rows are taken in stretches rather than one for each turn of the heap.
    #[inline(never)]
    fn merge_more(&mut self) {
        self.merged.clear();
        self.position = 0;
        while self.merged.len() < MIN_MERGED_ROWS {
            let Some(Reverse((_, index))) = self.next_keys.pop() else { return };
            let run = &mut self.runs[index];
            let rest = run.rest(&mut self.codec);
            let rest = &rest[..rest.len().min(BLOCK_ROWS)];
            let other = self.next_keys.peek();
            let comes_first = |row: &R| other.is_none_or(|other| (row.key(), index) < other.0);
            let stretch = match rest.last() {
                Some(last) if comes_first(last) => rest.len(),
                _ => rest.iter().take_while(|row| comes_first(row)).count(),
            };
            run.move_rows(stretch, &mut self.merged);
            self.queue_run(index);
        }
    }
}

impl<R: Row> Iterator for Rows<R> {
    type Item = R;

    #[inline(always)]
    fn next(&mut self) -> Option<R> {
        let row = *self.peek()?;
        self.position += 1;
        Some(row)
    }
}

/// Merges every `fan_in` neighbouring runs into one.
pub(super) fn with_fewer_runs<R: Row>(file: RunFile, fan_in: usize) -> RunFile {
    let mut merged = RunFile::new(&file.scratch);
    let mut readers = file.into_readers().into_iter().peekable();
    let mut batch = Vec::new();
    while readers.peek().is_some() {
        let mut rows = Rows::<R>::new(readers.by_ref().take(fan_in).collect(), Vec::new());
        while rows.peek().is_some() {
            batch.clear();
            batch.extend(rows.by_ref().take(32 * BLOCK_ROWS));
            merged.append(&batch);
        }
    }
    merged
}
