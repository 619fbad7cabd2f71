//! Decodes single records and lists of them, and hands them to the visitor.

use std::ops::ControlFlow;

use super::input::Input;
use crate::codec::{Field, Io};
use crate::records::{List, Record, Row};
use crate::{Error, Visitor};

/// Why the reading ended before the end of the file.
pub enum Stop {
    VisitorDone,
    Failed(Box<Error>),
}

impl From<Box<Error>> for Stop {
    fn from(error: Box<Error>) -> Self {
        Self::Failed(error)
    }
}

pub type ReadResult<T = ()> = Result<T, Stop>;

/// Turns a visitor's `Break` into a [`Stop`].
#[inline(always)]
pub fn check_flow(flow: ControlFlow<()>) -> ReadResult {
    if flow.is_break() { Err(Stop::VisitorDone) } else { Ok(()) }
}

pub struct RowReader<'a> {
    pub input: Input<'a>,
    pub visitor: &'a mut dyn Visitor,
}

impl RowReader<'_> {
    /// Names the part of the file that follows, for errors.
    pub fn part(&mut self, name: &'static str) -> &mut Self {
        self.input.part = name;
        self
    }

    pub fn damaged<T>(&self, problem: String) -> ReadResult<T> {
        Err(self.input.damaged(problem).into())
    }

    #[inline(never)]
    pub fn emit(&mut self, record: Record) -> ReadResult {
        check_flow(self.visitor.record(record))
    }

    /// Reads a value without handing it over.
    pub fn field<T: Field>(&mut self) -> ReadResult<T> {
        let mut value = T::default();
        value.transfer(&mut self.input)?;
        Ok(value)
    }

    /// Reads and hands over one record, and returns what `pick` took from it.
    pub fn row_with<T: Row, P>(&mut self, pick: impl FnOnce(&T) -> P) -> ReadResult<P> {
        let row = self.field::<T>()?;
        let picked = pick(&row);
        self.emit(row.into())?;
        Ok(picked)
    }

    pub fn row<T: Row>(&mut self) -> ReadResult {
        self.row_with(|_: &T| ())
    }

    /// Reads and hands over the start of a list, and returns its length.
    pub fn list(&mut self, list: List) -> ReadResult<u64> {
        let mut count = 0;
        list.transfer(&mut count, &mut self.input)?;
        self.emit(Record::List(list, count))?;
        Ok(count)
    }

    /// Reads a list with `item`. Every item takes up bytes, so a damaged count stops at the end of the file.
    pub fn each(
        &mut self,
        list: List,
        mut item: impl FnMut(&mut Self) -> ReadResult,
    ) -> ReadResult {
        (0..self.list(list)?).try_for_each(|_| item(self))
    }

    /// Reads a list of single records.
    pub fn rows<T: Row>(&mut self, list: List) -> ReadResult {
        self.each(list, Self::row::<T>)
    }
}
