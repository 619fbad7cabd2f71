use super::{Rows, Scratch, Spool, key};

/// A [`Spool`] for things that are listed in the order they begin but are complete only later, such as
/// zones. Column 1 is the row's ticket, and the last `LATE` columns can be amended with it.
pub struct Ledger<const N: usize, const LATE: usize> {
    rows: Spool<N>,
    /// Amendments to rows that had left memory.
    amendments: Spool<N>,
}

impl<const N: usize, const LATE: usize> Ledger<N, LATE> {
    pub fn new(scratch: &Scratch) -> Self {
        Self { rows: Spool::new(scratch), amendments: Spool::new(scratch) }
    }

    /// What the next row must have in column 1. Also the number of rows so far.
    #[inline(always)]
    pub fn next_ticket(&self) -> i64 {
        self.rows.len() as i64
    }

    #[inline(always)]
    pub fn push(&mut self, row: [i64; N]) {
        debug_assert_eq!(row[1], self.next_ticket());
        self.rows.push(row);
    }

    #[inline(always)]
    pub fn amend(&mut self, group: i64, ticket: i64, late: [i64; LATE]) {
        match self.rows.buffer.get_mut((ticket as u64).wrapping_sub(self.rows.spilled) as usize) {
            Some(row) => row[N - LATE..].copy_from_slice(&late),
            None => self.amend_spilled(group, ticket, late),
        }
    }

    #[cold]
    fn amend_spilled(&mut self, group: i64, ticket: i64, late: [i64; LATE]) {
        let mut row = [0; N];
        (row[0], row[1]) = (group, ticket);
        row[N - LATE..].copy_from_slice(&late);
        self.amendments.push(row);
    }

    pub fn into_rows(self) -> AmendedRows<N, LATE> {
        AmendedRows { rows: self.rows.into_rows(), amendments: self.amendments.into_rows() }
    }
}

pub struct AmendedRows<const N: usize, const LATE: usize> {
    rows: Rows<N>,
    amendments: Rows<N>,
}

impl<const N: usize, const LATE: usize> AmendedRows<N, LATE> {
    /// As [`Rows::next_in`].
    #[inline(always)]
    pub fn next_in(&mut self, group: i64) -> Option<[i64; N]> {
        let mut row = self.rows.next_in(group)?;
        while let Some(amendment) =
            self.amendments.peek().filter(|amendment| key(amendment) <= key(&row))
        {
            if key(amendment) == key(&row) {
                row[N - LATE..].copy_from_slice(&amendment[N - LATE..]);
            }
            self.amendments.next();
        }
        Some(row)
    }
}
