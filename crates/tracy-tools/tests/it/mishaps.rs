//! Whatever the program or the user does: a valid trace, the program's status, and nothing left waiting.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::{Contents, NetworkNamespace};

use crate::support::{
    Package, Ran, Running, insist, make_old, program, record, run, tools, wait_until,
};

struct Scene {
    folder: tempfile::TempDir,
    program: String,
}

impl Scene {
    fn new() -> Self {
        Self::with(&[])
    }

    fn with(defines: &[&str]) -> Self {
        Self::of("0.15.0", defines)
    }

    fn of(version: &str, defines: &[&str]) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), program: program("mishaps", version, defines) }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn start(&self, flags: &[&str], arguments: &[&str]) -> Running {
        let mut command = record(self.folder.path(), &["--no-summary", "-o", "out.tracy"]);
        Running::start(command.args(flags).arg(&self.program).args(arguments))
    }

    fn record(&self, arguments: &[&str]) -> Ran {
        self.start(&[], arguments).finish()
    }

    /// Starts a case that runs until [`Self::let_end`], and waits until a good part of it has arrived.
    fn start_long(&self, case: &str) -> (Running, u32) {
        let mut recorder = self.start(&[], &[case, "running"]);
        wait_until("events arrive", || {
            assert!(!recorder.has_exited(), "{}", recorder.stderr());
            self.arrived_ticks() > 1000
        });
        (recorder, fs::read_to_string(self.path("running")).unwrap().parse().unwrap())
    }

    /// How many zones named `tick` a copy of the partial file gives.
    fn arrived_ticks(&self) -> u64 {
        let copy = tempfile::tempdir().unwrap();
        // Recovery fails until the file has its header, and is too slow to try at every poll.
        match fs::read(self.path("out.tracy.partial")) {
            Ok(bytes) if bytes.len() > 20_000 => {
                fs::write(copy.path().join("copy.partial"), bytes).unwrap()
            }
            _ => return 0,
        }
        run(&mut tools(copy.path(), &["recover", "copy.partial", "-o", "copy.tracy"])).exits(0);
        Contents::read(copy.path().join("copy.tracy")).count(&["zone", "around > tick"])
    }

    fn let_end(&self) {
        fs::remove_file(self.path("running")).unwrap();
    }

    fn trace(&self) -> Contents {
        assert!(!self.path("out.tracy.partial").exists());
        Contents::read(self.path("out.tracy"))
    }

    fn shell(&self, script: &str) -> Ran {
        Running::start(&mut tools(
            self.folder.path(),
            &["record", "-o", "out.tracy", "sh", "-c", script, &self.program],
        ))
        .finish()
    }
}

fn wait_until_gone(process: u32) {
    wait_until("the program is gone", || !test_support::is_running(process));
}

#[test]
fn exit_inside_a_zone_leaves_it_open_and_the_report_marks_it() {
    let scene = Scene::new();
    scene.record(&["exit"]).exits(7).says("`around`");
    let trace = scene.trace();
    assert_eq!(
        (trace.count(&["zone", "before"]), trace.count(&["zone", "around", "ended=false"])),
        (10, 1)
    );
    assert_eq!(trace.warning_codes(), ["open-zones"].into());
    let report = run(&mut tools(scene.folder.path(), &["report", "out.tracy", "--format", "json"]))
        .exits(0)
        .json();
    let around =
        report["zones"].as_array().unwrap().iter().find(|zone| zone["name"] == "around").unwrap();
    assert!(
        around["open_count"] == 1
            && around["count"] == 1
            && report["warnings"][0]["code"] == "open-zones",
        "{report}"
    );
    run(&mut tools(scene.folder.path(), &["report", "out.tracy"])).exits(0).says("still open");
    let mut export = Command::new(env!("CARGO_BIN_EXE_tracy-csvexport"));
    export.env("TRACY_TOOLS_HOME", scene.path("store")).env("TRACY_TOOLS_OFFLINE", "1");
    run(export.arg(scene.path("out.tracy"))).exits(0).says("never ended are left out");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "relies on the client's crash handler for Linux")]
