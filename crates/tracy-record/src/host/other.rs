//! What `linux` offers, for systems that have none of it.

use tracy_sample::Reading;

pub const FUTEX_CALL: Option<i64> = None;

pub fn read_clocks() -> Option<Reading> {
    None
}
