//! Dates as Tracy shows them.

use std::time::{Duration, UNIX_EPOCH};

/// The end of the year 9999, after which `humantime` formats nothing. Only a damaged trace has such a date.
const MAX_SECONDS: u64 = 253_402_300_799;

/// Formats one of the header's dates, in seconds since 1970, as `2026-01-31 23:59:59 UTC`.
pub fn utc_date(seconds: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds.min(MAX_SECONDS));
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}

#[test]
fn any_number_of_seconds_is_a_date() {
    assert_eq!(utc_date(0), "1970-01-01 00:00:00 UTC");
    assert_eq!(utc_date(951_868_799), "2000-02-29 23:59:59 UTC");
    assert_eq!(utc_date(u64::MAX), "9999-12-31 23:59:59 UTC");
}
