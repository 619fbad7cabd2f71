//! What only Linux offers.

use tracy_sample::Reading;

#[allow(clippy::unnecessary_cast, reason = "it has 32 bits on some machines")]
pub const FUTEX_CALL: Option<i64> = Some(libc::SYS_futex as i64);

/// The present reading of each clock that a client may use.
pub fn read_clocks() -> Option<Reading> {
    Some(tracy_sample::read_clocks())
}
