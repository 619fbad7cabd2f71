//! What becomes of a record in a file, without a file.

use std::io;

use crate::codec::{Clocks, Io};
use crate::error::{CodecResult, Error};
use crate::layout::{FileVersion, Layout};
use crate::locations;
use crate::records::{Record, Row};

/// The record that a reader would get after `row` was written to a file of this version.
///
/// It runs the record's own encoding there and back, so it cannot disagree with the reader.
pub fn as_stored<T: Row>(mut row: T, version: FileVersion) -> Result<Record, Error> {
    let mut buffer = Buffer {
        bytes: Vec::new(),
        read_position: None,
        layout: Layout::of(version),
        clocks: Clocks::default(),
    };
    row.transfer(&mut buffer).map_err(|error| *error)?;

    buffer.read_position = Some(0);
    buffer.clocks = Clocks::default();
    let mut stored = T::default();
    stored.transfer(&mut buffer).map_err(|error| *error)?;
    let mut record = stored.into();
    if let Record::Locations(all) = &mut record {
        locations::complete_gpu_counts(all, buffer.layout);
    }
    Ok(record)
}

struct Buffer {
    bytes: Vec<u8>,
    /// Absent while writing.
    read_position: Option<usize>,
    layout: Layout,
    clocks: Clocks,
}

impl Buffer {
    fn transfer(&mut self, bytes: &mut [u8]) -> CodecResult {
        let Some(start) = self.read_position else {
            self.bytes.extend_from_slice(bytes);
            return Ok(());
        };
        let end = start + bytes.len();
        let Some(stored) = self.bytes.get(start..end) else {
            return Err(self.damaged("a record is longer than what was written".into()));
        };
        bytes.copy_from_slice(stored);
        self.read_position = Some(end);
        Ok(())
    }
}

impl Io for Buffer {
    fn fixed<const N: usize>(&mut self, bytes: &mut [u8; N]) -> CodecResult {
        self.transfer(bytes)
    }

    fn blob(&mut self, bytes: &mut Vec<u8>, length: usize) -> CodecResult {
        bytes.resize(length, 0);
        self.transfer(bytes)
    }

    fn layout(&self) -> Layout {
        self.layout
    }

    fn clocks(&mut self) -> &mut Clocks {
        &mut self.clocks
    }

    fn damaged(&self, problem: String) -> Box<Error> {
        Box::new(io::Error::other(problem).into())
    }
}
