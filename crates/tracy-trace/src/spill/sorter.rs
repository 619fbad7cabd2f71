use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::ops::Range;

use super::table::Table;

const RUN_ROWS: usize = if cfg!(test) { 100 } else { 1 << 16 };
/// How many rows of each run are in memory during the merge.
const READ_ROWS: u64 = if cfg!(test) { 7 } else { 128 };

/// Sorts rows of `N` numbers, by the first and then by each next one, in bounded memory.
#[derive(Default)]
pub struct Sorter<const N: usize> {
    buffer: Vec<[i64; N]>,
    /// Sorted runs of [`RUN_ROWS`] each.
    runs: Table<N>,
}

struct Run<const N: usize> {
    rows: std::vec::IntoIter<[i64; N]>,
    /// Positions in the table.
    unread: Range<u64>,
}

impl<const N: usize> Run<N> {
    fn next(&mut self, table: &Table<N>) -> io::Result<Option<[i64; N]>> {
        if self.rows.len() == 0 && !self.unread.is_empty() {
            let count = READ_ROWS.min(self.unread.end - self.unread.start);
            self.rows = table.get_many(self.unread.start, count as usize)?.into_iter();
            self.unread.start += count;
        }
        Ok(self.rows.next())
    }
}

impl<const N: usize> Sorter<N> {
    /// How many rows it has.
    pub fn count(&self) -> u64 {
        self.runs.count() + self.buffer.len() as u64
    }

    /// Adds a row.
    pub fn push(&mut self, row: [i64; N]) {
        self.buffer.push(row);
        if self.buffer.len() == RUN_ROWS {
            self.buffer.sort_unstable();
            self.buffer.drain(..).for_each(|row| self.runs.push(row));
        }
    }

    /// The rows, smallest first.
    pub fn into_rows(mut self) -> io::Result<impl Iterator<Item = io::Result<[i64; N]>>> {
        self.buffer.sort_unstable();
        let table = self.runs;
        let mut runs = vec![Run { rows: self.buffer.into_iter(), unread: 0..0 }];
        for start in (0..table.count()).step_by(RUN_ROWS) {
            runs.push(Run { rows: Vec::new().into_iter(), unread: start..start + RUN_ROWS as u64 });
        }
        let mut smallest = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            smallest.extend(run.next(&table)?.map(|row| Reverse((row, index))));
        }
        Ok(std::iter::from_fn(move || {
            let Reverse((row, index)) = smallest.pop()?;
            Some(runs[index].next(&table).map(|next| {
                smallest.extend(next.map(|next| Reverse((next, index))));
                row
            }))
        }))
    }
}

#[test]
fn rows_come_back_sorted() {
    for count in [0, 1, 99, 100, 5_021] {
        let mut rows: Vec<_> = (0..count).map(|row| [row * 7_919 % 211 - 100, -row]).collect();
        let mut sorter = Sorter::default();
        rows.iter().for_each(|&row| sorter.push(row));
        assert_eq!(sorter.count(), count as u64);
        rows.sort_unstable();
        assert_eq!(sorter.into_rows().unwrap().map(Result::unwrap).collect::<Vec<_>>(), rows);
    }
}
