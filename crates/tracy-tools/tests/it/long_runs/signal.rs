//! The saves that SIGUSR1 asks for.

use std::fs;

use test_support::{Contents, wait_for};

use super::flight::{duration_ms, record};
use super::{assert_has_what_lasts, report, requests, service};
use crate::support::{Running, run, tools};

/// Unless the machine is slow, the second request still waits for its turn when this returns.
fn ask_twice(recorder: &mut Running) {
    recorder.signal("USR1");
    // Two signals that arrive together are one.
    recorder.wait_for_output("out.save-1.tracy, as SIGUSR1");
    recorder.signal("USR1");
    std::thread::sleep(std::time::Duration::from_millis(400));
}

#[test]
fn a_signal_saves_while_the_recording_goes_on_and_a_killed_recorder_leaves_its_window() {
    let folder = tempfile::tempdir().unwrap();
    let (mut client, port) = Running::client(&service(), &["0"]);
    let mut recorder = Running::start(&mut tools(
        folder.path(),
        &["record", "--connect", &format!(":{port}"), "--keep-last=300ms", "-o=out.tracy"],
    ));
    recorder.wait_for_output(&format!("kill -USR1 {}", recorder.id()));
    client.wait_for_output("done 1000");
    recorder.signal("USR1");
    recorder.wait_for_output("out.save-1.tracy, as SIGUSR1");
    let saved = Contents::read(folder.path().join("out.save-1.tracy"));
    assert_has_what_lasts(&saved);
    let saved = requests(&saved);
    assert!(*saved.start() > 500);

    let running = report(folder.path(), &["out.tracy.partial"]);
    assert!(running["warnings"].to_string().contains("still-recording"));
    assert!(running["zones"].to_string().contains("\"request\""));

    client.wait_for_output(&format!("done {}\n", (saved.end() + 600).next_multiple_of(50)));
    // A client that falls silent leaves what was open.
    client.signal("STOP");
    std::thread::sleep(std::time::Duration::from_millis(1200));
    let silent = report(folder.path(), &["out.tracy.partial"]);
    client.signal("CONT");
    assert!(
        silent["zones"].to_string().contains("whole run") && silent["duration_ns"] == 300_000_000,
        "{silent}"
    );
    let last_line = client.stdout().lines().count() as u64 * 50;
    client.wait_for_output(&format!("done {}\n", last_line + 500));
    recorder.signal("KILL");
    recorder.wait();
    run(&mut tools(folder.path(), &["recover", "out.tracy.partial", "-o=out.tracy"])).exits(0);
    let recovered = Contents::read(folder.path().join("out.tracy"));
    assert_has_what_lasts(&recovered);
    assert!(requests(&recovered).start() > saved.end());
    // The samples go on for as long as the client's last events were under way.
    assert!((300..1000).contains(&duration_ms(folder.path(), "out.tracy")));
}

#[test]
fn a_signal_saves_the_program_that_runs_and_not_a_busier_one_that_has_ended() {
    let folder = tempfile::tempdir().unwrap();
    let script = "timeout 1 sh -c 'while :; do :; done'; bash -c 'sleep 0.2; echo second; while :; do :; done'; true";
    let mut recorder = Running::start(&mut tools(
        folder.path(),
        &["record", "--no-summary", "-o=out.tracy", "--keep-last=1s", "sh", "-c", script],
    ));
    recorder.wait_for_output("second");
    std::thread::sleep(std::time::Duration::from_millis(200));
    recorder.signal("USR1");
    recorder.wait_for_output("as SIGUSR1");
    recorder.signal("TERM");
    recorder.wait();
    let saved = Contents::read(folder.path().join("out.save-1.tracy"));
    assert!(saved.count(&["program bash"]) == 1 && saved.count(&["sample"]) > 0);
}

#[test]
fn a_signal_that_still_waits_for_its_turn_is_saved_at_the_end() {
    for program in [&[&service(), "0"][..], &["sh", "-c", "echo done 100; while :; do :; done"]] {
        let folder = tempfile::tempdir().unwrap();
        let mut recorder =
            Running::start(record(folder.path(), &["--keep-last=300ms"]).args(program));
        recorder.wait_for_output("done 100");
        ask_twice(&mut recorder);
        recorder.signal("TERM");
        recorder.finish().says("out.save-2.tracy, as SIGUSR1");
    }
}

#[test]
fn a_signal_that_waits_for_its_turn_saves_the_end_of_the_program_that_it_was_for() {
    // It works on after `stop`, so that its last moments have samples even if the machine has stalled.
    let busy =
        "echo started; while [ ! -e stop ]; do :; done; for ((i = 0; i < 20000; i++)); do :; done";
    let wrapped = format!("bash -c '{busy}'; sleep 1.2");
    for program in [["bash", "-c", busy], ["sh", "-c", &wrapped]] {
        let folder = tempfile::tempdir().unwrap();
        let mut recorder = Running::start(
            tools(folder.path(), &["record", "--no-summary", "-o=out.tracy", "--keep-last=300ms"])
                .args(program),
        );
        recorder.wait_for_output("started");
        std::thread::sleep(std::time::Duration::from_millis(600));
        ask_twice(&mut recorder);
        fs::write(folder.path().join("stop"), "").unwrap();
        recorder.finish().exits(0).says("out.save-2.tracy, as SIGUSR1");
        let saved = Contents::read(folder.path().join("out.save-2.tracy"));
        assert!(
            saved.count(&["program bash"]) == 1 && saved.count(&["sample"]) > 0,
            "{program:?}: {:#?}",
            saved.lines
        );
        assert!(duration_ms(folder.path(), "out.save-2.tracy") >= 290);
    }
}

#[test]
fn a_signal_after_the_recording_has_ended_saves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let script = format!("'{}' 2000; true", service());
    let mut recorder = Running::start(&mut record(
        folder.path(),
        &["--keep-last=1s", "--duration=300ms", "sh", "-c", &script],
    ));
    recorder.wait_for_output("at the limit");
    recorder.signal("USR1");
    recorder.finish().says("as the recording has ended");
    assert!(!folder.path().join("out.save-1.tracy").exists());
}

#[test]
fn a_signal_that_cannot_save_says_why_and_ends_nothing() {
    for (flags, cause) in [
        (&[][..], "only with `--keep-last`"),
        (&["--keep-last=1s", "--delay=1h"], "before `--delay` has ended"),
        (&["--keep-last=1s", "--max-saves=1"], "it has reached `--max-saves`"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut recorder = Running::start(record(folder.path(), flags).args([&service(), "0"]));
        recorder.wait_for_output("done 100");
        wait_for("it says why", || {
            recorder.signal("USR1");
            recorder.stderr().contains(cause).then_some(())
        });
        recorder.signal("TERM");
        recorder.finish().says("Saved out.tracy");
    }
}
