//! Reading a trace from its first byte to its last.
//!
//! The format has no index and no section lengths, so the only way to find a record is to decode all before
//! it. `input` supplies the decompressed bytes, `rows` decodes one record and hands it to the visitor,
//! `parts` knows their order, and `timeline` follows the nesting of zones.

mod input;
mod parts;
mod rows;
mod timeline;

use std::io::Read;
use std::ops::ControlFlow;

use crate::container::{Blocks, Tapped};
use crate::{Error, FileVersion, Record, Visitor};
use input::Input;
use rows::{RowReader, Stop};

/// Hands every record of the trace in `source` to `visitor`, and returns the file's version.
///
/// The format has no checksum and no end marker, so damage can be found after many records were
/// handed over: act on them only once this returns `Ok`.
pub fn read(mut source: impl Read, visitor: &mut impl Visitor) -> Result<FileVersion, Error> {
    read_blocks(Blocks::of_file(&mut source)?, visitor)
}

/// The same for a trace that another thread is writing, without decompressing it.
pub fn read_tapped(source: Tapped, visitor: &mut impl Visitor) -> Result<FileVersion, Error> {
    read_blocks(Blocks::Tapped(source), visitor)
}

/// It is not generic, so that the reader is compiled once.
fn read_blocks<'a>(blocks: Blocks<'a>, visitor: &'a mut dyn Visitor) -> Result<FileVersion, Error> {
    let input = Input::open(blocks).map_err(|error| *error)?;
    let version = input.version;
    if !(FileVersion::OLDEST..=FileVersion::NEWEST).contains(&version) {
        return Err(Error::UnsupportedVersion(version));
    }
    match parts::read_all(&mut RowReader { input, visitor }) {
        Ok(()) | Err(Stop::VisitorDone) => Ok(version),
        Err(Stop::Failed(error)) => Err(*error),
    }
}

/// [`read`] with a closure for a visitor.
pub fn for_each(source: impl Read, take: impl FnMut(Record)) -> Result<FileVersion, Error> {
    struct Closure<F>(F);
    impl<F: FnMut(Record)> Visitor for Closure<F> {
        fn record(&mut self, record: Record) -> ControlFlow<()> {
            (self.0)(record);
            ControlFlow::Continue(())
        }
    }
    read(source, &mut Closure(take))
}

/// The version of the trace in `source`, whether or not [`read`] supports it.
pub fn read_version(mut source: impl Read) -> Result<FileVersion, Error> {
    Input::open(Blocks::of_file(&mut source)?).map(|input| input.version).map_err(|error| *error)
}
