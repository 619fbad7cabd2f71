//! What `linux` offers, for systems that have none of it.

use std::io;

pub const FUTEX_CALL: Option<i64> = None;

pub fn client_clocks() -> Vec<i64> {
    Vec::new()
}

pub fn perf_event_error() -> Option<io::Error> {
    None
}
