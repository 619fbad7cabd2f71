//! Reading a trace from its first byte to its last.

mod input;
mod parts;
mod timeline;

use std::io::Read;
use std::ops::ControlFlow;

use crate::records::{ZoneEnd, ZoneStart};
use crate::{Error, FileVersion, Record};
use input::Input;

/// Receives a trace's records in file order.
pub trait Visitor {
    /// Takes the next record. `Break` ends the reading early and without an error.
    fn record(&mut self, record: Record) -> ControlFlow<()>;

    /// Takes a [`Record::ZoneStart`]. Zones are most of a trace, so they have a way in that can be inlined.
    #[inline]
    fn zone_start(&mut self, zone: ZoneStart) -> ControlFlow<()> {
        self.record(zone.into())
    }

    /// Takes a [`Record::ZoneEnd`].
    #[inline]
    fn zone_end(&mut self, end: ZoneEnd) -> ControlFlow<()> {
        self.record(end.into())
    }

    /// Takes both records of a zone that has no children.
    #[inline]
    fn leaf_zone(&mut self, zone: ZoneStart, end: ZoneEnd) -> ControlFlow<()> {
        self.zone_start(zone)?;
        self.zone_end(end)
    }
}

/// Hands every record of the trace in `source` to `visitor`, and returns the file's version.
///
/// The format has no checksum and no end marker, so damage can come to light after many records were
/// handed over: act on them only once this returns `Ok`.
pub fn read(source: impl Read, visitor: &mut impl Visitor) -> Result<FileVersion, Error> {
    let input = Input::open(source).map_err(|error| *error)?;
    let version = input.version;
    if !(FileVersion::OLDEST..=FileVersion::NEWEST).contains(&version) {
        return Err(Error::UnsupportedVersion(version));
    }
    match parts::Walk::new(input, visitor).whole_file() {
        Ok(()) | Err(parts::Halt::VisitorIsDone) => Ok(version),
        Err(parts::Halt::Failed(error)) => Err(*error),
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
pub fn read_version(source: impl Read) -> Result<FileVersion, Error> {
    Input::open(source).map(|input| input.version).map_err(|error| *error)
}
