/// Formats one of the header's dates, in seconds since 1970, as `2026-01-31 23:59:59 UTC`.
pub fn utc_date(seconds: u64) -> String {
    const DAYS_IN_400_YEARS: u64 = 146_097;
    let (days, time) = (seconds / 86_400, seconds % 86_400);
    let (mut year, mut day) = (1970 + 400 * (days / DAYS_IN_400_YEARS), days % DAYS_IN_400_YEARS);
    let leap_days = |year: u64| {
        u64::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)))
    };
    while day >= 365 + leap_days(year) {
        day -= 365 + leap_days(year);
        year += 1;
    }
    let mut month = 1;
    for length in [31, 28 + leap_days(year), 31, 30, 31, 30, 31, 31, 30, 31, 30] {
        let Some(rest) = day.checked_sub(length) else { break };
        (day, month) = (rest, month + 1);
    }
    format!(
        "{year}-{month:02}-{:02} {:02}:{:02}:{:02} UTC",
        day + 1,
        time / 3600,
        time / 60 % 60,
        time % 60
    )
}

#[test]
fn dates_cross_leap_days_and_year_ends() {
    assert_eq!(utc_date(0), "1970-01-01 00:00:00 UTC");
    assert_eq!(utc_date(951_868_799), "2000-02-29 23:59:59 UTC");
    assert_eq!(utc_date(1_735_689_599), "2024-12-31 23:59:59 UTC");
}
