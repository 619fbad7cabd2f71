//! Which programs get which files, and what is left when a recording ends early.

use std::fs;

use super::place::{METHODS, Place, ms};
use crate::support::{Running, program, run, wait_until};

const FILE: &str = "sampled.c";

#[test]
fn each_busy_program_gets_a_trace_and_a_wrapper_gets_none() {
    for method in METHODS {
        let place = Place::new();
        place.shell(
            "cp sampled other && echo './sampled split; env true; exec ./other inlined' >job.sh",
        );
        place.record(method, "sh job.sh").exits(0);
        assert_eq!(place.files(), ["out.2-other.tracy", "out.tracy"]);
        place.report("out.tracy").assert_about(FILE, "sixty", 600.0);
        place.report("out.2-other.tracy").assert_about(FILE, "inlined", 200.0);

        place.record(method, "./sampled children").exits(7);
        place.report("out.tracy").assert_about(FILE, "parent", 150.0);
        place.report("out.2-sampled.tracy").assert_about(FILE, "forked", 300.0);

        let only_one = format!("{method} --port {}", test_support::free_port());
        place
            .record(&only_one, "./sampled children")
            .exits(7)
            .says("with no trace")
            .says("--children");
        assert_eq!(place.files(), ["out.tracy"]);
    }
}

#[test]
fn of_many_programs_the_busiest_are_kept_and_the_rest_counted() {
    let place = Place::new();
    place.shell("echo 'for n in $(seq 22); do ./sampled brief; done; ./sampled inlined' >job.sh");
    place.record("perf --no-summary", "sh job.sh").exits(0).says("3 more programs ran");
    assert_eq!(place.files().len(), 20);
    place.report("out.tracy").assert_about(FILE, "inlined", 200.0);
}

#[test]
fn a_client_keeps_the_named_file_though_a_busier_program_came_first() {
    let place = Place::new();
    fs::write(
        place.path("job.sh"),
        format!("./sampled split; {}", program("phases", "0.15.0", &[])),
    )
    .unwrap();
    place.record("auto", "sh job.sh").exits(0);
    assert_eq!(place.files(), ["out.2-sampled.tracy", "out.tracy"]);
    place.report("out.tracy").assert_about("phases.cpp", "worker", 300.0);
}

#[test]
fn a_program_too_brief_to_sample_succeeds_and_one_that_fails_at_once_replaces_nothing() {
    let place = Place::new();
    place.record("perf --sample-rate 1", "./sampled").exits(0).says("too briefly");
    assert_eq!(place.report("out.tracy").warnings(), ["no-samples"]);
    let before = fs::read(place.path("out.tracy")).unwrap();
    place.record("perf --sample-rate 1", "false").exits(1).says("too soon for samples");
    assert_eq!(fs::read(place.path("out.tracy")).unwrap(), before);
    assert_eq!(place.files(), ["out.tracy"]);
}

#[test]
fn the_trace_has_the_version_of_the_project() {
    let place = Place::new();
    for (requested, written) in
        [("0.13.1", "0.13.1"), ("0.11.1", "0.11.1"), ("0.10.0", "0.10.0"), ("0.9.1", "0.10.0")]
    {
        fs::write(place.path(".tracy-version"), requested).unwrap();
        place.record("auto", "./sampled brief").exits(0);
        assert_eq!(place.contents().version.to_string(), written);
    }
}

#[test]
fn a_limit_saves_the_trace_while_the_program_runs_on() {
    for (method, limit) in
        [("perf", "--duration 700ms"), ("ptrace", "--duration 700ms"), ("perf", "--max-size 30kB")]
    {
        let place = Place::new();
        let line =
            format!("record -o out.tracy --sampler {method} {limit} -- ./sampled until stop");
        let mut recorder = Running::start(&mut place.tools(&line));
        recorder.wait_for_output("Stopped");
        let report = place.report("out.tracy");
        assert!(report.warnings().contains(&"stopped-early"));
        assert!(
            limit.contains("size") || report.0["duration_ns"] == 700_000_000,
            "{}",
            report.0["duration_ns"]
        );
        fs::write(place.path("stop"), "").unwrap();
        assert_eq!(recorder.finish().exits(0).stdout, "ready\ndone\n");
    }
}

#[test]
fn an_interrupt_saves_the_trace_and_then_reaches_the_program() {
    for method in METHODS {
        let place = Place::new();
        let mut recorder = Running::start(
            &mut place
                .tools(&format!("record -o out.tracy --sampler {method} -- ./sampled until never")),
        );
        recorder.wait_for_output("ready");
        recorder.signal("TERM");
        recorder.finish().exits(143).says("on request");
        place.report("out.tracy").assert_about(FILE, "before", 200.0);
        assert_eq!(place.files(), ["out.tracy"]);
    }
}

#[test]
fn recover_keeps_the_samples_of_every_program_though_the_executables_are_gone() {
    for method in METHODS {
        let place = Place::new();
        place.shell(
            "cp sampled other && echo './sampled split; ./other until stop; : >ended' >job.sh",
        );
        let mut recorder = Running::start(
            &mut place.tools(&format!("record -o out.tracy --sampler {method} -- sh job.sh")),
        );
        recorder.wait_for_output("ready");
        wait_until("the samples are in the partial file", || {
            fs::copy(place.path("out.tracy.partial"), place.path("copy")).unwrap();
            run(&mut place.tools("recover copy -o early.tracy")).exits(0);
            place.path("early.2-other.tracy").exists()
                && place.report("early.2-other.tracy").ms(FILE, "until") > 0.0
        });
        recorder.signal("KILL");
        recorder.wait();
        fs::write(place.path("stop"), "").unwrap();
        wait_until("the program has ended", || place.path("ended").exists());
        place.shell("rm sampled other");

        run(&mut place.tools("recover out.tracy.partial -o out.tracy")).exits(0).says("recovered");
        let report = place.report("out.tracy");
        report.assert_about(FILE, "sixty", 600.0);
        assert!(ms(&report.0["duration_ns"]) >= 1000.0);
        place.report("out.2-other.tracy").assert_about(FILE, "before", 200.0);
    }
}

#[test]
fn a_damaged_partial_file_gives_a_trace_or_an_error() {
    let place = Place::new();
    place
        .record(
            "perf --no-summary",
            "sh -c ./sampled${IFS}brief;ln${IFS}out.tracy.partial${IFS}kept",
        )
        .exits(0);
    let whole = fs::read(place.path("kept")).unwrap();
    let mut saved = 0;
    for step in 0..150 {
        let mut bytes = whole.clone();
        let at = 20 + step * 7919 % (whole.len() - 20);
        match step % 3 {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 0xff,
            _ => bytes[at..].iter_mut().take(9).for_each(|byte| *byte = 0xff),
        }
        fs::write(place.path("damaged"), bytes).unwrap();
        let ran = run(&mut place.tools("recover damaged -o out.tracy"));
        if ran.status == Some(0) {
            place.contents();
            saved += 1;
        } else {
            ran.exits(1).says("cannot recover");
        }
    }
    assert!(saved > 100);
}
