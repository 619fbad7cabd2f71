//! Numbers as people read them: three significant digits and a unit.

pub fn time(ns: u64) -> String {
    scaled(ns as f64, &["ns", "µs", "ms", "s"])
}

pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, &["B", "kB", "MB", "GB", "TB"])
}

/// `1,234,567`.
pub fn count(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn percent(fraction: f64) -> String {
    if fraction > 0.0 && fraction < 0.0005 {
        "<0.1%".into()
    } else {
        format!("{:.1}%", fraction * 100.0)
    }
}

/// A change, such as `+12.5%`.
pub fn signed_percent(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent >= 99_999.5 => ">99999%".into(),
        percent if percent >= 99.95 => format!("{percent:+.0}%"),
        percent if percent.abs() < 0.05 => "0.0%".into(),
        percent => format!("{percent:+.1}%"),
    }
}

/// A fraction as a number of percent, rounded to four decimals.
pub fn in_percent(fraction: f64) -> f64 {
    ((fraction * 1e6).round() / 1e4).min(f64::MAX)
}

fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals =
        if unit == 0 { 0 } else { usize::from(value < 99.95) + usize::from(value < 9.995) };
    format!("{value:.decimals$} {}", units[unit])
}

#[test]
fn rounding_never_shows_a_fourth_digit() {
    assert_eq!(
        [999, 1_000, 9_996, 999_499, 999_500, 7_200_000_000_000].map(time),
        ["999 ns", "1.00 µs", "10.0 µs", "999 µs", "1.00 ms", "7200 s"]
    );
    assert_eq!([0, 999, 1_234_567].map(count), ["0", "999", "1,234,567"]);
}
