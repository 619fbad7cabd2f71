//! Which method is taken, what is said about it, and what is lost.

use std::fs;

use super::place::{METHODS, Place, restricted};
use crate::support::{Running, program, run, wait_until};

#[test]
fn where_perf_events_are_refused_one_line_says_so_and_ptrace_samples() {
    let place = Place::new();
    for refused in ["perf", "perf,kill"] {
        let ran =
            run(&mut restricted(refused, &place.tools("record -o out.tracy -- ./sampled inlined")))
                .exits(0);
        let remarks: Vec<_> = ran
            .stderr
            .lines()
            .filter(|line| line.starts_with("note") || line.starts_with("warning"))
            .collect();
        assert_eq!(remarks.len(), 1, "{ran:?}");
        assert!(
            remarks[0].contains("`ptrace` at 400 Hz") && remarks[0].contains("seccomp"),
            "{ran:?}"
        );
        place.report("out.tracy").assert_about("sampled.c", "inlined", 200.0);
    }
    let named = place.tools("record -o new.tracy --sampler perf -- ./sampled until .");
    assert_eq!(run(&mut restricted("perf", &named)).exits(1).says("seccomp").stdout, "");
    assert_eq!(place.files(), ["out.tracy"]);
}

#[test]
fn where_neither_works_the_zones_are_recorded_with_both_causes() {
    let place = Place::new();
    let zones = format!(
        "record -o out.tracy --port {} -- {}",
        test_support::free_port(),
        program("phases", "0.15.0", &[])
    );
    run(&mut restricted("perf,ptrace", &place.tools(&zones)))
        .exits(0)
        .says("refuses `perf_event_open`")
        .says("SYS_PTRACE");
    let report = place.report("out.tracy");
    assert_eq!(report.named("zones", "first")["count"], 20);
    assert!(report.named("zones", "first")["cpu_ns"].is_null());
    assert_eq!(report.warnings(), ["no-samples"]);

    let plain = place.tools("record -o new.tracy -- ./sampled");
    run(&mut restricted("perf,ptrace", &plain)).exits(1).says("no trace").says("refuses `ptrace`");
}

#[test]
fn a_program_that_takes_long_to_exit_has_not_refused_ptrace() {
    let place = Place::new();
    let ran = place.record("ptrace --sample-rate 2000", "./sampled slow-exit").exits(0);
    assert!(!ran.stderr.contains("refused"), "{ran:?}");
    assert_eq!(place.files(), ["out.tracy"]);
}

#[test]
fn doctor_tries_both() {
    let place = Place::empty();
    for (refused, is_ok, text) in [
        ("", true, "and so does `ptrace`"),
        ("perf", true, "`ptrace` works, at a lower rate"),
        ("ptrace", true, "refuses `ptrace`"),
        ("perf,ptrace", false, "Only zones"),
    ] {
        let document = run(&mut restricted(refused, &place.tools("doctor --format json"))).json();
        let check = document["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["code"] == "sample")
            .unwrap();
        assert!(
            check["ok"] == is_ok && check["message"].as_str().unwrap().contains(text),
            "{check}"
        );
    }
}

#[test]
fn the_rate_changes_the_count_and_not_the_time() {
    let place = Place::new();
    for (method, rate, counts) in [("perf", 4000, 500..1100), ("ptrace", 100, 15..30)] {
        place.record(&format!("{method} --sample-rate {rate}"), "./sampled inlined").exits(0);
        let report = place.report("out.tracy");
        report.assert_about("sampled.c", "inlined", 200.0);
        assert!(
            counts.contains(&report.0["sample_count"].as_u64().unwrap()),
            "{}",
            report.0["sample_count"]
        );
    }
    for wrong in ["0", "10001", "fast"] {
        place
            .record(&format!("auto --sample-rate {wrong}"), "./sampled")
            .exits(2)
            .says("--sample-rate");
    }
    place.record("perf --engine upstream", "./sampled").exits(2).says("leave out `--sampler`");
}

#[test]
fn what_the_kernel_drops_while_we_are_stopped_is_counted() {
    let place = Place::new();
    let script = "echo waiting; until [ -e go ]; do sleep 0.01; done; ./sampled overflow; : >ended";
    fs::write(place.path("late.sh"), script).unwrap();
    let mut recorder =
        Running::start(&mut place.tools("record -o out.tracy --sampler perf -- sh late.sh"));
    recorder.wait_for_output("waiting");
    recorder.signal("STOP");
    fs::write(place.path("go"), "").unwrap();
    wait_until("the program has ended", || place.path("ended").exists());
    recorder.signal("CONT");
    recorder.finish().exits(0).says("The kernel dropped");
    let report = place.report("out.tracy");
    let message =
        report.rows("warnings").find(|one| one["code"] == "lost-samples").unwrap()["message"]
            .as_str()
            .unwrap();
    let dropped: u64 = message.split(' ').nth(3).unwrap().parse().unwrap();
    // It runs for a second, and no ring holds more than 128 samples.
    assert!(dropped >= 800, "{message}");
}

#[test]
fn the_time_of_threads_too_brief_for_a_sample_is_reported() {
    let place = Place::new();
    for method in METHODS {
        let ran = place.record(method, "./sampled brief-threads").exits(0).says("ran too briefly");
        let missing = ran.stderr.split_once("running time (").unwrap().1.split_once(' ').unwrap().0;
        // The threads plant 500 ms, and starting them takes more.
        assert!((350..1200).contains(&missing.parse::<u32>().unwrap()), "{ran:?}");
        assert_eq!(place.report("out.tracy").warnings(), ["unsampled-time"]);
    }
    let diff = run(&mut place.tools("diff out.tracy out.tracy"));
    assert!(diff.stderr.contains("too briefly"), "{diff:?}");
}

#[test]
fn a_command_that_ends_before_the_first_look_still_succeeds() {
    let place = Place::empty();
    for _ in 0..5 {
        place.record("ptrace", "true").exits(0).says("Saved out.tracy");
    }
}
