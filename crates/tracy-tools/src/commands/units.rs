//! Durations and sizes as users type them.
//!
//! `humantime` and `bytesize` would change spellings that scripts rely on: the first reads `5M` as months
//! and rejects `10` and `.5s`, and the second rejects `1500.0` and surrounding spaces.

use std::time::Duration;

/// `1.5`, `200ms`, `10s`, `5m` or `1h`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let units = [
        ("", 1.0),
        ("ns", 1e-9),
        ("us", 1e-6),
        ("µs", 1e-6),
        // The Greek letter, which looks the same.
        ("\u{3bc}s", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("min", 60.0),
        ("h", 3600.0),
    ];
    let seconds =
        parse_quantity(text, &units).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "expected a time such as `10`, `1.5s`, `200ms` or `5m`".into())
}

/// `500MB`, `2G` or `64MiB`. A bare number is bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let decimal = [
        ("", 1.0),
        ("b", 1.0),
        ("k", 1e3),
        ("kb", 1e3),
        ("m", 1e6),
        ("mb", 1e6),
        ("g", 1e9),
        ("gb", 1e9),
    ];
    let binary = [("kib", 1024.0), ("mib", 1024f64.powi(2)), ("gib", 1024f64.powi(3))];
    let bytes = parse_quantity(text, &[&decimal[..], &binary].concat());
    bytes.map(|bytes| bytes as u64).ok_or_else(|| "expected a size such as `500MB` or `2GB`".into())
}

/// A number times the factor of the unit after it.
fn parse_quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let number_end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(number_end);
    let (_, factor) = units.iter().find(|(name, _)| *name == unit.trim())?;
    Some(number.parse::<f64>().ok()? * factor)
}

#[test]
fn units_are_understood_and_nonsense_is_not() {
    assert_eq!(parse_duration("1.5"), Ok(Duration::from_millis(1500)));
    assert_eq!(parse_duration("2 Min"), Ok(Duration::from_secs(120)));
    assert_eq!(parse_duration("5M"), Ok(Duration::from_secs(300)));
    assert_eq!(parse_duration(".5s"), Ok(Duration::from_millis(500)));
    assert_eq!(parse_duration("125.123456 s"), Ok(Duration::from_micros(125_123_456)));
    assert_eq!(parse_duration("98765432109876ns"), Ok(Duration::from_nanos(98_765_432_109_876)));
    assert_eq!(parse_duration("226001.379us"), Ok(Duration::from_nanos(226_001_379)));
    assert_eq!(parse_size(" 1500.0 "), Ok(1500));
    assert_eq!(parse_size("2MiB"), Ok(2 << 20));
    assert_eq!(parse_size("1.5k"), Ok(1500));
    for text in ["", "-1", "1,5", "s", "1e400", "10 parsecs"] {
        assert!(parse_duration(text).is_err() && parse_size(text).is_err(), "{text}");
    }
}
