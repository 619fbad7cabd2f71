//! `--keep-last`, `--save-when` and `--delay`.

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::{Contents, wait_for};

use super::{assert_has_what_lasts, report, requests, service, service_of};
use crate::support::{self, Running, run, tools};

pub fn record(folder: &Path, arguments: &[&str]) -> Command {
    support::record(folder, &[&["--no-summary", "-o", "out.tracy"], arguments].concat())
}

fn files(folder: &Path) -> Vec<String> {
    let mut names = Vec::from_iter(
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
    );
    names.sort();
    names
}

/// Time that the host takes from a virtual machine counts as running, and has no samples.
fn warnings_but_for_stalls(trace: &Contents) -> Vec<&str> {
    trace.warning_codes().into_iter().filter(|&code| code != "unsampled-time").collect()
}

pub fn duration_ms(folder: &Path, trace: &str) -> u64 {
    report(folder, &[trace])["duration_ns"].as_u64().unwrap().div_ceil(100_000) / 10
}

#[test]
fn the_last_window_is_a_whole_trace_with_every_client() {
    let mut has_one_without_warning = false;
    for version in ["0.10.0", "0.11.1", "0.13.1", "0.15.0"] {
        let folder = tempfile::tempdir().unwrap();
        run(&mut record(folder.path(), &["--keep-last", "200ms", &service_of(version), "1000"]))
            .exits(0);
        assert_eq!(files(folder.path()), ["out.tracy"]);
        let trace = Contents::read(folder.path().join("out.tracy"));
        assert_has_what_lasts(&trace);
        let ids = requests(&trace);
        assert!(*ids.start() >= 799 && *ids.end() == 999, "{version}: {ids:?}");
        assert_eq!(warnings_but_for_stalls(&trace), [""; 0], "{version}");
        has_one_without_warning |= trace.warning_codes().is_empty();
        let duration_ms = duration_ms(folder.path(), "out.tracy");
        assert!(duration_ms >= 200, "{version}: {duration_ms}");
        // Samples of the exit can make the trace longer, but not this zone, which is cut at the window's start.
        let zones = report(folder.path(), &["out.tracy"])["zones"].take();
        let whole = zones.as_array().unwrap().iter().find(|zone| zone["name"] == "whole run");
        assert!(whole.unwrap()["total_ns"].as_u64().unwrap() <= 200_000_000, "{version}");
        assert_eq!(trace.count(&["zone", "> job 999 |"]), 1);
        assert!(trace.count(&["sample", "spin"]) > 0 || !cfg!(target_os = "linux"), "{version}");
        assert!(trace.count(&["sample \"Main thread\""]) <= duration_ms + 10);
    }
    assert!(has_one_without_warning);
}

