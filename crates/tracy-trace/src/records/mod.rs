//! The typed records of a trace.
//!
//! Times are nanoseconds from the client's start; an end time of -1 means "never ended". A [`List`] record
//! says how many of the next kind follow. The order of the lists is that of [`List`]'s variants.
#![allow(missing_docs, reason = "fields are documented where their name does not say it all")]

mod irregular;
mod regular;
mod topology;

pub use irregular::*;
pub use regular::*;
pub use topology::*;

use crate::codec::{Clocks, Field, Io};
use crate::error::CodecResult;

/// The kinds of counted list, in file order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum List {
    FrameSets,
    /// Follows each [`FrameSet`].
    Frames,
    SectionCategories,
    /// Follows each [`SectionCategory`].
    Sections,
    SectionNames,
    Strings,
    StringAddresses,
    ThreadNames,
    ExternalNames,
    Locks,
    /// Follows each [`Lock`].
    LockEvents,
    Messages,
    ZoneExtras,
    Threads,
    /// Follows each [`Thread`]'s zones, as do the next two.
    ThreadMessages,
    WaitSamples,
    Samples,
    GpuContexts,
    /// Follows each [`GpuContext`].
    GpuTimelines,
    Plots,
    /// Follows each [`Plot`].
    PlotPoints,
    CallStacks,
    StackFrames,
    AppInfo,
    FrameImages,
    ThreadSchedules,
    /// Follows each [`ThreadSchedule`].
    RunSpans,
    /// Follows [`CpuTotals`] 256 times, once for each CPU.
    CpuSpans,
    ThreadProcesses,
    ThreadLoads,
    Symbols,
    SymbolCode,
    CodeSymbols,
    HardwareSamples,
    /// Follows each [`HardwareSamples`] six times: cycles, retired instructions, cache references, cache
    /// misses, retired branches, branch misses.
    HardwareSampleTimes,
    Sources,
}

impl List {
    pub(crate) fn transfer(self, count: &mut u64, io: &mut impl Io) -> CodecResult {
        if matches!(self, Self::SectionCategories | Self::Sections | Self::SectionNames)
            && !io.layout().sections
        {
            return Ok(());
        }
        // A lock's events count from the lock's creation.
        if self != Self::LockEvents {
            *io.clocks() = Clocks::default();
        }
        count.transfer(io)
    }
}

/// A record type that [`Writer::write`](crate::Writer::write) takes. Only this crate implements it.
pub trait Row: Field + Into<Record> {}

macro_rules! record {
    ($($name:ident)*; boxed $($large:ident)*) => {
        /// One item of a trace.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Record {
            /// The start of a list, with its length.
            List(List, u64),
            $($large(Box<$large>),)*
            $($name($name),)*
        }

        impl Record {
            pub(crate) fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
                match self {
                    Self::List(list, count) => list.transfer(count, io),
                    $(Self::$large(row) => row.transfer(io),)*
                    $(Self::$name(row) => row.transfer(io),)*
                }
            }
        }

        $(impl Row for $name {}
        impl From<$name> for Record {
            fn from(row: $name) -> Self {
                Self::$name(row)
            }
        })*
        $(impl Row for $large {}
        impl From<$large> for Record {
            fn from(row: $large) -> Self {
                Self::$large(Box::new(row))
            }
        })*
    };
}

record! {
    Topology Crash FrameSet Frame FrameSpan SectionCategory Section SectionName PooledString StringAddress
    ThreadName ExternalName ThreadTables Lock LockEvent Message ZoneExtra ZoneTotals Thread ZoneStart ZoneEnd
    ThreadMessage WaitSample Sample GpuTotals GpuContext GpuTimeline GpuZoneStart GpuZoneEnd GpuNotes Plot
    PlotPoint MemoryTotals MemoryPool Allocation MemoryPoolEnd CallStack StackFrame AppInfo ImageDictionary
    FrameImage ThreadSchedule RunSpan CpuTotals CpuSpan ThreadProcess ThreadLoad SymbolTotals Symbol SymbolCode
    CodeSymbol HardwareSamples HardwareSampleTime SourceFile;
    boxed Header Locations
}
