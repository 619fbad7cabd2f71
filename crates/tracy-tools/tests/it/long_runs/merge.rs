//! `merge`, and the report of several processes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use test_support::Contents;
use tracy_trace::FileVersion;

use super::{report, service, service_of, write_every_event};
use crate::support::{Running, record, run, tools};

const CALLS: usize = 500;

fn make_pipes(folder: &Path) {
    run(Command::new("mkfifo").args(["there", "back"]).current_dir(folder)).exits(0);
}

/// The process, the start and the end in microseconds of each zone of that name.
fn zones(folder: &Path, traces: &[&str], name: &str) -> Vec<(u64, f64, f64)> {
    let export = run(tools(folder, &["report", "--format=chrome"]).args(traces)).exits(0).json();
    let describe = |event: &Value| {
        let start = event["ts"].as_f64().unwrap();
        (event["pid"].as_u64().unwrap(), start, start + event["dur"].as_f64().unwrap())
    };
    let events = export["traceEvents"].as_array().unwrap();
    events.iter().filter(|event| event["name"] == name).map(describe).collect()
}

/// How many calls have their server's zone inside.
fn enclosed(folder: &Path, traces: &[&str]) -> usize {
    let [calls, serves] = ["call", "serve"].map(|name| zones(folder, traces, name));
    assert_eq!([calls.len(), serves.len()], [CALLS; 2]);
    assert_ne!(calls[0].0, serves[0].0);
    // Clients of two versions can differ in their clocks' rates.
    let is_inside = |(call, serve): &(&(u64, f64, f64), &(u64, f64, f64))| {
        call.1 - 25.0 <= serve.1 && serve.2 <= call.2 + 25.0
    };
    calls.iter().zip(&serves).filter(is_inside).count()
}

#[test]
#[cfg_attr(windows, ignore = "uses named pipes of Unix")]
fn two_recordings_of_two_versions_line_up_and_keep_their_own_memory() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    make_pipes(folder);
    let count = CALLS.to_string();
    let server = Running::start(&mut record(
        folder,
        &["--no-summary", "-o=server.tracy", &service_of("0.11.1"), "serve", &count],
    ));
    std::thread::sleep(std::time::Duration::from_millis(300));
    run(&mut record(folder, &["--no-summary", "-o=client.tracy", &service(), "call", &count]))
        .exits(0);
    server.finish().exits(0);

    let merge = |more: &[&str]| {
        run(tools(folder, &["merge", "client.tracy", "server.tracy", "-o=both.tracy"]).args(more))
    };
    merge(&[]).exits(0).says("by the clock of the machine");
    assert_eq!(enclosed(folder, &["both.tracy"]), CALLS);
    assert_eq!(enclosed(folder, &["server.tracy", "client.tracy"]), CALLS);
    let both = Contents::read(folder.join("both.tracy"));
    assert_eq!(both.version, FileVersion::NEWEST);
    assert_eq!(both.count(&["zone \"service ", "Main thread\" call"]), CALLS as u64);
    assert_eq!(both.count(&["allocation", "live=true"]), 2);
    assert_eq!(
        report(folder, &["both.tracy", "--thread=Main thread"])["threads"]
            .as_array()
            .unwrap()
            .len(),
        2
    );

    let lead = || {
        zones(folder, &["both.tracy"], "serve")[0].1 - zones(folder, &["both.tracy"], "call")[0].1
    };
    let aligned = lead();
    for (offset, us) in [("-3ms", -3e3), ("server.tracy=+2s", 2e6), ("1=5ms", -5e3)] {
        merge(&["--offset", offset]).exits(0).says("and `--offset`");
        assert!((lead() - aligned - us).abs() < 0.01, "{offset}");
    }
    merge(&["--offset=other.tracy=1s"]).exits(2).says("not among the traces");
    merge(&["--offset=40h"]).exits(1).says("a trace holds 39");
    run(&mut tools(folder, &["merge", "client.tracy", "gone.tracy", "-o=both.tracy"]))
        .exits(1)
        .says("cannot read `gone.tracy`");
}

#[test]
fn every_kind_of_event_of_every_version_is_kept_and_a_rough_alignment_is_said() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let kinds = |names: &[&str]| {
        let mut counts = BTreeMap::new();
        for (line, count) in names.iter().flat_map(|name| Contents::read(folder.join(name)).lines) {
            *counts.entry(line.split(' ').next().unwrap().to_owned()).or_insert(0) += count;
        }
        counts.retain(|kind, _| {
            !["program", "app-info", "location-colors", "source", "frame", "image", "crash"]
                .contains(&&**kind)
        });
        counts
    };
    for version in [FileVersion::OLDEST, FileVersion(0, 12, 0), FileVersion::NEWEST] {
        for (name, version) in [("a.tracy", version), ("b.tracy", FileVersion::NEWEST)] {
            write_every_event(&folder.join(name), version);
        }
        run(&mut tools(folder, &["merge", "a.tracy", "b.tracy", "-o=both.tracy"]))
            .exits(0)
            .says("has no clock anchor");
        let mut expected = kinds(&["a.tracy", "b.tracy"]);
        // The second crash.
        *expected.get_mut("message").unwrap() += 1;
        assert_eq!(kinds(&["both.tracy"]), expected, "{version}");
        assert_eq!(Contents::read(folder.join("both.tracy")).count(&["crash"]), 1);
    }
    run(&mut tools(folder, &["merge", "both.tracy", "a.tracy", "-o=three.tracy"])).exits(0);
    let processes = BTreeSet::from_iter(
        zones(folder, &["three.tracy"], "read")
            .iter()
            .chain(&zones(folder, &["three.tracy"], "load"))
            .map(|zone| zone.0),
    );
    assert_eq!(processes.len(), 3);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn a_recording_of_two_processes_gets_one_summary_and_one_heatmap_of_both() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    make_pipes(folder);
    let script = format!("\"$0\" serve {CALLS} & \"$0\" call {CALLS}; wait");
    let ran = run(&mut tools(folder, &["record", "-o=out.tracy", "sh", "-c", &script, &service()]))
        .exits(0);
    for part in ["Zones by ", " 1,000 zones"] {
        assert_eq!(ran.stderr.matches(part).count(), 1, "{}", ran.stderr);
    }
    let page = fs::read_to_string(folder.join("out.html")).unwrap();
    for zone in ["call", "serve"] {
        assert!(
            ran.stderr.lines().any(|line| line.contains(zone) && line.contains(" 500 ")),
            "{}",
            ran.stderr
        );
        assert!(page.contains(&format!(">{zone}<")));
    }
    assert_eq!(enclosed(folder, &["out.tracy", "out.2-service.tracy"]), CALLS);
}
