//! What is kept on either side of a slow occurrence.

use std::ops::Range;

/// Each margin is one part in this many of the occurrence, as the page shows it.
pub const MARGIN_PARTS: u64 = 4;

pub fn with_margin(times: &Range<i64>, ns: u64) -> Range<i64> {
    times.start.saturating_sub_unsigned(ns)..times.end.saturating_add_unsigned(ns)
}
