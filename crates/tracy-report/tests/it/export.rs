use std::io::Cursor;

use serde_json::{Value, json};
use test_support::{reference_dir, trace_of};
use tracy_builder::{
    Builder, Coverage, GpuEvent, GpuInfo, GpuZone, Location, Message, Options, PlotName,
    StackHandle,
};
use tracy_report::export::chrome;
use tracy_trace::FileVersion;

use crate::planted;

fn events(trace: Vec<u8>) -> Vec<Value> {
    planted::chrome(&trace)["traceEvents"].as_array().unwrap().clone()
}

fn new_builder() -> Builder {
    Builder::new(Options::new(b"game", FileVersion::NEWEST))
}

fn save(builder: Builder) -> Vec<u8> {
    let mut file = Vec::new();
    builder.finish(Coverage::ToProgramEnd).save(&mut file).unwrap();
    file
}

/// The track, the start and the end of each slice with this name.
fn slices(all: &[Value], name: &str) -> Vec<(u64, i64, i64)> {
    let ns = |time: &Value| (time.as_f64().unwrap() * 1000.0).round() as i64;
    let slice = |event: &Value| {
        (event["tid"].as_u64().unwrap(), ns(&event["ts"]), ns(&event["ts"]) + ns(&event["dur"]))
    };
    all.iter().filter(|event| event["ph"] == "X" && event["name"] == name).map(slice).collect()
}

/// Perfetto drops a slice that starts inside another on its track, and ends after it.
fn assert_nested(slices: &[(u64, i64, i64)]) {
    for outer in slices {
        let crosses = |inner: &&(_, _, _)| {
            inner.0 == outer.0 && (outer.1 + 1..outer.2).contains(&inner.1) && inner.2 > outer.2
        };
        assert_eq!(slices.iter().find(crosses), None, "against {outer:?}");
    }
}

#[test]
fn gpu_zones_that_overlap_get_tracks_on_which_they_nest() {
    let mut builder = new_builder();
    let event = GpuEvent { gpu: builder.add_gpu(GpuInfo::default()), thread: None, time: 1 };
    let location = builder.location(Location { function: b"kernel", ..Location::default() });
    let zone = GpuZone { location: &location, stack: StackHandle::default(), note_key: 0 };
    let mut expected = Vec::new();
    for turn in 0..300 {
        // Up to 100 run at once, and every third child outlasts its parent.
        let start = turn * 37 % 300 * 10;
        let parent = (start, start + 1_000);
        let child = (start + 5, start + 400 * (1 + turn % 3));
        for (start, _) in [parent, child] {
            let edge = builder.gpu_zone_begin(event, zone);
            builder.set_gpu_time(edge, Some(start));
        }
        for (_, end) in [child, parent] {
            let edge = builder.gpu_zone_end(event).unwrap();
            builder.set_gpu_time(edge, Some(end));
        }
        expected.extend([parent, child]);
    }
    let found = slices(&events(save(builder)), "kernel");
    assert_nested(&found);
    expected.sort_unstable();
    assert!(found.iter().map(|&(_, start, end)| (start, end)).eq(expected));
    assert_eq!(found[0].0, found[1].0, "a child that fits is drawn in its parent");
}

#[test]
fn frames_that_overlap_get_tracks_of_their_own() {
    let mut builder = new_builder();
    // One name at two addresses is one set.
    for (address, start) in [(1, 10), (2, 20), (1, 40)] {
        let set = builder.declare_label(address);
        builder.define_label(set, b"audio");
        builder.frame_start(set, start);
        builder.frame_end(set, start + 15);
    }
    let found = slices(&events(save(builder)), "audio");
    let first = found[0].0;
    assert_eq!(found, [(first, 10, 25), (first + 1, 20, 35), (first, 40, 55)]);
}

#[test]
fn the_origin_a_crash_and_an_open_zone_are_at_their_times() {
    let mut options = Options::new(b"game", FileVersion::NEWEST);
    options.startup_end = 1_000;
    let mut builder = Builder::new(options);
    let thread = builder.thread(7);
    let location = builder.location(Location { function: b"open", ..Location::default() });
    builder.zone_begin(thread, 2_000, &location);
    let reason = builder.label(b"Segmentation fault");
    builder.crash(thread, 5_000, reason, StackHandle::default());
    builder.plot_point(PlotName::CpuLoad, 9_000, 1.0);
    let exported = planted::chrome(&save(builder));
    assert_eq!(exported["otherData"]["origin_ns"], 1_000);
    let all = exported["traceEvents"].as_array().unwrap();
    let [(track, 2_000, 5_000)] = slices(all, "open")[..] else { panic!("{all:?}") };
    let crash = json!({"pid": 1, "tid": track, "ph": "i", "s": "t", "ts": 5.0, "name": "Crash",
        "args": {"message": "Segmentation fault"}});
    assert!(all.contains(&crash), "{all:?}");
}

#[test]
fn more_messages_than_fit_memory_stay_with_their_threads() {
    const COUNT: usize = 140_000;
    let mut builder = new_builder();
    let threads = [1, 2, 3].map(|id| builder.thread(id));
    for number in 0..COUNT {
        let text = number.to_string();
        builder.message(
            threads[number % 3],
            (COUNT - number) as i64,
            Message::new(text.as_bytes()),
        );
    }
    let mut all = events(save(builder));
    all.retain(|event| event["ph"] == "i");
    assert_eq!(all.len(), COUNT);
    let first_track = all[0]["tid"].as_u64().unwrap();
    for (number, event) in (0u64..).zip(&all) {
        assert_eq!(event["name"], number.to_string());
        assert_eq!(event["tid"], first_track + number % 3);
    }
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
fn of_zones_that_start_together_the_outer_one_is_written_first() {
    let zones = [
        (0, "a", "a.rs:1", 0),
        (1, "b", "a.rs:2", 0),
        (2, "c", "a.rs:3", 5),
        (1, "d", "a.rs:4", 5),
    ];
    let mut all = events(trace_of(&zones));
    all.retain(|event| event["ph"] == "X" && event["pid"] == 1);
    assert_eq!(Vec::from_iter(all.iter().map(|zone| &zone["name"])), ["d", "a", "b", "c"]);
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
