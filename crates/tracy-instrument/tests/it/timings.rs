//! Timings in real programs, and beside the trace of the same run.

use std::fs;

use serde_json::Value;

use crate::downstream::{Downstream, Tracy};

const PROGRAM: &str = include_str!("../programs/timings.rs");

#[test]
fn without_the_feature_snapshots_are_empty() {
    let table = Downstream::new("no-timings", PROGRAM, Tracy::Off).cargo("run", &[]);
    assert!(table.contains("the `timings` feature of `tracy-instrument` is off"), "{table}");
}

#[test]
fn a_program_reads_and_saves_its_timings() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("timings.json");
    let arguments = ["--features=tracy-instrument/timings", "--", file.to_str().unwrap()];
    let table = Downstream::new("timings", PROGRAM, Tracy::Off).cargo("run", &arguments);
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
mod beside_a_trace {
    use std::fs::{self, File};
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use serde_json::Value;

    use super::zone;
    use crate::downstream::{Downstream, Tracy};
    use crate::recorder::{Client, Recorder};

    /// The two clocks are read a moment apart, and the thread can be descheduled in between. But a
    /// zone never takes longer than the one around it, whichever clock measures each.
    #[test]
    fn a_zones_time_lies_between_the_traces_times_for_its_child_and_its_parent() {
        const CALIBRATION_ERROR: f64 = 0.02;

        let project = Downstream::new("nested", include_str!("../programs/nested.rs"), Tracy::On)
            .with_manifest("tracy-instrument.features = ['timings']");
        let (snapshot, trace) = record(&project.build());
        let time = |figures, name, key: &str| zone(figures, name)[key].as_f64().unwrap();
        let min = time(&trace, "inner", "outermost_ns") * (1.0 - CALIBRATION_ERROR);
        let max = time(&trace, "outer", "outermost_ns") * (1.0 + CALIBRATION_ERROR);
        let total = time(&snapshot, "middle", "outermost_ns");
        assert!((min..=max).contains(&total), "{snapshot} against {trace}");
        assert!(time(&snapshot, "middle", "self_ns") <= max - 3.0 * 20e6, "{snapshot}");
        let min_self = 3.0 * 20e6 * (1.0 - CALIBRATION_ERROR);
        assert!(time(&snapshot, "inner", "self_ns") >= min_self, "{snapshot}");
    }

    /// One test, as both builds write the same executable.
    #[test]
    fn the_examples_counts_and_savings_agree_with_its_trace() {
        let (snapshot, trace) = record(&build_example("tracy,timings"));
        assert_same_counts(&snapshot, &trace);

        let (empty, trace) = record(&build_example("tracy"));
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

    fn build_example(features: &str) -> PathBuf {
        let target = test_support::tools_dir().join("nested-target");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--package=memo", "--features", features]);
        test_support::run(cargo.env("CARGO_TARGET_DIR", &target)).exits(0);
        target.join("debug/memo")
    }

    /// The snapshot that the program saved, and the report of its trace.
    fn record(program: &Path) -> (Value, Value) {
        let folder = tempfile::tempdir().unwrap();
        let snapshot = folder.path().join("out.json");
        let trace = folder.path().join("out.tracy");
        let mut command = Command::new(program);
        command.arg(&snapshot).env("TRACY_NO_SYS_TRACE", "1");
        assert!(Client::start(&mut command).record(Recorder::Builtin, &trace).success());

        let profile = tracy_report::Profile::read(File::open(trace).unwrap(), &Default::default());
        let mut report = Vec::new();
        profile.unwrap().write_json(&mut report).unwrap();
        let parse = |json: Vec<u8>| serde_json::from_slice(&json).unwrap();
        (parse(fs::read(snapshot).unwrap()), parse(report))
    }
}
