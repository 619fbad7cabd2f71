use std::io::Cursor;

use serde_json::{Value, json};
use test_support::{reference_dir, trace_of};
use tracy_report::export::chrome;

fn events(trace: Vec<u8>) -> Vec<Value> {
    let mut out = Vec::new();
    chrome(Cursor::new(trace), &mut out).unwrap();
    serde_json::from_slice::<Value>(&out).unwrap()["traceEvents"].as_array().unwrap().clone()
}

#[test]
fn zones_keep_their_names_and_their_nanoseconds() {
    let all =
        events(trace_of(&[(0, "say \"hi\"\n", r"C:\a.rs:1", 1_001), (1, "inner", "b.rs:2", 7)]));
    let zones = all.iter().filter(|event| event["ph"] == "X" && event["name"] != "Frame");
    let zones: Value = zones
        .map(|zone| json!([zone["name"], zone["ts"], zone["dur"], zone["args"]["file"]]))
        .collect();
    assert_eq!(
        zones,
        json!([["inner", 1.001, 0.007, "b.rs"], ["say \"hi\"\n", 0.0, 1.008, r"C:\a.rs"]])
    );
}

#[test]
fn a_damaged_trace_writes_nothing_and_a_full_disk_is_an_error() {
    let trace = trace_of(&[(0, "a", "a.rs:1", 1)]);
    let mut out = Vec::new();
    assert!(chrome(Cursor::new(&trace[..trace.len() - 1]), &mut out).is_err());
    assert!(out.is_empty());
    let full = chrome(Cursor::new(&trace), &mut &mut [0; 200][..]);
    assert!(matches!(full, Err(tracy_trace::Error::Io(_))));
}

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn upstreams_traces_keep_every_kind_of_event_with_reference() {
    let reference = reference_dir();
    for trace in std::fs::read_dir(reference.join("traces")).unwrap() {
        let all = events(std::fs::read(trace.unwrap().path()).unwrap());
        let count =
            |wanted: &dyn Fn(&Value) -> bool| all.iter().filter(|event| wanted(event)).count();
        assert_eq!(count(&|event| event["ph"] == "X" && event["pid"] == 1), 190);
        assert_eq!(count(&|event| event["args"]["text"] == "two\nlines"), 1);
        assert_eq!(count(&|event| event["name"] == "saxpy" && event["dur"] == 2.0), 8);
        assert!(
            (19..=20).contains(&count(&|event| event["name"] == "audio" && event["ph"] == "X"))
        );
        assert_eq!(count(&|event| event["name"] == "entities" && event["ph"] == "C"), 20);
        assert_eq!(
            count(&|event| event["name"] == "copied, with a comma" && event["ph"] == "i"),
            1
        );
        let worker = all.iter().find(|event| event["args"]["name"] == "worker 1").unwrap();
        assert_eq!(count(&|event| event["name"] == "job" && event["tid"] == worker["tid"]), 25);
    }
}
