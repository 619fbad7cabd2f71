//! `crop`.

use std::path::Path;

use serde_json::Value;
use test_support::{Contents, builder_with_every_event};
use tracy_builder::Coverage;
use tracy_trace::{FileVersion, Warning};

use super::{assert_has_what_lasts, report, requests, service, write_every_event};
use crate::support::{program, record, run, tools};

/// Where two values differ, with both.
fn differences(path: String, left: &Value, right: &Value, found: &mut Vec<String>) {
    match (left, right) {
        (Value::Object(left), Value::Object(right)) if left.keys().eq(right.keys()) => {
            left.iter().for_each(|(key, value)| {
                differences(format!("{path}.{key}"), value, &right[key], found)
            });
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            (0..left.len())
                .for_each(|at| differences(format!("{path}[{at}]"), &left[at], &right[at], found));
        }
        _ if left != right => found.push(format!(
            "{path}: {:.300} against {:.300}",
            left.to_string(),
            right.to_string()
        )),
        _ => {}
    }
}

#[track_caller]
fn assert_reports_agree(folder: &Path, trace: &str, range: &[&str]) -> Contents {
    run(tools(folder, &["crop", trace, "-o=part.tracy"]).args(range)).exits(0);
    let mut found = Vec::new();
    differences(
        String::new(),
        &report(folder, &["part.tracy"]),
        &report(folder, &[&[trace], range].concat()),
        &mut found,
    );
    // A block without a call stack goes by its zone, which is gone if it ended before the range.
    found.retain(|one| !(one.contains(".live_at_peak[") && one.contains(": null against")));
    let part = Contents::read(folder.join("part.tracy"));
    // A frame's thread is told by the nearest zones.
    if !part.lines.keys().any(|line| line.starts_with("zone ")) {
        found.retain(|one| !(one.starts_with(".frames[") && one.contains(".slowest[")));
    }
    assert!(found.is_empty(), "{trace} {range:?}: {found:#?}");
    part
}

#[test]
fn the_report_of_a_crop_is_that_of_its_range() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let variety = program("variety", "0.15.0", &["TRACY_FIBERS"]);
    run(&mut record(folder, &["--no-summary", "-o=variety.tracy", &variety])).exits(0);
    run(&mut record(folder, &["--no-summary", "-o=service.tracy", &service(), "200", "100"]))
        .exits(0);
    write_every_event(&folder.join("every.tracy"), FileVersion::NEWEST);

    let part = assert_reports_agree(folder, "service.tracy", &["--from=150ms", "--to=250ms"]);
    assert_has_what_lasts(&part);

    // Beside a whole trace, the blocks from before the range are still not counted as its own.
    let allocations = |traces: &[&str]| -> u64 {
        let pools = report(folder, traces)["pools"].take();
        pools
            .as_array()
            .unwrap()
            .iter()
            .map(|pool| pool["allocation_count"].as_u64().unwrap())
            .sum()
    };
    assert_eq!(
        allocations(&["part.tracy", "variety.tracy"]),
        allocations(&["part.tracy"]) + allocations(&["variety.tracy"])
    );
    std::fs::rename(folder.join("part.tracy"), folder.join("first.tracy")).unwrap();
    assert_reports_agree(folder, "first.tracy", &["--from=200ms"]);
    run(&mut tools(folder, &["report", "first.tracy", "--to=50ms"]))
        .says("which runs from 150 ms to 250 ms");
    run(&mut tools(folder, &["report", "first.tracy", "service.tracy"]))
        .says("its events there count twice");
    run(&mut tools(folder, &["merge", "variety.tracy", "service.tracy", "-o=both.tracy"])).exits(0);
    run(&mut tools(folder, &["report", "both.tracy", "service.tracy"])).says("may count twice");
    assert_reports_agree(folder, "service.tracy", &["--to=20ms"]);
    // The slow request sleeps for 80 ms inside `job 100`, and the crop has only the last 20 of them.
    let slow = report(folder, &["service.tracy", "--group-by=id"])["groups"][0].take();
    let end_ns = slow["start_ns"].as_u64().unwrap() + slow["latency_ns"].as_u64().unwrap();
    let from = format!("--from={}ns", end_ns - 20_000_000);
    run(&mut tools(folder, &["crop", "service.tracy", "-o=late.tracy", &from])).exits(0);
    let cut = report(folder, &["late.tracy", "--group-by=id"])["groups"][0].to_string();
    assert!(cut.contains("(before the range)") && !cut.contains("(no zone)"), "{cut}");
    let id = slow["value"].as_str().unwrap().parse().unwrap();
    assert_eq!(requests(&Contents::read(folder.join("late.tracy"))), id..=199);

    for (trace, most_ns) in
        [("every.tracy", 800u64), ("variety.tracy", 5_000_000), ("service.tracy", 250_000_000)]
    {
        for (from, to) in
            [(1, 14), (2, 3), (12, 17), (14, 27), (26, 90), (40, 67), (63, 89), (88, 200)]
        {
            let range = [("from", from), ("to", to)]
                .map(|(flag, percent)| format!("--{flag}={}ns", most_ns * percent / 100));
            assert_reports_agree(folder, trace, &[&range[0], &range[1]]);
        }
    }

    for (arguments, status, cause) in [
        (&["-o=none.tracy"][..], 2, "no time range"),
        (&["-o=none.tracy", "--from=2s", "--to=1s"], 2, "range is empty"),
        (&["-o=none.tracy", "--from=1h"], 1, "that range holds nothing"),
        (&["-o=service.tracy", "--from=1ms"], 2, "the trace itself"),
        (&["-o=service.html", "--from=1ms"], 2, "named like a report"),
        (&["-o=service.HTM", "--from=1ms"], 2, "named like a report"),
    ] {
        run(tools(folder, &["crop", "service.tracy"]).args(arguments)).exits(status).says(cause);
    }
    assert!(!folder.join("none.tracy").exists());
}

#[test]
fn a_share_of_the_whole_recordings_samples_is_called_so_in_a_range() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut trace = builder_with_every_event(FileVersion::NEWEST).finish(Coverage::ToProgramEnd);
    trace.warnings.push(Warning::new("unsampled-time", "73% has no samples."));
    trace.save(&mut std::fs::File::create(folder.join("whole.tracy")).unwrap()).unwrap();
    assert_reports_agree(folder, "whole.tracy", &["--from=100ns"]);
    for (arguments, count) in
        [(&["whole.tracy"][..], 0), (&["part.tracy"], 1), (&["part.tracy", "--from=200ns"], 1)]
    {
        let warnings = report(folder, arguments)["warnings"].to_string();
        assert_eq!(warnings.matches("for the whole recording").count(), count, "{warnings}");
    }
}
