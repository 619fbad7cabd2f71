use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::key;
use super::runs::{BLOCK_ROWS, RunFile, RunReader};

struct Source<const N: usize> {
    reader: Option<RunReader>,
    block: Vec<[i64; N]>,
    position: usize,
}

impl<const N: usize> Source<N> {
    fn rest(&mut self) -> &[[i64; N]] {
        if let Some(reader) = self.reader.as_mut().filter(|_| self.position == self.block.len()) {
            reader.next_block(&mut self.block);
            self.position = 0;
        }
        &self.block[self.position..]
    }
}

/// The rows of several sorted runs, in order. Of equal rows, the earlier run's come first.
pub struct Rows<const N: usize> {
    sources: Vec<Source<N>>,
    next_keys: BinaryHeap<Reverse<((i64, i64), usize)>>,
    merged: Vec<[i64; N]>,
    position: usize,
}

impl<const N: usize> Rows<N> {
    pub(super) fn new(runs: Vec<RunReader>, last_run: Vec<[i64; N]>) -> Self {
        let on_disk = runs.into_iter().map(|run| Source {
            reader: Some(run),
            block: Vec::new(),
            position: 0,
        });
        let mut sources: Vec<_> =
            on_disk.chain([Source { reader: None, block: last_run, position: 0 }]).collect();
        let first_key = |(index, source): (_, &mut Source<N>)| {
            Some(Reverse((key(source.rest().first()?), index)))
        };
        let next_keys = sources.iter_mut().enumerate().filter_map(first_key).collect();
        Self { sources, next_keys, merged: Vec::new(), position: 0 }
    }

    #[inline(always)]
    pub fn peek(&mut self) -> Option<&[i64; N]> {
        if self.position == self.merged.len() && !self.next_keys.is_empty() {
            self.merge_more();
        }
        self.merged.get(self.position)
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<[i64; N]> {
        let row = *self.peek()?;
        self.position += 1;
        Some(row)
    }

    /// The next row of `group`, passing over those of earlier groups.
    #[inline(always)]
    pub fn next_in(&mut self, group: i64) -> Option<[i64; N]> {
        while self.peek()?[0] < group {
            self.position += 1;
        }
        if self.peek()?[0] == group { self.next() } else { None }
    }

    // Runs overlap little, so rows are taken in stretches rather than one for each turn of the heap.
    #[inline(never)]
    fn merge_more(&mut self) {
        self.merged.clear();
        self.position = 0;
        while self.merged.len() < BLOCK_ROWS {
            let Some(Reverse((_, index))) = self.next_keys.pop() else { return };
            let source = &mut self.sources[index];
            let rest = source.rest();
            let rest = &rest[..rest.len().min(BLOCK_ROWS)];
            let stretch = match self.next_keys.peek() {
                Some(Reverse(rival)) => {
                    rest.iter().take_while(|row| (key(row), index) < *rival).count()
                }
                None => rest.len(),
            };
            self.merged.extend_from_slice(&rest[..stretch]);
            source.position += stretch;
            self.next_keys.extend(source.rest().first().map(|row| Reverse((key(row), index))));
        }
    }
}

/// Merges every `fan_in` neighbouring runs into one.
pub(super) fn with_fewer_runs<const N: usize>(file: RunFile, fan_in: usize) -> RunFile {
    let mut merged = RunFile::new(&file.scratch);
    let mut runs = file.into_readers().peekable();
    while runs.peek().is_some() {
        let mut rows = Rows::<N>::new(runs.by_ref().take(fan_in).collect(), Vec::new());
        let mut batch = Vec::new();
        while rows.peek().is_some() {
            batch.clear();
            batch.extend(std::iter::from_fn(|| rows.next()).take(32 * BLOCK_ROWS));
            merged.append(&batch);
        }
    }
    merged
}