fn a_crash_is_reported_in_full_and_keeps_its_status() {
    for case in ["abort", "segfault"] {
        let scene = Scene::new();
        // The client's crash handler ends every crash with `abort`.
        scene.record(&[case]).exits(134).says("crashed");
        let trace = scene.trace();
        assert_eq!((trace.count(&["zone", "before"]), trace.count(&["crash"])), (10, 1));
        assert_eq!(trace.warning_codes(), ["crashed", "open-zones"].into());
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "relies on the client's crash handler for Linux")]
fn a_crash_is_put_on_the_line_that_failed() {
    let mut lines = include_str!("programs/mishaps.cpp").lines();
    let line = lines.position(|line| line.contains("*place = 1")).unwrap() + 1;
    for version in ["0.12.2", "0.15.0"] {
        let scene = Scene::of(version, &[]);
        scene.record(&["segfault"]).exits(134);
        let report = ["report", "out.tracy", "--format=json"];
        let report = run(&mut tools(scene.folder.path(), &report)).json();
        assert_eq!(report["crash"]["line"], line, "{version}: {}", report["crash"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "relies on the client's crash handler for Linux")]
fn a_crash_names_its_own_threads_zone_and_its_place() {
    let scene = Scene::new();
    let mut command = record(scene.folder.path(), &["-o", "out.tracy"]);
    let ran = run(command.args([&scene.program, "worker"])).exits(134);
    let ran = ran.says("innermost: `doomed`").says("on the thread `");
    assert_eq!(ran.stderr.matches("The program crashed").count(), 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "relies on the client's crash handler for Linux")]
fn a_broken_pipe_is_put_down_to_the_crash_handler() {
    Scene::new().record(&["broken-pipe"]).exits(134).says("even in a program that ignores SIGPIPE");
}

#[test]
fn a_rust_panic_closes_its_zones() {
    let main = "fn main() { tracy_instrument::zone!(\"doomed\"); panic!(\"on purpose\") }";
    let package = Package::instrumented("panics", &[("src/main.rs", main)]);
    run(&mut package.tools(&["run", "-o", "out.tracy"])).exits(101).says("on purpose");
    assert_eq!(
        Contents::read(package.root.join("out.tracy")).count(&["zone", "doomed", "ended=true"]),
        1
    );
}

#[test]
#[cfg_attr(unix, ignore = "only on Windows does `process::exit` skip the client's end")]
fn an_exit_that_does_not_wait_for_the_client_is_named_as_a_cause() {
    let main = r#"fn main() {
        tracy_instrument::zone!();
        while std::fs::read("out.tracy.partial").unwrap().is_empty() { std::thread::yield_now() }
        std::process::exit(3)
    }"#;
    let package = Package::instrumented("exits", &[("src/main.rs", main)]);
    run(&mut package.tools(&["run", "-o", "out.tracy"])).exits(3).says("`std::process::exit`");
    assert!(
        Contents::read(package.root.join("out.tracy")).warning_codes().contains("connection-lost")
    );

    let early = test_support::compile_plain("early", "int main() { return 3; }");
    run(record(&package.root, &[]).arg(early)).exits(3).says("`std::process::exit`");
}

#[test]
fn a_killed_program_keeps_what_had_arrived() {
    let scene = Scene::new();
    let (recorder, process) = scene.start_long("run");
    test_support::kill(process);
    recorder.finish().exits(137).says("disconnected unexpectedly");
    assert!(
        scene.trace().count(&["zone", "tick"]) > 1000
            && scene.trace().warning_codes().contains("connection-lost")
    );
}

#[test]
#[cfg_attr(windows, ignore = "uses `fork`")]
fn a_child_that_holds_the_socket_does_not_hold_the_recorder() {
    let scene = Scene::new();
    fs::write(scene.path("held"), "").unwrap();
    let (recorder, _) = scene.start_long("fork");
    scene.let_end();
    recorder.finish().exits(0).says("disconnected unexpectedly");
    assert_eq!(scene.trace().count(&["zone", "before"]), 10);
}

#[test]
#[cfg_attr(windows, ignore = "sends Unix signals")]
fn sigterm_saves_and_is_passed_on() {
    let scene = Scene::new();
    let (recorder, process) = scene.start_long("run");
    recorder.signal("TERM");
    recorder.finish().exits(143).says("Saved");
    assert_eq!(scene.trace().count(&["zone", "before"]), 10);
    assert_eq!(scene.trace().warning_codes(), ["open-zones", "stopped-early"].into());
    wait_until_gone(process);
}

#[test]
#[cfg_attr(windows, ignore = "sends Unix signals")]
fn the_second_signal_quits_and_leaves_no_process() {
    let scene = Scene::new();
    let (recorder, process) = scene.start_long("stubborn");
    recorder.signal("TERM");
    wait_until("the trace is saved", || !scene.path("out.tracy.partial").exists());
    insist(&recorder);
    let ran = recorder.finish().exits(143).says("interrupted twice").says("Saved out.tracy");
    assert!(!ran.stderr.contains("recover"), "the partial file is gone: {}", ran.stderr);
    wait_until_gone(process);
    assert_eq!(scene.trace().count(&["zone", "before"]), 10);
}

#[test]
fn ctrl_c_saves_the_trace_and_ends_the_program() {
    let scene = Scene::new();
    let (recorder, process) = scene.start_long("run");
    recorder.interrupt();
    recorder.finish().exits(130).says("Saved");
    assert_eq!(scene.trace().count(&["zone", "before"]), 10);
    assert_eq!(scene.trace().warning_codes(), ["open-zones", "stopped-early"].into());
    wait_until_gone(process);
}

#[test]
#[cfg_attr(unix, ignore = "`the_second_signal_quits_and_leaves_no_process` does this with signals")]
fn a_second_ctrl_c_ends_a_program_that_ignores_the_first() {
    let scene = Scene::new();
    let (recorder, process) = scene.start_long("stubborn");
    recorder.interrupt();
    wait_until("the trace is saved", || !scene.path("out.tracy.partial").exists());
    assert!(test_support::is_running(process));
    recorder.interrupt();
    recorder.finish().exits(130).says("interrupted twice").says("Saved out.tracy");
    wait_until_gone(process);
    assert_eq!(scene.trace().count(&["zone", "before"]), 10);
}

#[test]
fn a_port_that_is_no_number_is_named_as_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (target, port) in [("localhost:abc", "`abc`"), (":70000", "`70000`")] {
        let mut record = tools(folder.path(), &["record", "--connect", target]);
        run(&mut record).says(&format!("{port} is not a port number"));
    }
}

