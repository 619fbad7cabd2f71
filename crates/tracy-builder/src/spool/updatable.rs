use super::merge::Rows;
use super::row::{Columns, Key, Row};
use super::scratch::Scratch;
use super::sorted::Spool;

/// A row's position among all that were pushed.
pub type RowId = u64;

/// A [`Spool`] for things that are listed in the order they begin but are complete only later, such as
/// allocations. A row has a `Start`, which is fixed, and an `End`, which can be replaced at any time.
pub struct UpdatableSpool<Start, End> {
    rows: Spool<Keyed<Pair<Start, End>>>,
    /// Updates to rows that had left memory.
    updates: Spool<Keyed<End>>,
}

#[derive(Clone, Copy)]
pub struct Pair<Start, End> {
    pub start: Start,
    pub end: End,
}

/// A value with a key that is not part of it.
#[derive(Clone, Copy)]
pub struct Keyed<T> {
    pub key: Key,
    pub value: T,
}

impl<Start: Columns, End: Columns> UpdatableSpool<Start, End> {
    pub fn new(scratch: &Scratch) -> Self {
        Self { rows: Spool::new(scratch), updates: Spool::new(scratch) }
    }

    /// The number of rows, which is also the next one's id.
    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.rows.len()
    }

    #[inline(always)]
    pub fn push(&mut self, group: i64, start: Start, end: End) -> RowId {
        let id = self.len();
        self.rows.push(Keyed { key: Key { group, order: id as i64 }, value: Pair { start, end } });
        id
    }

    /// `group` must be the one that the row was pushed with.
    #[inline(always)]
    pub fn update(&mut self, group: i64, id: RowId, end: End) {
        match self.rows.buffered_mut(id) {
            Some(row) => row.value.end = end,
            None => self.updates.push(Keyed { key: Key { group, order: id as i64 }, value: end }),
        }
    }

    pub fn into_rows(self) -> UpdatedRows<Start, End> {
        UpdatedRows { rows: self.rows.into_rows(), updates: self.updates.into_rows() }
    }
}

pub struct UpdatedRows<Start, End> {
    rows: Rows<Keyed<Pair<Start, End>>>,
    updates: Rows<Keyed<End>>,
}

impl<Start: Columns, End: Columns> UpdatedRows<Start, End> {
    /// As [`Rows::next_in`].
    #[inline(always)]
    pub fn next_in(&mut self, group: i64) -> Option<Pair<Start, End>> {
        let mut row = self.rows.next_in(group)?;
        while let Some(update) = self.updates.peek().filter(|update| update.key <= row.key) {
            if update.key == row.key {
                row.value.end = update.value;
            }
            self.updates.next();
        }
        Some(row.value)
    }
}

impl<Start: Columns, End: Columns> Columns for Pair<Start, End> {
    const COUNT: usize = Start::COUNT + End::COUNT;

    #[inline(always)]
    fn store(self, put: &mut impl FnMut(i64)) {
        self.start.store(put);
        self.end.store(put);
    }

    #[inline(always)]
    fn load(next: &mut impl FnMut() -> i64) -> Self {
        let start = Start::load(next);
        let end = End::load(next);
        Self { start, end }
    }
}

impl<T: Columns> Columns for Keyed<T> {
    const COUNT: usize = 2 + T::COUNT;

    #[inline(always)]
    fn store(self, put: &mut impl FnMut(i64)) {
        put(self.key.group);
        put(self.key.order);
        self.value.store(put);
    }

    #[inline(always)]
    fn load(next: &mut impl FnMut() -> i64) -> Self {
        let group = next();
        let order = next();
        Self { key: Key { group, order }, value: T::load(next) }
    }
}

impl<T: Columns> Row for Keyed<T> {
    #[inline(always)]
    fn key(&self) -> Key {
        self.key
    }
}
