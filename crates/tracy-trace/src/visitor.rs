//! The receiving end of a stream of records.

use std::ops::ControlFlow;

use crate::records::{Record, ZoneEnd, ZoneStart};

/// Receives a trace's records in file order, from the reader or from any other source.
pub trait Visitor {
    /// Takes the next record. `Break` ends the stream early and without an error.
    fn record(&mut self, record: Record) -> ControlFlow<()>;

    /// Takes a [`Record::ZoneStart`]. Zones are most of a trace, so they have methods that can be inlined.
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