#[test]
fn at_a_limit_the_trace_is_saved_and_the_program_runs_on_to_its_end() {
    for (defines, limit) in [
        (&[][..], ["--duration", "1s"]),
        (&[], ["--max-size", "20kB"]),
        (&["TRACY_ON_DEMAND"], ["--duration", "1s"]),
    ] {
        let scene = Scene::with(defines);
        let recorder = scene.start(&limit, &["run", "running"]);
        wait_until("the trace is saved", || {
            scene.path("out.tracy").exists() && scene.path("running").exists()
        });
        scene.let_end();
        assert_eq!(recorder.finish().exits(0).says(limit[0]).stdout.trim_end(), "ran to the end");
        assert_eq!(scene.trace().count(&["zone", "before"]), 10);
    }
}

#[test]
fn after_sigkill_the_partial_file_is_recovered_and_the_program_can_end() {
    let scene = Scene::new();
    let (mut recorder, process) = scene.start_long("run");
    let tools = |arguments: &[&str]| run(&mut tools(scene.folder.path(), arguments));
    tools(&["record", "-o", "out.tracy", "true"]).exits(1).says("another recorder");
    tools(&["recover", "out.tracy.partial", "-o", "early.tracy"]).exits(1).says("another recorder");
    let running = tools(&["report", "out.tracy.partial", "--format=json"]).exits(0).json();
    assert!(running["warnings"].to_string().contains("still-recording"), "{running}");
    recorder.kill();
    scene.let_end();
    wait_until_gone(process);
    drop(recorder);
    tools(&["report", "out.tracy.partial"]).exits(0).says("its recorder was killed");
    tools(&["diff", "out.tracy.partial", "out.tracy.partial"]).says("recover");
    // A new recording must not overwrite it.
    scene.record(&["exit"]).exits(7).says("out.tracy.1.partial");
    tools(&["recover", "out.tracy.1.partial", "-o", "saved.tracy"]).exits(0);
    let trace = Contents::read(scene.path("saved.tracy"));
    assert!(
        trace.count(&["zone", "before"]) == 10 && trace.count(&["zone", "around > tick"]) > 1000
    );
    let mut codes = trace.warning_codes();
    // The functions of the last samples may not have been looked up yet.
    codes.remove("unanswered-names");
    assert_eq!(codes, ["open-zones", "recovered"].into());
}

