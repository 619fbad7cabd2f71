//! Storage for everything that grows with the length of a recording. Each kind keeps a fixed buffer in
//! memory and the rest in an unnamed file, which the system removes however the recorder ends.

mod blobs;
mod ledger;
mod merge;
mod runs;

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use blobs::{Blobs, Interner};
pub use ledger::{AmendedRows, Ledger};
pub use merge::Rows;
use runs::RunFile;

const BUFFERED_ROWS: usize = if cfg!(test) { 600 } else { 1 << 16 };
/// Each run being merged holds a buffer.
const MAX_RUNS: usize = if cfg!(test) { 4 } else { 256 };

/// Where spools spill, and the first failure of any of them. A failed spool carries on with rows missing,
/// so that the hot paths have nothing to check; the owner checks once per frame and before it commits.
#[derive(Clone)]
pub struct Scratch(Arc<(PathBuf, Mutex<Option<io::Error>>)>);

impl Scratch {
    pub fn new(folder: PathBuf) -> Self {
        Self(Arc::new((folder, Mutex::new(None))))
    }

    pub fn check(&self) -> io::Result<()> {
        self.0.1.lock().ok().and_then(|mut failure| failure.take()).map_or(Ok(()), Err)
    }

    fn keep_failure<T>(&self, outcome: io::Result<T>) -> Option<T> {
        let keep = |error| {
            if let Ok(mut failure) = self.0.1.lock() {
                failure.get_or_insert(error);
            }
        };
        outcome.map_err(keep).ok()
    }

    fn file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.0.0)
    }
}

#[inline(always)]
fn key<const N: usize>(row: &[i64; N]) -> (i64, i64) {
    (row[0], row[1])
}

/// Takes rows in any order, and gives them back sorted by their first two columns, ties in the order given.
/// The first column is the row's *group*: its thread, its plot, its pool.
pub struct Spool<const N: usize> {
    buffer: Vec<[i64; N]>,
    spilled: u64,
    file: RunFile,
}

impl<const N: usize> Spool<N> {
    pub fn new(scratch: &Scratch) -> Self {
        Self { buffer: Vec::new(), spilled: 0, file: RunFile::new(scratch) }
    }

    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.spilled + self.buffer.len() as u64
    }

    #[inline(always)]
    pub fn push(&mut self, row: [i64; N]) {
        if self.buffer.len() == BUFFERED_ROWS {
            self.spill();
        }
        self.buffer.push(row);
    }

    #[cold]
    fn spill(&mut self) {
        self.buffer.sort_by_key(key);
        self.file.append(&self.buffer);
        self.spilled += self.buffer.len() as u64;
        self.buffer.clear();
    }

    /// The same rows in other groups.
    pub fn regroup(self, group: impl Fn(i64) -> i64) -> Self {
        let mut regrouped = Self::new(&self.file.scratch);
        let mut rows = self.into_rows();
        while let Some(mut row) = rows.next() {
            row[0] = group(row[0]);
            regrouped.push(row);
        }
        regrouped
    }

    pub fn into_rows(mut self) -> Rows<N> {
        while self.file.run_count() > MAX_RUNS {
            self.file = merge::with_fewer_runs::<N>(self.file, MAX_RUNS);
        }
        self.buffer.sort_by_key(key);
        Rows::new(self.file.into_readers().collect(), self.buffer)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(test_support::seeded(24))]

        #[test]
        fn rows_come_back_sorted_with_ties_in_order(
            rows in prop::collection::vec((-2..3i64, 0..400i64, any::<i64>()), 0..12_000),
            presorted: bool,
        ) {
            let mut rows: Vec<[i64; 3]> = rows.into_iter().map(Into::into).collect();
            if presorted {
                rows.sort_by_key(key);
            }
            let scratch = Scratch::new(std::env::temp_dir());
            let mut spool = Spool::new(&scratch);
            rows.iter().for_each(|&row| spool.push(row));
            rows.sort_by_key(key);
            let mut sorted = spool.into_rows();
            prop_assert!(std::iter::from_fn(|| sorted.next()).eq(rows));
            prop_assert!(scratch.check().is_ok());
        }

        #[test]
        fn a_ledger_keeps_the_last_amendment(groups in prop::collection::vec(0..3i64, 1..3_000), picks in prop::collection::vec(any::<usize>(), 0..3_000)) {
            let mut ledger = Ledger::<4, 1>::new(&Scratch::new(std::env::temp_dir()));
            let mut expected = Vec::new();
            for (step, &group) in groups.iter().enumerate() {
                let row = [group, ledger.next_ticket(), 7, -1];
                ledger.push(row);
                expected.push(row);
                if let Some(pick) = picks.get(step) {
                    let row = &mut expected[pick % (step + 1)];
                    row[3] = step as i64;
                    ledger.amend(row[0], row[1], [row[3]]);
                }
            }
            expected.sort_by_key(key);
            let mut rows = ledger.into_rows();
            let found: Vec<_> = (0..3).flat_map(|group| std::iter::from_fn(|| rows.next_in(group)).collect::<Vec<_>>()).collect();
            prop_assert_eq!(found, expected);
        }
    }

    #[test]
    fn a_failed_spill_is_reported() {
        let scratch = Scratch::new("no such folder".into());
        let mut spool = Spool::new(&scratch);
        (0..=BUFFERED_ROWS as i64).for_each(|row| spool.push([0, row]));
        assert_eq!(scratch.check().unwrap_err().kind(), io::ErrorKind::NotFound);
    }
}
