//! `record --pid`, and `--connect` to a client on this machine.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::place::{METHODS, Place, ms};
use crate::support::{Running, program, run, wait_until};

#[test]
fn a_running_process_is_sampled_from_now_on_and_left_running() {
    let place = Place::new();
    let mut program = Running::start(&mut place.command("./sampled", &["until", "stop"]));
    program.wait_for_output("ready");
    place.shell("rm sampled");
    for method in METHODS {
        let line = format!("record -o out.tracy --sampler {method} --pid {}", program.id());
        let ran = run(&mut place.tools(&format!("{line} --duration 1s"))).exits(0);
        assert!(ran.stdout.contains("/* until */"), "{ran:?}");
        let report = place.report("out.tracy");
        assert_eq!(report.0["duration_ns"], 1_000_000_000);
        assert!((20.0..1020.0).contains(&report.ms("sampled.c", "until")));
        assert_eq!(report.ms("sampled.c", "before"), 0.0);

        let mut recorder = Running::start(&mut place.tools(&line));
        recorder.wait_for_output("Recording");
        recorder.signal("INT");
        recorder.finish().exits(0).says("Saved out.tracy");
        assert!(!program.has_exited());
    }
    let mut recorder =
        Running::start(&mut place.tools(&format!("record -o out.tracy --pid {}", program.id())));
    recorder.wait_for_output("Recording");
    fs::write(place.path("stop"), "").unwrap();
    recorder.finish().exits(0);
    assert!(!place.report("out.tracy").warnings().contains(&"stopped-early"));
    assert_eq!(program.finish().exits(0).stdout, "ready\ndone\n");
}

#[test]
fn a_process_that_is_not_there_or_not_ours_is_named_as_the_cause() {
    let place = Place::empty();
    run(&mut place.tools("record --pid 4194305")).exits(1).says("there is no process 4194305");
    // It has root's privileges, or is not dumpable since its file cannot be read.
    place.shell("cp /bin/sleep . && chmod 111 sleep");
    let mut other = Running::start(Command::new(place.path("sleep")).arg("60"));
    let line = format!("record --pid {}", other.id());
    run(&mut place.tools(&line)).exits(1).says("run the command as");
    assert!(!other.has_exited());
    assert_eq!(place.files(), [""; 0]);
}

#[test]
fn a_running_client_gives_zones_and_samples_by_its_id_or_its_port() {
    let place = Place::empty();
    for by_id in [true, false] {
        let (mut client, port) =
            Running::start_client(&mut place.command(&program("phases", "0.15.0", &[]), &["3"]));
        client.wait_for_listener();
        let target = if by_id {
            format!("--pid {}", client.id())
        } else {
            format!("--connect 127.0.0.1:{port}")
        };
        run(&mut place.tools(&format!("record -o out.tracy {target}"))).exits(0);
        client.finish().exits(0);
        let report = place.report("out.tracy");
        report.assert_about("phases.cpp", "worker", 300.0);
        assert!(ms(&report.named("zones", "join")["cpu_ns"]) < 20.0);
    }
}

#[test]
fn a_client_that_samples_already_is_left_to_do_so() {
    let place = Place::empty();
    let old = program("phases", "0.12.2", &[]);
    let (mut client, _) = Running::start_client(&mut place.command(&old, &["3"]));
    client.wait_for_listener();
    run(&mut place.tools(&format!("record -o out.tracy --pid {}", client.id()))).exits(0);
    client.finish().exits(0);
    // Only our sampler tells running times here.
    assert!(place.report("out.tracy").named("zones", "work")["cpu_ns"].is_null());
}

#[test]
fn ctrl_z_on_the_recorder_does_not_stop_the_process() {
    let place = Place::new();
    let mut program = Running::start(&mut place.command("./sampled", &["until", "stop"]));
    program.wait_for_output("ready");
    let line =
        format!("record -o out.tracy --sampler ptrace --sample-rate 10000 --pid {}", program.id());
    // The kernel drops the signal in a group that no shell could resume.
    let mut recorder = Running::start(place.tools(&line).process_group(0));
    recorder.wait_for_output("Recording");
    let status = |id: u32| fs::read_to_string(format!("/proc/{id}/status")).unwrap();
    for _ in 0..40 {
        recorder.signal("TSTP");
        wait_until("the recorder has stopped", || status(recorder.id()).contains("State:\tT"));
        assert!(status(program.id()).contains("TracerPid:\t0\n"));
        recorder.signal("CONT");
    }
    fs::write(place.path("stop"), "").unwrap();
    recorder.finish().exits(0);
    program.finish().exits(0);
}