#[test]
fn wrong_instrumentation_is_flagged_and_recording_goes_on() {
    let scene = Scene::new();
    scene.record(&["misuse"]).exits(0).says("`outer`");
    let trace = scene.trace();
    assert_eq!(
        (trace.count(&["zone", "ended=true"]), trace.count(&["zone", "around > after"])),
        (14, 1)
    );
    assert_eq!(
        (
            trace.count(&["allocation", "size=8 live=false"]),
            trace.count(&["allocation", "size=4 live=true"])
        ),
        (1, 1)
    );
    assert_eq!(
        trace.warning_codes(),
        ["double-allocation", "free-without-allocation", "misnested-zones", "unmatched-frames"]
            .into()
    );
}

#[test]
fn an_empty_trace_is_saved_and_flagged() {
    let scene = Scene::new();
    // A sample that happens to fall in its brief run would be content.
    scene.start(&["--sampler", "none"], &["empty"]).finish().exits(0);
    assert_eq!(scene.trace().warning_codes(), ["empty-trace"].into());
}

#[test]
fn zones_a_million_deep_are_recorded_and_reported() {
    let scene = Scene::new();
    scene.record(&["deep"]).exits(0).says("1000001 zones were still open");
    let report = run(&mut tools(scene.folder.path(), &["report", "out.tracy", "--format", "json"]))
        .exits(0)
        .json();
    assert_eq!(report["zone_count"], 1_000_011);
}

