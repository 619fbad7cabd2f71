//! Numbers as people read them: three significant digits and a unit.

pub fn time(ns: u64) -> String {
    scaled(ns as f64, &["ns", "µs", "ms", "s"])
}

/// A mean, which can have a fraction of a nanosecond.
pub fn fine_time(ns: f64) -> String {
    if ns < 99.95 && ns.fract() != 0.0 { format!("{ns:.1} ns") } else { time(ns.round() as u64) }
}

/// A point in the run, exact enough for `--from`: in milliseconds or seconds, down to the microsecond.
pub fn moment(ns: u64) -> String {
    let (micros_per_unit, digits, unit) =
        if ns < 1_000_000_000 { (1_000, 3, "ms") } else { (1_000_000, 6, "s") };
    let micros = ns / 1_000;
    let number = format!("{}.{:0digits$}", micros / micros_per_unit, micros % micros_per_unit);
    format!("{} {unit}", number.trim_end_matches('0').trim_end_matches('.'))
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

/// `1 zone` or `1,200 zones`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn percent(fraction: f64) -> String {
    if fraction > 0.0 && fraction < 0.0005 {
        "<0.1%".into()
    } else {
        format!("{:.1}%", fraction * 100.0)
    }
}

/// `name`, or `name (60%)` if it has only a part of the whole.
pub fn with_part(name: &str, part: u64, whole: u64) -> String {
    match (100.0 * part as f64 / whole.max(1) as f64).round() {
        100.0.. => name.into(),
        percent => format!("{name} ({percent}%)"),
    }
}

/// How many times as long, such as `2.5` or `1,250`. From 100 on it has three significant digits, as the times beside it do.
pub fn ratio(ratio: f64) -> String {
    if ratio < 9.95 {
        return format!("{ratio:.1}").trim_end_matches(".0").into();
    }
    let step = 10f64.powi((ratio.log10().floor() as i32 - 2).max(0));
    count(((ratio / step).round() * step) as u64)
}

/// When something began. Rounded down, `--from` would select the frame before too.
pub fn start(ns: u64) -> String {
    moment(ns.saturating_add(999))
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
    assert_eq!(
        [2.0, 2.54, 9.97, 40.4, 105.4, 2_949.0].map(ratio),
        ["2", "2.5", "10", "40", "105", "2,950"]
    );
}

#[test]
fn a_moment_keeps_its_microseconds() {
    assert_eq!(
        [0, 25_600, 300_000_000, 120_000_000_000, 125_123_456_789].map(moment),
        ["0 ms", "0.025 ms", "300 ms", "120 s", "125.123456 s"]
    );
}
