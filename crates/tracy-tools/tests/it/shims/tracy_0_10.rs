//! Tracy 0.10, whose tools cannot be installed and whose traces the newest viewers cannot read.

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::Contents;
use tracy_trace::{FileVersion, Writer};

use super::Machine;
use crate::support::{Ran, Running, capture, program, run, tools, wait_until};

const LINK: &str = "`cargo tracy link PATH --as 0.10.0`";

/// With the defines of `clients.rs`, so that the client is compiled once.
fn zones() -> String {
    program("zones", "0.10.0", &["TRACY_FIBERS"])
}

/// An installation that must fail then spends no time on trying the compiler.
fn without_compiler(command: &mut Command) -> &mut Command {
    command.env("CXX", "false")
}

/// Writes `old.tracy`, of version 0.10.0.
fn write_old_trace(machine: &Machine) {
    let trace = test_support::trace_of(&[(0, "f", "a.rs:1", 40)]);
    fs::write(machine.path("new.tracy"), trace).unwrap();
    machine.tools(&["convert", "new.tracy", "--to", "0.10.0", "-o", "old.tracy"]).exits(0);
}

/// Links a viewer that prints its version and its argument, and keeps what it was given as `seen.tracy`.
fn link_viewer(machine: &Machine, version: &str) {
    let body = format!("echo {version} \"$1\"; cp \"$1\" {:?}; exit 7", machine.path("seen.tracy"));
    machine.link_script("tracy-profiler", version, &body);
}

/// Checks which viewer ran and which file version it got. Returns whether that file is still there.
fn check_view(machine: &Machine, ran: Ran, viewer: &str, file_version: &str) -> bool {
    let ran = ran.exits(7);
    let (version, path) = ran.stdout.trim().split_once(' ').unwrap();
    let seen = Contents::read(machine.path("seen.tracy"));
    assert_eq!((version, &*seen.version.to_string()), (viewer, file_version));
    assert_eq!(seen.count(&["zone", "a.rs"]), 1);
    assert!(path.ends_with("old.tracy") && !ran.stderr.contains("cannot read"), "{ran:?}");
    machine.0.path().join(path).exists()
}

#[test]
fn a_killed_recording_is_recovered_in_its_own_version() {
    let machine = Machine::new();
    let (_client, port) = Running::client(&zones(), &["100000"]);
    let connect = format!(":{port}");
    let mut recorder =
        Running::start(&mut tools(machine.0.path(), &["record", "--connect", &connect]));
    wait_until("the names have arrived", || {
        let _ = fs::copy(machine.path("trace.tracy.partial"), machine.path("copy.partial"));
        machine.tools(&["recover", "copy.partial", "-o", "early.tracy"]);
        let early = machine.path("early.tracy");
        let is_whole = early.exists() && Contents::read(&early).count(&["zone", "three"]) == 3;
        let _ = fs::remove_file(early);
        is_whole
    });
    recorder.kill();
    recorder.wait();
    machine.tools(&["recover", "trace.tracy.partial", "-o", "out.tracy"]).exits(0);
    assert!(fs::read(machine.path("out.tracy")).unwrap().starts_with(b"tZst"));
    let trace = Contents::read(machine.path("out.tracy"));
    assert_eq!((trace.version, trace.count(&["zone", "three"])), (FileVersion(0, 10, 0), 3));
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_viewer_that_cannot_read_the_trace_gets_a_copy() {
    let machine = Machine::new();
    write_old_trace(&machine);
    let project = machine.project("project", &["0.22.2"]);
    let view = |arguments: &[&str]| run(&mut machine.shim("tracy-profiler", &project, arguments));
    let pin = tracy_versions::pinned().version;
    run(without_compiler(&mut machine.shim("tracy-profiler", &project, &["../old.tracy"])))
        .exits(1)
        .says(&format!("tracy-profiler {pin} for its first use"));

    link_viewer(&machine, "0.14.1");
    let own = view(&["--tracy=0.10.0", "../old.tracy"]).says("cannot be installed");
    assert!(!check_view(&machine, own, "0.14.1", "0.11.0"));
    for arguments in [&["view", "old.tracy"][..], &["exec", "profiler", "old.tracy"]] {
        assert!(!check_view(&machine, machine.tools(arguments), "0.14.1", "0.11.0"));
    }
    // Whoever asks for the path gives it the file as it is.
    machine.tools(&["which", "profiler", "old.tracy"]).exits(1).says("install 0.11.0");

    link_viewer(&machine, "0.14.0");
    assert!(check_view(&machine, machine.tools(&["view", "old.tracy"]), "0.14.0", "0.10.0"));
    let wanted = machine.tools(&["view", "--tracy", "0.14.1", "old.tracy"]);
    assert!(!check_view(&machine, wanted, "0.14.1", "0.11.0"));

    let whole = fs::read(machine.path("old.tracy")).unwrap();
    let mut writer = Writer::new(Vec::new(), FileVersion(0, 10, 0)).unwrap();
    writer.write_record(Contents::read(machine.path("old.tracy")).records.remove(0)).unwrap();
    let cut = writer.finish().unwrap();
    assert!(cut.len() < whole.len());
    fs::write(machine.path("cut.tracy"), cut).unwrap();
    let ran = machine.tools(&["view", "--tracy", "0.14.1", "cut.tracy"]).exits(1).says("damaged");
    assert_eq!(ran.stdout, "");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "sends Unix signals, and reads /proc")]