#[test]
fn a_file_that_the_client_names_is_embedded_only_from_the_project() {
    let scene = Scene::new();
    let outside = tempfile::tempdir().unwrap();
    let secret = outside.path().join("secret.txt");
    for path in [&secret, &scene.path("own.txt")] {
        fs::write(path, "text").unwrap();
        make_old(path);
    }
    test_support::symlink(&secret, scene.path("link.txt"));
    let climbing = Path::new("..").join(outside.path().file_name().unwrap()).join("secret.txt");
    let embedded = |flags: &[&str], path: &Path| {
        scene.start(flags, &["name", path.to_str().unwrap()]).finish().exits(0);
        scene.trace().count(&["source", ".txt"])
    };
    assert_eq!(
        [&secret, &climbing, Path::new("link.txt"), Path::new("own.txt")]
            .map(|path| embedded(&[], path)),
        [0, 0, 0, 1]
    );
    assert_eq!(embedded(&["--source-root", outside.path().to_str().unwrap()], &secret), 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn without_a_new_trace_the_status_is_not_zero_and_the_old_one_stays() {
    let scene = Scene::new();
    fs::write(scene.path("out.tracy"), "old").unwrap();
    run(&mut tools(scene.folder.path(), &["record", "-o", "out.tracy", "--sampler=none", "true"]))
        .exits(1)
        .says("no Tracy client had connected");
    // At the usual rate, a slow start can get a sample and count as work.
    let crash = ["record", "-o", "out.tracy", "--sample-rate=1", "sh", "-c", "kill -SEGV $$"];
    run(&mut tools(scene.folder.path(), &crash)).exits(139).says("no Tracy client had connected");
    for (output, problem) in [
        ("missing/out.tracy", "No such file"),
        ("/dev/null", "not a regular file"),
        (".", "not a regular file"),
    ] {
        run(&mut tools(scene.folder.path(), &["record", "-o", output, "touch", "started"]))
            .exits(1)
            .says(problem);
    }
    run(&mut tools(scene.folder.path(), &["record", "./absent"])).exits(1).says("cannot start");
    assert_eq!(fs::read_dir(&scene.folder).unwrap().count(), 1);

    // A limit on file size stands in for a full disk.
    let script = r#"trap '' XFSZ; ulimit -f 40; exec "$0" record -o out.tracy "$1" deep"#;
    let mut limited = Command::new("sh");
    limited
        .args(["-c", script, env!("CARGO_BIN_EXE_tracy-tools"), &scene.program])
        .current_dir(&scene.folder);
    Running::start(&mut limited).finish().exits(1).says("cannot write `out.tracy`").says("recover");
    assert_eq!(fs::read(scene.path("out.tracy")).unwrap(), b"old");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn each_client_of_a_script_gets_a_trace_and_a_strangers_gets_none() {
    let scene = Scene::new();
    let mut stranger = Command::new(program("zones", "0.15.0", &[]));
    let mut stranger = Running::start(stranger.env_remove("TRACY_PORT").env("TRACY_NO_EXIT", "1"));
    stranger.wait_for_listener();
    // The last client starts only after the script has exited.
    let script = r#""$0" exit; "$0" exit & "$0" exit
        (while kill -0 $$ 2>/dev/null; do sleep 0.01; done; "$0" exit) &
        exit 0"#;
    scene.shell(script).exits(0);
    let names = ["out.tracy", "out.2-mishaps.tracy", "out.3-mishaps.tracy", "out.4-mishaps.tracy"];
    assert_eq!(
        names.map(|name| Contents::read(scene.path(name)).count(&["zone", "before"])),
        [10; 4]
    );
    assert!(
        !scene.path("out.5-zones.tracy").exists() && !scene.path("out.5-mishaps.tracy").exists()
    );
    assert!(!stranger.has_exited(), "it exits once it is recorded");
}

/// In a network of its own, since it takes all twenty default ports.
#[test]
#[ignore = "needs user and network namespaces"]
fn a_client_that_finds_no_port_is_reported_with_namespaces() {
    let folder = tempfile::tempdir().unwrap();
    let network = NetworkNamespace::new().unwrap();
    let zones = program("zones", "0.15.0", &[]);
    let take_port = |port: u16| {
        let mut command = Command::new(&zones);
        command.env("TRACY_PORT", port.to_string()).env("TRACY_NO_EXIT", "1");
        let mut client = Running::start(&mut network.enter(&command));
        client.wait_for_listener();
        client
    };
    let _all_but_one: Vec<_> = (8086..8105).map(take_port).collect();

    let running = folder.path().join("running");
    fs::write(&running, "").unwrap();
    let script = r#""$0" while running & "$0" while running; wait"#;
    let command = tools(folder.path(), &["record", "-o", "out.tracy", "sh", "-c", script, &zones]);
    let mut recorder = Running::start(&mut network.enter(&command));
    recorder.wait_for_output("none of the 20 ports");
    fs::remove_file(running).unwrap();
    recorder.finish().exits(0);
    assert_eq!(Contents::read(folder.path().join("out.tracy")).count(&["zone", "three"]), 3);
    // It has a trace of its samples if it ran for long enough.
    let other = folder.path().join("out.2-zones.tracy");
    assert!(!other.exists() || Contents::read(other).count(&["zone", "three"]) == 0);
}
