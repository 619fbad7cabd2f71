//! Pairs the starts and the ends of zones.
//!
//! A trace lists a zone as its start, its children, and then its end, which names nothing but a time. So an
//! end belongs to the innermost zone that is still open. [`ZoneWalker`] keeps the open zones on a stack,
//! each with a payload of the caller's choice, and needs no recursion however deep they nest.
//!
//! CPU and GPU zones nest in the same way, and never share a timeline, so one walker serves both.

use crate::records::Record;
use crate::references::{LocationId, StackId};

/// A zone whose end has not come yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenZone<T> {
    /// Where it is declared.
    pub location: LocationId,
    /// In nanoseconds.
    pub start: i64,
    /// What the caller keeps with it.
    pub payload: T,
}

/// A zone with both of its times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Zone<T> {
    /// Where it is declared.
    pub location: LocationId,
    /// In nanoseconds. Negative for a GPU zone whose time never arrived.
    pub start: i64,
    /// In nanoseconds. Negative if it never ended.
    pub end: i64,
    /// What the caller kept with it.
    pub payload: T,
}

impl<T> Zone<T> {
    /// Whether both times are known, and in order.
    pub fn is_timed(&self) -> bool {
        (0..=self.end).contains(&self.start)
    }
}

/// The payload that [`ZoneWalker::observe`] keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZoneKind {
    /// A zone on a thread.
    Cpu {
        /// A position among the [`ZoneExtra`](crate::records::ZoneExtra)s.
        extra: u32,
    },
    /// A zone on a device, with the device's times.
    Gpu {
        /// The call stack that began it.
        stack: StackId,
    },
}

/// Pairs each zone's start with its end, and keeps a `T` in between.
#[derive(Clone, Debug)]
pub struct ZoneWalker<T = ZoneKind> {
    open: Vec<OpenZone<T>>,
}

impl<T> Default for ZoneWalker<T> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

impl<T> ZoneWalker<T> {
    /// Opens a zone inside the innermost open one.
    #[inline(always)]
    pub fn start(&mut self, location: LocationId, start: i64, payload: T) {
        self.open.push(OpenZone { location, start, payload });
    }

    /// Closes the innermost zone and returns it, or `None` if no zone is open.
    #[inline(always)]
    pub fn end(&mut self, end: i64) -> Option<Zone<T>> {
        let OpenZone { location, start, payload } = self.open.pop()?;
        Some(Zone { location, start, end, payload })
    }

    /// The open zones, outermost first. After [`Self::end`], these are the zone's ancestors.
    pub fn open_zones(&self) -> &[OpenZone<T>] {
        &self.open
    }

    /// The innermost open zone.
    pub fn innermost_mut(&mut self) -> Option<&mut OpenZone<T>> {
        self.open.last_mut()
    }
}

impl ZoneWalker<ZoneKind> {
    /// Takes any record, and returns the CPU or GPU zone that it ends, if it ends one.
    #[inline]
    pub fn observe(&mut self, record: &Record) -> Option<Zone<ZoneKind>> {
        match record {
            Record::ZoneStart(zone) => {
                self.start(zone.location, zone.time, ZoneKind::Cpu { extra: zone.extra });
                None
            }
            Record::GpuZoneStart(zone) => {
                self.start(zone.location, zone.gpu_time, ZoneKind::Gpu { stack: zone.stack });
                None
            }
            Record::ZoneEnd(end) => self.end(end.time),
            Record::GpuZoneEnd(end) => self.end(end.gpu_time),
            _ => None,
        }
    }
}
