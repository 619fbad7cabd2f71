//! Timings in real programs, and beside the trace of the same run.

use std::fs;

use serde_json::Value;

use crate::downstream::Downstream;

const PROGRAM: &str = include_str!("../programs/timings.rs");

#[test]
fn without_the_feature_snapshots_are_empty() {
    let table = Downstream::new("no-timings", PROGRAM, false).cargo("run", &[]);
    assert!(table.contains("the `timings` feature of `tracy-instrument` is off"), "{table}");
}

#[test]
fn a_program_reads_and_saves_its_timings() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("timings.json");
    let arguments = ["--features=tracy-instrument/timings", "--", file.to_str().unwrap()];
    let table = Downstream::new("timings", PROGRAM, false).cargo("run", &arguments);
    let row = table.lines().find(|row| row.contains(" 6.00s ")).unwrap();
    assert!(row.contains("cache hit (src/main.rs:") && !table.contains('\u{1b}'), "{table}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "no partial file is left");

    let text = fs::read_to_string(file).unwrap();
    assert!(
        text.starts_with(
            r#"{"tracy_timings": 1, "program": "timings-off", "recorded_at_unix_s": "#
        )
    );
    let saved: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(zone(&saved, "odd \"name\"\\\n\u{1b}é")["count"], 1);
    assert_eq!(zone(&saved, "cache hit")["saved_ns"], 3_000_000_000_u64);
}

fn zone<'a>(figures: &'a Value, name: &str) -> &'a Value {
    let zones = figures["zones"].as_array().unwrap();
    zones.iter().find(|zone| zone["name"] == name).unwrap_or_else(|| panic!("{name}: {figures}"))
}

#[cfg(target_os = "linux")]
mod example {
    use std::fs::{self, File};
    use std::net::SocketAddr;
    use std::process::{Command, Stdio};

    use serde_json::Value;
    use test_support::{Process, free_port, wait_for};
    use tracy_record::{Connection, Control, Destination};

    use super::zone;

    /// One test, as both builds write the same executable.
    #[test]
    fn timings_agree_with_the_trace() {
        // The two clocks are read a moment apart, and a busy machine can deschedule in between.
        let tries = (0..5).map(|_| record("tracy,timings"));
        let mut tries = tries.inspect(|(snapshot, trace)| assert_same_counts(snapshot, trace));
        let (snapshot, _) = tries.find(|(snapshot, trace)| same_times(snapshot, trace)).unwrap();

        let (empty, trace) = record("tracy");
        assert!(zones(&empty).is_empty());
        assert_eq!(credited(&trace), ["cache hit"]);
        assert_eq!(credited(&snapshot), credited(&trace));
    }

    fn zones(figures: &Value) -> &[Value] {
        figures["zones"].as_array().unwrap()
    }

    fn credited(figures: &Value) -> Vec<&str> {
        let credited = zones(figures).iter().filter(|zone| zone["saved_ns"] != 0);
        let mut names: Vec<_> = credited.map(|zone| zone["name"].as_str().unwrap()).collect();
        names.sort_unstable();
        names
    }

    fn assert_same_counts(snapshot: &Value, trace: &Value) {
        assert_eq!((zones(snapshot).len(), zones(trace).len()), (5, 5), "{trace}");
        for ours in zones(snapshot) {
            let theirs = zone(trace, ours["name"].as_str().unwrap());
            for key in ["file", "line", "count", "saved_ns"] {
                assert_eq!(ours[key], theirs[key], "{key} of {ours}");
            }
        }
    }

    /// Within 2%, and 20 µs a visit for the unoptimised instrumentation itself.
    fn same_times(snapshot: &Value, trace: &Value) -> bool {
        zones(snapshot).iter().all(|ours| {
            let theirs = zone(trace, ours["name"].as_str().unwrap());
            ["self_ns", "outermost_ns"].iter().all(|key| {
                let [time, their_time, count] =
                    [&ours[key], &theirs[key], &ours["count"]].map(|n| n.as_f64().unwrap());
                eprintln!("{} {key}: {time} against {their_time}", ours["name"]);
                (time - their_time).abs() <= 0.02 * their_time + 20_000.0 * count
            })
        })
    }

    /// The snapshot that the example saved, and the report of its trace.
    fn record(features: &str) -> (Value, Value) {
        let target = test_support::tools_dir().join("nested-target");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--package=memo", "--features", features]);
        assert!(cargo.env("CARGO_TARGET_DIR", &target).status().unwrap().success());

        let folder = tempfile::tempdir().unwrap();
        let [snapshot, trace] = ["memo.json", "memo.tracy"].map(|name| folder.path().join(name));
        let address = SocketAddr::from(([127, 0, 0, 1], free_port()));
        let mut program = Command::new(target.join("debug/memo"));
        program.arg(&snapshot).env("TRACY_PORT", address.port().to_string());
        program.env("TRACY_NO_EXIT", "1").env("TRACY_NO_SYS_TRACE", "1");
        let program = Process(program.stdout(Stdio::null()).spawn().unwrap());
        let connection = wait_for("a connection", || Connection::open(address, None).ok());
        let destination = Destination::create(&trace).unwrap();
        let recording = connection.record(destination, &Default::default(), &Control::default());
        let recording = recording.unwrap();
        program.succeed();
        recording.save().unwrap();

        let profile = tracy_report::Profile::read(File::open(trace).unwrap(), &Default::default());
        let mut report = Vec::new();
        profile.unwrap().write_json(&mut report).unwrap();
        let parse = |json: Vec<u8>| serde_json::from_slice(&json).unwrap();
        (parse(fs::read(snapshot).unwrap()), parse(report))
    }
}
