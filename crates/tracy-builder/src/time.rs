/// The latest time that a trace holds. Tracy keeps times in 48 signed bits, which is about 39 hours.
pub const MAX_TIME: i64 = (1 << 47) - 1;

/// How a file marks an end that never came.
pub const NO_TIME: i64 = -1;

/// The nearest time that a file can hold.
#[inline]
pub fn clamp_time(time: i64) -> i64 {
    time.clamp(0, MAX_TIME)
}
