//! Sampling through `ptrace` does not change what a program does.

use std::fs;

use super::place::Place;
use crate::support::{Running, run};

/// Twelve times the usual rate, so that a stop often meets each moment that could go wrong.
const OFTEN: &str = "ptrace --sample-rate 5000 --no-summary";

fn place() -> Place {
    let place = Place::empty();
    place.compile("undisturbed.c", "-g -o undisturbed");
    place
}

fn assert_undisturbed(modes: &[&str]) {
    let place = place();
    for mode in modes {
        let ran = place.record(OFTEN, &format!("./undisturbed {mode} 2")).exits(42);
        assert_eq!(ran.stdout, "undisturbed\n");
        assert!(place.report("out.tracy").0["sample_count"].as_u64() > Some(20), "{mode}");
    }
}

#[test]
fn waits_signals_job_control_exec_and_the_status_are_as_without_us() {
    assert_undisturbed(&["waits", "signals", "job-control", "exec"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn long_transfers_and_waits_for_a_ring_are_not_cut_short() {
    assert_undisturbed(&["pipe", "socket", "ring"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_program_runs_on_unharmed_if_we_are_killed() {
    let place = place();
    for round in 0..8 {
        // If we die between a stop and its repair, that one call stays short. Its count must still be true.
        let mode = ["pipe-short-once", "signals"][round % 2];
        fs::write(
            place.path("job.sh"),
            format!("echo started; ./undisturbed {mode} 0.7; echo $? >status-{round}"),
        )
        .unwrap();
        let mut recorder = Running::start(
            &mut place.tools(&format!("record -o {round}.tracy --sampler {OFTEN} -- sh job.sh")),
        );
        recorder.wait_for_output("started");
        std::thread::sleep(std::time::Duration::from_millis(200));
        recorder.signal("KILL");
        let status =
            || fs::read_to_string(place.path(&format!("status-{round}"))).unwrap_or_default();
        crate::support::wait_until("the program has ended", || status().ends_with('\n'));
        assert_eq!(status(), "42\n", "{}", recorder.stdout());
    }
}

#[test]
fn a_debugger_keeps_its_program_and_a_warning_says_why_that_has_no_samples() {
    let place = Place::new();
    place.compile("debugger.c", "-o debugger");
    let ran = place
        .record("ptrace", "./debugger ./sampled inlined")
        .exits(0)
        .says("A debugger is attached");
    assert_eq!(ran.stdout, "its child exited with 0\n");
    place.record("perf", "./debugger ./sampled inlined").exits(0);
    place.report("out.tracy").assert_about("sampled.c", "inlined", 200.0);

    let mut debugger =
        Running::start(&mut place.command("./debugger", &["./sampled", "until", "stop"]));
    debugger.wait_for_output("ready");
    let child = fs::read_to_string(format!("/proc/{0}/task/{0}/children", debugger.id())).unwrap();
    let attach = format!("record -o new.tracy --sampler ptrace --pid {}", child.trim());
    run(&mut place.tools(&attach)).exits(1).says("a debugger is attached");
    fs::write(place.path("stop"), "").unwrap();
    assert!(debugger.finish().exits(0).stdout.ends_with("its child exited with 0\n"));
}
