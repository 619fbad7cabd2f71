use std::ops::Range;

/// The latest time that a trace holds. Tracy keeps times in 48 signed bits, which is about 39 hours.
pub const MAX_TIME: i64 = (1 << 47) - 1;

/// How a file marks an end that never came.
pub const NO_TIME: i64 = -1;

/// The range that leaves nothing out.
pub const ALL_TIME: Range<i64> = 0..i64::MAX;

/// The nearest time that a file can hold.
#[inline]
pub fn clamp_time(time: i64) -> i64 {
    time.clamp(0, MAX_TIME)
}

/// Whether any of a stretch lies in `range`. One that only touches it does not. `end` may be [`NO_TIME`].
pub fn reaches_into(range: &Range<i64>, start: i64, end: i64) -> bool {
    start < range.end && (end == NO_TIME || end > range.start || start >= range.start)
}

/// The nearest time within `range` or at its end. [`NO_TIME`] stays.
pub fn clip(range: &Range<i64>, time: i64) -> i64 {
    if time == NO_TIME { time } else { time.max(range.start).min(range.end) }
}
