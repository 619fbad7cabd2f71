//! Source files, and the costs on their lines.

use std::ops::Range;
use std::sync::Arc;

use super::rest::{OTHER, Rest, sum};
use super::sampled::{Caller, MAX_PARTS_OF_LINE, RanIn};
use crate::source::Source;

/// What source lines can be coloured by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Heat {
    /// Nanoseconds, by line.
    Samples,
    /// Nanoseconds of self time, by block, without what is known to be waiting.
    #[default]
    Zones,
    /// Nanoseconds of self time off the CPU, by block.
    Waiting,
    /// Nanoseconds of device self time, by block.
    Gpu,
    /// Bytes allocated, by line.
    Bytes,
}

#[derive(Debug, Default)]
pub(crate) struct File {
    /// As short as it can be: relative to the project where that is known.
    pub path: String,
    /// Absent when neither the trace nor a source root has it.
    pub source: Option<Source>,
    /// What a reader should know about the source: that it is missing, or newer than the program.
    pub notes: Vec<String>,
    /// Largest amount first within each kind of heat.
    pub spots: Vec<HotSpot>,
}

/// A hot place: one line, or the block that the zones declared on one line cover.
#[derive(Debug, Default)]
pub(crate) struct HotSpot {
    pub heat: Heat,
    /// Counted from 1. Where the zone is declared, or the sampled line.
    pub line: u32,
    /// Includes `line`. Blocks can nest.
    pub lines: Range<u32>,
    pub amount: u64,
    /// Positions in `gpu.centres` for GPU heat, else in `zones.centres`: those declared here, or for a
    /// single line, those in `zones`. Without times, they are those of the innermost block around the line.
    pub centres: Arc<[usize]>,
    /// For a single line: the innermost functions in which the amount arose, largest first.
    pub functions: Vec<(String, u64)>,
    /// For a sampled line, largest first.
    pub callers: Vec<Caller>,
    /// For a sampled line, the zones that were innermost at its samples' times, largest first. They add up to the
    /// amount, unless there are none.
    pub zones: Vec<(RanIn, u64)>,
}

impl HotSpot {
    /// The largest of its functions, and then the rest as one.
    pub fn largest_functions(&self) -> impl Iterator<Item = (&str, u64)> {
        let (shown, rest) = self.functions.split_at(self.functions.len().min(MAX_PARTS_OF_LINE));
        let other =
            (!rest.is_empty()).then(|| (OTHER, sum(rest.iter().map(|&(_, amount)| amount))));
        shown.iter().map(|(name, amount)| (&**name, *amount)).chain(other)
    }

    /// The largest of its callers, and the rest.
    pub fn largest_callers(&self) -> (&[Caller], Rest) {
        let (shown, rest) = self.callers.split_at(self.callers.len().min(MAX_PARTS_OF_LINE));
        (shown, Rest::of(rest.iter().map(|caller| caller.ns)))
    }
}

impl File {
    pub fn total(&self, heat: Heat) -> u64 {
        self.spots
            .iter()
            .filter(|spot| spot.heat == heat)
            .fold(0, |sum, spot| sum.saturating_add(spot.amount))
    }
}