fn a_signal_ends_the_viewer_and_removes_its_copy() {
    let machine = Machine::new();
    write_old_trace(&machine);
    machine.link_script("tracy-profiler", "0.15.0", "echo $$ \"$1\"; exec sleep 60");
    let mut view = Running::start(&mut tools(machine.0.path(), &["view", "old.tracy"]));
    view.wait_for_output("old.tracy\n");
    let printed = view.stdout();
    let (viewer, copy) = printed.trim().split_once(' ').unwrap();
    assert!(Path::new(copy).exists());
    view.signal("TERM");
    view.wait();
    assert!(!Path::new(copy).exists());
    // In a container, nothing may collect an orphan.
    let state = || fs::read_to_string(format!("/proc/{viewer}/stat")).unwrap_or_default();
    wait_until("the viewer has ended", || !state().contains("(sleep) S"));
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn its_tools_are_linked_under_their_own_names() {
    let machine = Machine::new();
    let script = |name: &str, body: &str| {
        test_support::write_executable(&machine.path(name), &format!("#!/bin/sh\n{body}\n"))
    };
    let capture = r#"[ $# = 0 ] && echo 'Usage: capture -o output.tracy' && exit 1
        exec bash -c "printf 'TracyPrf\100\0\0\0' >/dev/tcp/$2/$4""#;
    // It must be given a file in the old container.
    let csvexport = r#"[ $# = 0 ] && echo 'Extract statistics from a trace. Usage:' && exit 1
        [ "$(head -c 4 "$1")" = tZst ] && echo name,src_file"#;
    let update = r#"[ $# = 0 ] && echo 'Usage: update input.tracy output.tracy' || cp "$1" "$2""#;
    let viewer = "echo Tracy Profiler 0.10.0; echo Usage:";
    let link = |path: &str| {
        machine.tools(&["uninstall", "0.10.0"]);
        machine.tools(&["link", path]).exits(0);
        let list = machine.tools(&["list", "--format=json"]).json();
        let tools = list["tools"].as_array().unwrap().iter();
        assert!(tools.clone().all(|entry| entry["tracy_version"] == "0.10.0"), "{list}");
        Vec::from_iter(
            tools.map(|entry| entry["tool"].as_str().unwrap()["tracy-".len()..].to_owned()),
        )
    };

    script("tree/capture/build/unix/capture-release", capture);
    script("tree/csvexport/build/unix/csvexport-release", csvexport);
    script("tree/update/build/unix/update-debug", update);
    script("tree/profiler/build/unix/Tracy-release", viewer);
    assert_eq!(link("tree"), ["capture", "csvexport", "update", "profiler"]);
    assert_eq!(link("tree/profiler/build/unix/Tracy-release"), ["profiler"]);
    script("windows/Tracy.exe", viewer);
    assert_eq!(link("windows/Tracy.exe"), ["profiler"]);

    script("prefix/bin/capture", capture);
    script("prefix/bin/Tracy", viewer);
    script("prefix/bin/update", &format!("touch {:?}", machine.path("ran")));
    assert_eq!(link("prefix"), ["capture", "profiler"]);
    assert!(!machine.path("ran").exists(), "someone else's `update` was run");
    machine.tools(&["install", "0.10.0", "--tools", "capture"]).exits(0);
}

#[test]
fn no_hint_in_its_project_advises_an_install_that_is_refused() {
    let machine = Machine::new();
    let project = machine.project("project", &["0.22.0"]);
    write_old_trace(&machine);
    let zones = zones();
    let check = |name: &str, line: &str, status: i32, advice: &str| {
        let arguments = Vec::from_iter(line.split('|').filter(|word| !word.is_empty()));
        let ran = run(&mut machine.shim(name, &project, &arguments)).exits(status).says(LINK);
        let ran = ran.says(advice);
        let all = format!("{}{}", ran.stdout, ran.stderr);
        for refused in ["install 0.10", "`cargo tracy install`", "Installing", "not in the catalog"]
        {
            assert!(!all.contains(refused), "{line}: {all}");
        }
    };
    check("tracy-tools", "install", 1, "built-in recorder");
    check("tracy-tools", "install|0.10.0|--tools|all", 1, "newer viewer");
    check("tracy-tools", "install|--source|.|0.10.0", 1, "built-in reader");
    check("tracy-tools", "install|--pack|pack", 1, "make");
    check("tracy-tools", "list", 0, "holds no tools");
    check("tracy-tools", "which|capture", 1, "built-in recorder");
    check("tracy-tools", "exec|update", 1, "convert");
    check("tracy-tools", "record|--engine|upstream|true", 1, "built-in recorder");
    check("tracy-profiler", "", 1, "newer viewer");
    check("tracy-capture", "--help", 0, "built-in recorder");
    check("tracy-csvexport", "--tracy=0.10.0|../old.tracy", 0, "built-in reader");
    assert!(!machine.path("store").exists(), "a refusal touched the store");

    machine.link(&capture(83));
    check("tracy-tools", &format!("record|--engine|upstream|{zones}"), 1, "(protocol 64)");
    let doctor = run(&mut machine.shim("tracy-tools", &project, &["doctor"])).exits(0).stdout;
    assert!(doctor.contains("0.10.0 comes from") && doctor.contains(LINK), "{doctor}");
    assert!(!doctor.contains("cargo tracy install"), "{doctor}");
    run(&mut machine.shim("tracy-tools", &project, &["exec", "merge"]))
        .exits(1)
        .says("Tracy 0.10.0 has no `tracy-merge`");
}

#[test]
fn an_older_file_gets_the_releases_that_can_upgrade_it() {
    let machine = Machine::new();
    for (minor, steps) in [(9, &["0.14.0"][..]), (8, &["0.10.0"]), (7, &["0.9.0", "0.14.0"])] {
        // The header alone, as one LZ4 block of literals.
        let file = [&b"tlZ\x04\x09\0\0\0\x80tracy\0"[..], &[minor, 1]].concat();
        fs::write(machine.path("old.tracy"), file).unwrap();
        let ran = machine.tools(&["report", "old.tracy"]).exits(1);
        let hint = ran.stderr.split_once("hint:").unwrap().1;
        let words = hint.split([' ', '\'']).filter(|word| word.starts_with("0."));
        let mut named = Vec::from_iter(words);
        named.dedup();
        assert_eq!(named, steps, "{hint}");
        let view =
            run(without_compiler(&mut tools(machine.0.path(), &["view", "old.tracy"]))).exits(1);
        view.says(if minor == 9 { "for its first use" } else { "to upgrade it" });
    }
}
