use std::io;
use std::ops::Range;

use super::bytes::SpillBytes;

/// A list of rows of `N` numbers, in bounded memory.
#[derive(Default)]
pub struct Table<const N: usize>(SpillBytes);

impl<const N: usize> Table<N> {
    const ROW_BYTES: u64 = 8 * N as u64;

    /// How many rows it has.
    pub fn count(&self) -> u64 {
        self.0.len() / Self::ROW_BYTES
    }

    /// Adds a row at the end.
    pub fn push(&mut self, row: [i64; N]) {
        self.0.append(row.map(i64::to_le_bytes).as_flattened());
    }

    /// The row at `position`. It is an error if there is none.
    pub fn get(&self, position: u64) -> io::Result<[i64; N]> {
        let mut row = [[0; 8]; N];
        self.0.copy_to(position.saturating_mul(Self::ROW_BYTES), row.as_flattened_mut())?;
        Ok(row.map(i64::from_le_bytes))
    }

    /// The first position among `rows` for which `is_before` is false. Those rows must all follow the others.
    pub fn partition_point(
        &self,
        mut rows: Range<u64>,
        is_before: impl Fn([i64; N]) -> bool,
    ) -> io::Result<u64> {
        while !rows.is_empty() {
            let middle = rows.start.midpoint(rows.end);
            if is_before(self.get(middle)?) {
                rows.start = middle + 1;
            } else {
                rows.end = middle;
            }
        }
        Ok(rows.start)
    }

    /// `count` rows from `position`.
    pub(super) fn get_many(&self, position: u64, count: usize) -> io::Result<Vec<[i64; N]>> {
        let mut rows = vec![[[0; 8]; N]; count];
        self.0.copy_to(position * Self::ROW_BYTES, rows.as_flattened_mut().as_flattened_mut())?;
        Ok(rows.into_iter().map(|row| row.map(i64::from_le_bytes)).collect())
    }
}
