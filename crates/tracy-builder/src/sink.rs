//! Where a finished trace's records go: into a file, or to the same [`Visitor`] that the reader feeds.

use std::io::{self, Write};
use std::ops::ControlFlow;

use tracy_trace::records::{Row, ZoneEnd, ZoneStart};
use tracy_trace::{FileVersion, List, Record, Visitor, Writer};

/// Takes records in file order. Each keeps its own type, so that saving never matches on [`Record`].
pub trait Sink {
    fn version(&self) -> FileVersion;

    fn write(&mut self, row: impl Row) -> io::Result<()>;

    /// Starts a list of `count` items.
    fn list(&mut self, list: List, count: u64) -> io::Result<()>;

    #[inline(always)]
    fn zone_start(&mut self, zone: ZoneStart) -> io::Result<()> {
        self.write(zone)
    }

    #[inline(always)]
    fn zone_end(&mut self, end: ZoneEnd) -> io::Result<()> {
        self.write(end)
    }

    /// Takes a whole list of single records.
    fn write_list<T: Row>(
        &mut self,
        list: List,
        rows: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> io::Result<()> {
        let mut rows = rows.into_iter();
        self.list(list, rows.len() as u64)?;
        rows.try_for_each(|row| self.write(row))
    }
}

impl<W: Write> Sink for Writer<W> {
    fn version(&self) -> FileVersion {
        Writer::version(self)
    }

    #[inline(always)]
    fn write(&mut self, row: impl Row) -> io::Result<()> {
        Writer::write(self, row)
    }

    fn list(&mut self, list: List, count: u64) -> io::Result<()> {
        Writer::list(self, list, count)
    }
}

pub struct VisitorSink<'a, V> {
    pub visitor: &'a mut V,
    pub version: FileVersion,
    /// Set when the visitor wants no more. The error that ends the writing is then no failure.
    pub is_done: bool,
}

impl<V> VisitorSink<'_, V> {
    #[inline(always)]
    fn check_flow(&mut self, flow: ControlFlow<()>) -> io::Result<()> {
        self.is_done = flow.is_break();
        if self.is_done { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }
}

impl<V: Visitor> Sink for VisitorSink<'_, V> {
    fn version(&self) -> FileVersion {
        self.version
    }

    fn write(&mut self, row: impl Row) -> io::Result<()> {
        let record = tracy_trace::as_stored(row, self.version).map_err(io::Error::other)?;
        let flow = self.visitor.record(record);
        self.check_flow(flow)
    }

    fn list(&mut self, list: List, count: u64) -> io::Result<()> {
        let flow = self.visitor.record(Record::List(list, count));
        self.check_flow(flow)
    }

    #[inline(always)]
    fn zone_start(&mut self, zone: ZoneStart) -> io::Result<()> {
        let flow = self.visitor.zone_start(zone);
        self.check_flow(flow)
    }

    #[inline(always)]
    fn zone_end(&mut self, end: ZoneEnd) -> io::Result<()> {
        let flow = self.visitor.zone_end(end);
        self.check_flow(flow)
    }
}
