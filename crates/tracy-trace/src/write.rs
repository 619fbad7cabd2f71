//! Writing a trace. Records are encoded into a buffer, which other threads compress a batch at a time.

use std::io::{self, Write};

use crate::codec::{Clocks, Io};
use crate::container::{Compressor, Tap};
use crate::error::{CodecResult, Error};
use crate::layout::{FileVersion, Layout};
use crate::records::{List, Record, Row};
use crate::zone_run::{MAX_EDGE_BYTES, ZoneEdge};

/// Writes a trace from records given in the order in which [`read`](crate::read) yields them.
///
/// It does not check that order or the counts, and Tracy's viewer trusts both.
pub struct Writer<W> {
    output: Output<W>,
    version: FileVersion,
}

struct Output<W> {
    compressor: Compressor<W>,
    layout: Layout,
    clocks: Clocks,
}

impl<W: Write> Writer<W> {
    /// Starts a file of the given version.
    pub fn new(sink: W, version: FileVersion) -> Result<Self, Error> {
        let layout = Layout::of(version);
        if !(FileVersion::OLDEST..=FileVersion::NEWEST).contains(&version) || layout.flat_sections {
            return Err(Error::UnsupportedVersion(version));
        }
        let mut compressor = Compressor::new(sink, layout)?;
        compressor.buffer.extend(b"tracy");
        compressor.buffer.extend([version.0, version.1, version.2]);
        Ok(Self { output: Output { compressor, layout, clocks: Clocks::default() }, version })
    }

    /// Also sends the trace to [`read_tapped`](crate::read_tapped). Call it before the first record.
    pub fn set_tap(&mut self, tap: Tap) {
        self.output.compressor.tap = Some(tap);
    }

    /// The version being written.
    pub fn version(&self) -> FileVersion {
        self.version
    }

    /// Appends one record of a type known at compile time.
    #[inline(always)]
    pub fn write(&mut self, mut row: impl Row) -> io::Result<()> {
        let result = row.transfer(&mut self.output);
        self.finish_record(result)
    }

    /// Appends CPU zones until `next` has none, several times as fast as one record at a time.
    #[inline(always)]
    pub fn write_zones(&mut self, mut next: impl FnMut() -> Option<ZoneEdge>) -> io::Result<()> {
        let mut bytes = [0; 4096];
        let mut time = self.output.clocks.cpu;
        loop {
            let mut used = 0;
            while let Some(room) =
                bytes.get_mut(used..).and_then(|rest| rest.first_chunk_mut::<MAX_EDGE_BYTES>())
                && let Some(edge) = next()
            {
                used += edge.encode(&mut time, room);
            }
            if used == 0 {
                self.output.clocks.cpu = time;
                return Ok(());
            }
            self.output.compressor.buffer.extend_from_slice(&bytes[..used]);
            self.output.compressor.compress_if_full()?;
        }
    }

    /// Starts a list of `count` items.
    pub fn list(&mut self, list: List, count: u64) -> io::Result<()> {
        self.write_record(Record::List(list, count))
    }

    /// Appends a whole list of single records.
    pub fn write_list<T: Row>(
        &mut self,
        list: List,
        rows: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> io::Result<()> {
        let mut rows = rows.into_iter();
        self.list(list, rows.len() as u64)?;
        rows.try_for_each(|row| self.write(row))
    }

    /// Appends one record of any type.
    pub fn write_record(&mut self, mut record: Record) -> io::Result<()> {
        let result = record.transfer(&mut self.output);
        self.finish_record(result)
    }

    /// Writes out what is buffered, and returns the sink.
    pub fn finish(self) -> io::Result<W> {
        self.output.compressor.finish()
    }

    #[inline(always)]
    fn finish_record(&mut self, result: CodecResult) -> io::Result<()> {
        result.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        self.output.compressor.compress_if_full()
    }
}

impl<W> Io for Output<W> {
    #[inline(always)]
    fn fixed<const N: usize>(&mut self, bytes: &mut [u8; N]) -> CodecResult {
        self.compressor.buffer.extend_from_slice(bytes);
        Ok(())
    }

    fn blob(&mut self, bytes: &mut Vec<u8>, length: usize) -> CodecResult {
        if bytes.len() != length {
            return Err(self
                .damaged(format!("{} bytes are given where {length} are declared", bytes.len())));
        }
        self.compressor.buffer.extend_from_slice(bytes);
        Ok(())
    }

    #[inline(always)]
    fn layout(&self) -> Layout {
        self.layout
    }

    #[inline(always)]
    fn clocks(&mut self) -> &mut Clocks {
        &mut self.clocks
    }

    fn damaged(&self, problem: String) -> Box<Error> {
        Box::new(io::Error::other(problem).into())
    }
}