// Process groups, and a client that is stalled through `/proc`.
#[cfg(target_os = "linux")]
#[test]
fn the_window_stays_at_the_programs_end_though_its_client_is_long_silent_then() {
    use std::os::unix::process::CommandExt;

    // Ctrl-C reaches the whole group, and so kills the program too.
    for kill in ["", "-TERM ", "-TERM -", "-KILL -"] {
        let folder = tempfile::tempdir().unwrap();
        let arguments = ["--keep-last=200ms", &service(), "400", "stall"];
        let mut recorder = Running::start(record(folder.path(), &arguments).process_group(0));
        recorder.wait_for_output("stalled");
        if !kill.is_empty() {
            std::thread::sleep(std::time::Duration::from_millis(800));
            // On a busy machine, all may be over by now.
            run(Command::new("sh").args(["-c", &format!("kill {kill}{}", recorder.id())]));
        }
        recorder.wait();
        if !folder.path().join("out.tracy").exists() && kill == "-KILL -" {
            run(&mut tools(folder.path(), &["recover", "out.tracy.partial", "-o=out.tracy"]))
                .exits(0);
        }
        let last = *requests(&Contents::read(folder.path().join("out.tracy"))).end();
        // Only a client that ends by itself sends all.
        assert!(last == 399 || !kill.is_empty(), "{last}");
        assert!(duration_ms(folder.path(), "out.tracy") >= 200, "{kill}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "stalls the client through /proc")]
fn the_window_outlasts_the_silence_of_a_client_whose_exit_is_not_seen() {
    let folder = tempfile::tempdir().unwrap();
    let (_client, port) = Running::client(&service(), &["400", "stall"]);
    let arguments =
        ["record", "--connect", &format!(":{port}"), "--keep-last=200ms", "-o=out.tracy"];
    run(&mut tools(folder.path(), &arguments)).exits(0);
    assert_eq!(*requests(&Contents::read(folder.path().join("out.tracy"))).end(), 399);
    assert!(duration_ms(folder.path(), "out.tracy") >= 200);
}

#[test]
fn a_slow_zone_is_saved_with_its_cause_within_the_limits() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.save-1.tracy"), "of an earlier run").unwrap();
    // By their names, so that no other request can meet them on a busy machine.
    let triggers = [
        "--save-when=job 400>70ms",
        "--save-when=job 400>75ms",
        "--save-when=job 900>70ms",
        "--save-when=job 1400>70ms",
        "--save-when=jab>1ms",
    ];
    let limits = ["--keep-last=200ms", "--max-saves=2"];
    let ran = run(record(folder.path(), &[&triggers[..], &limits].concat()).args([
        &service(),
        "1500",
        "400",
        "900",
        "1400",
    ]))
    .exits(0)
    .says("out.save-2.tracy, as `job 400` took")
    .says("met 1 more time with no trace")
    .says("nothing met `--save-when 'jab>1ms'`");
    assert!(!ran.stderr.contains("'job 400>75ms'"), "{}", ran.stderr);
    assert_eq!(
        files(folder.path()),
        ["out.save-1.tracy", "out.save-2.tracy", "out.save-3.tracy", "out.tracy"]
    );
    assert_eq!(fs::read(folder.path().join("out.save-1.tracy")).unwrap(), b"of an earlier run");
    for (name, slow) in [("out.save-2.tracy", 400), ("out.save-3.tracy", 900)] {
        let trace = Contents::read(folder.path().join(name));
        assert_has_what_lasts(&trace);
        let ids = requests(&trace);
        assert!(
            ids.contains(&slow) && *ids.start() > slow - 200 && *ids.end() <= slow + 101,
            "{ids:?}"
        );
        assert_eq!(warnings_but_for_stalls(&trace), ["saved-because"]);
        let cause = format!("met `job {slow}>70ms`");
        assert!(trace.warnings.iter().any(|warning| warning.message.contains(&cause)));
        assert!(duration_ms(folder.path(), name) >= 300);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "relies on the client's crash handler for Linux")]
fn a_slow_frame_just_before_a_crash_is_saved_and_so_is_the_crash() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = [
        "--save-when=frame>70ms",
        "--save-gap=0",
        "--max-saves=700",
        "--keep-last=300ms",
        &service(),
        "700",
        "699",
        "crash",
    ];
    run(&mut record(folder.path(), &arguments)).says("as `frame` took");
    // A busy machine has other slow frames.
    let save_count = files(folder.path()).iter().filter(|name| name.contains("save")).count();
    let last_save = format!("out.save-{save_count}.tracy");
    assert!(requests(&Contents::read(folder.path().join(last_save))).contains(&699));
    let trace = Contents::read(folder.path().join("out.tracy"));
    assert_has_what_lasts(&trace);
    assert_eq!(*requests(&trace).end(), 699);
    assert_eq!(trace.count(&["crash"]), 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_program_without_a_client_keeps_its_last_samples() {
    let folder = tempfile::tempdir().unwrap();
    let script = "while :; do :; done";
    let mut recorder =
        Running::start(&mut record(folder.path(), &["--keep-last=300ms", "sh", "-c", script]));
    let start_ns = |trace| report(folder.path(), &[trace])["origin_ns"].as_u64().unwrap();
    recorder.wait_for_output("Keeping");
    std::thread::sleep(std::time::Duration::from_millis(2500));
    recorder.signal("USR1");
    recorder.wait_for_output("as SIGUSR1");
    wait_for("the partial file is past the save", || {
        (start_ns("out.tracy.partial") > start_ns("out.save-1.tracy")).then_some(())
    });
    recorder.signal("TERM");
    recorder.wait();
    for (name, ms) in [("out.save-1.tracy", 400), ("out.tracy", 300)] {
        let samples = Contents::read(folder.path().join(name)).count(&["sample"]);
        assert!((1..=ms + 100).contains(&samples), "{name}: {samples}");
        let duration_ms = duration_ms(folder.path(), name);
        assert!((ms - 50..ms + 100).contains(&duration_ms), "{name}: {duration_ms}");
        assert!(start_ns(name) > 1_500_000_000);
        let text =
            run(&mut tools(folder.path(), &["report", name, "--from=100ms"])).exits(0).stdout;
        assert!(text.contains("Only from 100 ms to the end\n"), "{text}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_condition_says_early_that_there_is_no_client() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder =
        Running::start(&mut record(folder.path(), &["--save-when=request>1s", "sleep", "600"]));
    recorder.wait_for_output("no Tracy client has started so far");
    recorder.signal("TERM");
    recorder.wait();
}

#[test]
fn a_stop_before_the_window_is_full_is_not_told_to_let_the_program_end() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder =
        Running::start(&mut record(folder.path(), &["--keep-last=1h", &service(), "0"]));
    recorder.wait_for_output("done 500");
    recorder.interrupt();
    recorder.finish().says("The trace holds the time just before");
}

#[test]
fn a_partial_file_that_has_replaced_another_is_still_its_recorders_alone() {
    let folder = tempfile::tempdir().unwrap();
    let tools = |arguments: &[&str]| run(&mut tools(folder.path(), arguments));
    let mut recorder =
        Running::start(&mut record(folder.path(), &["--keep-last=200ms", &service(), "0"]));
    // A file only grows.
    wait_for("the first file is replaced", || {
        assert!(!recorder.has_exited(), "{}", recorder.stderr());
        let size = |name| fs::metadata(folder.path().join(name)).map_or(0, |file| file.len());
        let before = size("out.tracy.partial");
        std::thread::sleep(std::time::Duration::from_millis(20));
        (1..before).contains(&size("out.tracy.partial")).then_some(())
    });
    tools(&["record", "-o", "out.tracy", "absent"]).exits(1).says("another recorder");
    recorder.interrupt();
    recorder.finish().says("Saved out.tracy");
    assert_eq!(files(folder.path()), ["out.tracy"]);
}

#[test]
fn a_delay_leaves_out_the_start_but_not_what_it_left() {
    let folder = tempfile::tempdir().unwrap();
    run(&mut record(folder.path(), &["--delay=500ms", &service(), "1000"])).exits(0);
    let trace = Contents::read(folder.path().join("out.tracy"));
    assert_has_what_lasts(&trace);
    let ids = requests(&trace);
    assert!((1..=500).contains(ids.start()) && *ids.end() == 999, "{ids:?}");
    run(&mut record(folder.path(), &["--delay=1h", &service(), "1"]))
        .says("ended before `--delay` did");
}

#[test]
fn flags_that_do_not_fit_are_refused_before_the_program_starts() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, cause) in [
        (&["--save-when=request"][..], "in quotes for the shell"),
        (&["--keep-last=0"], "from `1ms` to `24h`"),
        (&["--keep-last=25h"], "from `1ms` to `24h`"),
        (&["--keep-last=1s", "--max-size=1MB"], "cannot be used with"),
        (&["--keep-last=1s", "--repeat=2"], "cannot be used with"),
        (&["--max-saves=3"], "--keep-last"),
        (&["--live", "--engine=upstream"], "need the built-in recorder"),
    ] {
        run(record(folder.path(), flags).args(["touch", "ran"])).exits(2).says(cause);
    }
    assert!(files(folder.path()).is_empty());
}
