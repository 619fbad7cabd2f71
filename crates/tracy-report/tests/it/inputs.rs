//! What a profile can be made from, apart from a trace file.

use serde_json::Value;
use test_support::trace_of;
use tracy_report::{Analysis, Options, Profile};
use tracy_trace::Visitor;

use crate::planted::json;

const SNAPSHOT: &str = r#"{"tracy_timings": 1, "program": "café", "recorded_at_unix_s": 0,
    "duration_ns": 9, "zones": []}"#;

fn read(bytes: &[u8]) -> Result<Value, String> {
    let profile = Profile::read(bytes, &Options::default());
    profile.map(|profile| json(&profile)).map_err(|error| error.to_string())
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn records_from_any_source_give_the_profile_of_their_file() {
    let trace = trace_of(&[(0, "outer", "a.rs:1", 5), (1, "inner", "a.rs:2", 7)]);
    let mut records = Vec::new();
    let version = tracy_trace::for_each(&trace[..], |record| records.push(record)).unwrap();

    let options = Options::default();
    let mut analysis = Analysis::new(&options);
    assert!(records.into_iter().all(|record| analysis.record(record).is_continue()));
    let report = json(&analysis.finish(version));
    assert_eq!(report["zones"][1]["total_ns"], 12);
    assert_eq!(Ok(report), read(&trace));
}

#[test]
fn a_snapshot_is_read_in_the_encoding_that_its_mark_names() {
    let marked = format!("\u{feff}{SNAPSHOT}");
    let files = [
        SNAPSHOT.into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into_bytes(),
    ];
    for file in files {
        assert_eq!(read(&file).unwrap()["program"], "café");
    }
}

#[test]
fn a_snapshot_in_another_encoding_is_refused_with_the_cause_and_the_fix() {
    let latin1 = SNAPSHOT.chars().map(|c| c as u8).collect();
    for (file, cause) in [
        (latin1, "not valid UTF-8"),
        (utf16(SNAPSHOT, u16::to_le_bytes), "UTF-16 without a byte-order mark"),
        (utf16(SNAPSHOT, u16::to_be_bytes), "UTF-16 without a byte-order mark"),
    ] {
        let error = read(&file).unwrap_err();
        assert!(error.contains(cause) && error.contains("save it as UTF-8"), "{error}");
    }
}
