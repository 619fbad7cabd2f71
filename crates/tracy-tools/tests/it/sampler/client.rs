//! Zones and samples in one trace.

use std::fs;

use tracy_trace::ZoneWalker;

use super::place::{METHODS, Place, ms};
use crate::support::{self, Ran, Running, program, run, wait_until};

const FILE: &str = "phases.cpp";

fn record(place: &Place, method: &str, command: &str) -> Ran {
    place.record(&format!("{method} --port {}", test_support::free_port()), command).exits(0)
}

/// Every sample of `in_first` or `in_second` must lie within a millisecond of a zone of that name.
fn assert_samples_lie_in_their_zones(place: &Place) {
    let trace = place.contents();
    let mut walker = ZoneWalker::default();
    let zones: Vec<_> = trace.records.iter().filter_map(|record| walker.observe(record)).collect();
    for name in ["first", "second"] {
        let own: Vec<_> =
            zones.iter().filter(|zone| trace.names.place(zone.location).name == name).collect();
        let distance = |time: i64| {
            own.iter().map(|zone| (zone.start - time).max(time - zone.end).max(0)).min()
        };
        let stacks = place.stacks().into_iter().filter(|stack| stack.has(&format!("in_{name}")));
        let distances: Vec<_> = stacks.filter_map(|stack| distance(stack.time)).collect();
        let farthest = distances.iter().max().unwrap();
        println!("{} samples of `{name}`, at most {farthest} ns outside", distances.len());
        assert!(distances.len() > 40 && *farthest < 1_000_000);
    }
}

#[test]
fn each_sample_lies_in_its_zone_on_either_clock_and_running_is_told_from_waiting() {
    let place = Place::empty();
    let timers = [&[][..], &["TRACY_TIMER_FALLBACK", "TRACY_DISALLOW_HW_TIMER"]];
    for (method, version, defines) in [
        ("perf", "0.15.0", timers[0]),
        ("ptrace", "0.15.0", timers[0]),
        ("perf", "0.15.0", timers[1]),
        ("perf", "0.12.2", timers[0]),
    ] {
        let ran = record(&place, method, &program("phases", version, defines));
        assert!(!ran.stderr.contains("warning"), "{ran:?}");
        assert_samples_lie_in_their_zones(&place);
        // Tracy 0.12.2 would sample here too.
        let report = place.report("out.tracy");
        report.assert_about(FILE, "first", 200.0);
        assert_eq!(report.line(FILE, "second").unwrap()["zones"][0]["name"], "second");
        assert!(place.stacks().iter().all(|stack| !stack.thread.starts_with("Tracy")
            && stack.time >= report.0["origin_ns"].as_i64().unwrap()));

        let zone = |name, field| ms(&report.named("zones", name)[field]);
        assert!(
            (240.0..380.0).contains(&zone("work", "cpu_ns")),
            "{method}: {:#}",
            report.0["zones"]
        );
        for waiting in ["join", "sleep"] {
            assert!(
                zone(waiting, "self_ns") >= 100.0 && zone(waiting, "cpu_ns") < 25.0,
                "{method}: {:#}",
                report.0["zones"]
            );
        }
        let worker = place.report("out.tracy --thread long");
        worker.assert_about(FILE, "worker", 300.0);
        assert_eq!(
            worker.ms(FILE, "first") + place.report("out.tracy --to 390ms").ms(FILE, "worker"),
            0.0
        );
    }
}

#[test]
#[ignore = "takes two minutes"]
fn the_clocks_still_agree_after_a_minute() {
    let place = Place::empty();
    for method in METHODS {
        record(&place, method, &format!("{} 60", program("phases", "0.15.0", &[])));
        assert_samples_lie_in_their_zones(&place);
    }
}

#[test]
fn the_sampling_can_be_left_to_the_client_or_turned_off() {
    let place = Place::empty();
    let old_client = program("phases", "0.12.2", &[]);
    record(&place, "none", &old_client).says("`--sampler none`");
    assert_eq!(place.report("out.tracy").0["sample_count"], 0);

    run(&mut support::record(
        &place.path(""),
        &["-o", "out.tracy", "--sampler", "client", &old_client],
    ))
    .exits(0);
    let report = place.report("out.tracy");
    let can_sample = test_support::Sampling::probe(74) == test_support::Sampling::Works;
    assert_eq!(report.0["sample_count"] != 0, can_sample);
    assert!(report.named("zones", "work")["cpu_ns"].is_null());
}

#[test]
fn recover_keeps_the_samples_on_the_client_s_clock() {
    let place = Place::empty();
    let script = format!("echo $$ >pid; exec {} 0 600", program("phases", "0.15.0", &[]));
    fs::write(place.path("job.sh"), script).unwrap();
    let line = format!("record -o out.tracy --port {} -- sh job.sh", test_support::free_port());
    let mut recorder = Running::start(&mut place.tools(&line));
    recorder.wait_for_output("ready");
    wait_until("all is in the partial file", || {
        fs::copy(place.path("out.tracy.partial"), place.path("copy")).unwrap();
        run(&mut place.tools("recover copy -o early.tracy")).exits(0);
        let report = place.report("early.tracy");
        report.ms(FILE, "worker") > 200.0
            && report.rows("zones").any(|zone| zone["name"] == "sleep")
    });
    recorder.signal("KILL");
    recorder.wait();
    place.shell("kill -KILL $(cat pid)");
    run(&mut place.tools("recover out.tracy.partial -o out.tracy")).exits(0);
    assert_samples_lie_in_their_zones(&place);
}
