//! An interrupt stops a command at any stage, and leaves no process and no half-written file behind.
//!
//! Each test holds the command at one stage, with a program that waits, a full pipe or a FIFO, and sends
//! the signal only once it has seen the command get there.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use test_support::{Contents, wait_for, write_executable};

use crate::support::{Package, Running, insist, program, record, run, tools, wait_until, wrapped};

const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;

/// Writes its process id to the file `running`, and runs for as long as that exists.
const WAIT: &str = r#"
    std::fs::write("running", format!("{}\n", std::process::id())).unwrap();
    while std::path::Path::new("running").exists() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }"#;

/// Runs for as long as the file `held` exists.
const RECORDED: &str = r#"fn main() {
    tracy_instrument::zone!("in a");
    while std::path::Path::new("held").exists() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}"#;

/// Its test executables run in this order: `a` is recorded, `b` is not and waits, and `c` leaves a file.
fn suite(name: &str, start_of_b: &str) -> Package {
    let waits = format!("fn main() {{ {start_of_b} {WAIT} }}");
    let files = [
        ("tests/a.rs", RECORDED),
        ("tests/b.rs", &waits),
        ("tests/c.rs", r#"fn main() { std::fs::write("c-ran", "").unwrap() }"#),
    ];
    let package = Package::instrumented(name, &files);
    let mut manifest = File::options().append(true).open(package.root.join("Cargo.toml")).unwrap();
    for test in ["a", "b", "c"] {
        writeln!(manifest, "[[test]]\nname = '{test}'\nharness = false").unwrap();
    }
    package
}

fn run_suite(package: &Package, subcommand: &str) -> Command {
    let flags = ["--no-fail-fast", "-o", "traces", "--test=a", "--test=b", "--test=c"];
    let mut command = package.tools(&[subcommand]);
    command.args(flags);
    with_signals(&["--default-signal"], &command)
}

/// `command`, started by GNU `env` with these flags. The test's own parent may ignore some signals.
fn with_signals(flags: &[&str], command: &Command) -> Command {
    wrapped(&[&["env"], flags].concat(), command)
}

/// Waits for the process id in the folder's file `running`.
fn waiting_process(folder: &Path, parent: &mut Running) -> u32 {
    wait_for("the program runs", || {
        assert!(!parent.has_exited(), "{}", parent.stderr());
        fs::read_to_string(folder.join("running")).ok()?.trim().parse().ok()
    })
}

fn wait_until_gone(process: u32) {
    wait_until("the program is gone", || {
        let stat = fs::read_to_string(format!("/proc/{process}/stat"));
        stat.is_err() || stat.is_ok_and(|stat| stat.contains(") Z"))
    });
}

fn has_thread(process: u32, name: &str) -> bool {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let mut names = threads.flat_map(|thread| fs::read_to_string(thread.path().join("comm")));
    names.any(|found| found.trim_end() == name)
}

fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn sigterm_ends_an_unrecorded_executable_that_follows_a_recorded_one() {
    let package = suite("signal-unrecorded", "");
    for subcommand in ["test", "bench"] {
        let mut runner = Running::start(&mut run_suite(&package, subcommand));
        let process = waiting_process(&package.root, &mut runner);
        runner.signal("TERM");
        runner.finish().exits(143);
        wait_until_gone(process);
        assert!(!package.root.join("c-ran").exists());
        let trace = Contents::read(package.root.join(format!("traces/{subcommand}-a.tracy")));
        assert_eq!(trace.count(&["zone", "in a"]), 1);
        fs::remove_file(package.root.join("running")).unwrap();
    }
}

#[test]
fn a_second_signal_kills_an_unrecorded_executable_that_survives_the_first() {
    let catch_sigterm = r#"
        unsafe extern "C" {
            fn signal(number: i32, handler: extern "C" fn(i32));
            fn write(file: i32, bytes: *const u8, length: usize);
        }
        extern "C" fn report(_: i32) { unsafe { write(1, b"got SIGTERM".as_ptr(), 11) } }
        unsafe { signal(15, report) };"#;
    let package = suite("signal-twice", catch_sigterm);
    let mut runner = Running::start(&mut run_suite(&package, "test"));
    let process = waiting_process(&package.root, &mut runner);
    runner.signal("TERM");
    runner.wait_for_output("got SIGTERM");
    insist(&runner);
    runner.finish().exits(143).says("interrupted twice");
    wait_until_gone(process);
    assert!(!package.root.join("c-ran").exists());
}

#[test]
fn an_unrecorded_executables_orphans_leave_no_zombies() {
    let wait_for_orphan = r#"
        let shell = std::process::Command::new("sh").args(["-c", "true & echo $!"]).output();
        let orphan = String::from_utf8(shell.unwrap().stdout).unwrap();
        while std::path::Path::new("/proc").join(orphan.trim()).exists() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }"#;
    let package = suite("signal-orphan", wait_for_orphan);
    let mut runner = Running::start(&mut run_suite(&package, "test"));
    waiting_process(&package.root, &mut runner);
    fs::remove_file(package.root.join("running")).unwrap();
    runner.finish().exits(0);
}

/// Holds `command` in the summary that follows `trace`, sends `signal`, and checks that this ends it.
/// Its program must run for as long as the file `held` exists.
fn interrupt_summary(mut command: Command, trace: &Path, signal: i32) {
    let held = command.get_current_dir().unwrap().join("held");
    fs::write(&held, "").unwrap();
    let (mut reader, mut full) = UnixStream::pair().unwrap();
    reader.set_nonblocking(true).unwrap();
    command.stdin(Stdio::null()).stderr(OwnedFd::from(full.try_clone().unwrap()));
    let mut child = command.spawn().unwrap();
    let mut stderr = Vec::new();
    wait_until("the recording has begun", || {
        let _ = reader.read_to_end(&mut stderr);
        assert_eq!(child.try_wait().unwrap(), None);
        trace.with_added_extension("partial").metadata().is_ok_and(|file| file.len() > 0)
    });
    // While nobody reads this, the summary cannot be printed.
    full.set_nonblocking(true).unwrap();
    while full.write(&[0]).is_ok() {}
    full.set_nonblocking(false).unwrap();
    fs::remove_file(held).unwrap();

    wait_until("the trace is saved and the summary has begun", || {
        assert_eq!(child.try_wait().unwrap(), None);
        trace.exists() && has_thread(child.id(), "interrupts")
    });
    run(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())])).exits(0);
    let status = wait_for("the signal ends it", || {
        let status = child.try_wait().unwrap();
        let _ = reader.read_to_end(&mut stderr);
        status
    });
    assert_eq!(status.signal(), Some(signal));
    let stderr = String::from_utf8_lossy(&stderr);
    assert_eq!(stderr.matches("Saved").count(), 1, "{stderr}");
}

#[test]
fn ctrl_c_stops_the_report_after_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let zones = program("zones", "0.15.0", &[]);
    let command = record(folder.path(), &["-o", "out.tracy", &zones, "while", "held"]);
    let trace = folder.path().join("out.tracy");
    interrupt_summary(with_signals(&["--default-signal"], &command), &trace, SIGINT);
    assert_eq!(file_names(folder.path()), ["out.tracy"]);
    assert_eq!(Contents::read(trace).count(&["zone", "three"]), 3);
}

#[test]
fn a_signal_between_two_executables_starts_no_other() {
    let package = suite("signal-between", "");
    let traces = package.root.join("traces");
    interrupt_summary(run_suite(&package, "test"), &traces.join("test-a.tracy"), SIGTERM);
    assert_eq!(file_names(&traces), ["test-a.tracy"]);
    assert!(!package.root.join("running").exists());
}

#[test]
fn an_interrupted_repeat_stops_and_keeps_the_earlier_runs() {
    let main = format!(r#"fn main() {{ tracy_instrument::zone!("main"); {WAIT} }}"#);
    let package = Package::instrumented(
        "signal-repeat",
        &[("src/main.rs", &main), ("runs/run-1.tracy", "old")],
    );
    let mut runner = Running::start(&mut package.tools(&["run", "--repeat", "3", "-o", "runs"]));
    let process = waiting_process(&package.root, &mut runner);
    runner.signal("TERM");
    runner.finish().exits(143).says("run 1 of 3").says("were not replaced");
    wait_until_gone(process);
    assert_eq!(fs::read(package.root.join("runs/run-1.tracy")).unwrap(), b"old");
}

/// Starts a recording of a program that runs for as long as the file `running` exists.
fn start_recording(folder: &Path, signal_flag: &str) -> (Running, u32) {
    let program = program("mishaps", "0.15.0", &[]);
    let command = record(folder, &["--no-summary", "-o", "out.tracy", &program, "run", "running"]);
    let mut recorder = Running::start(&mut with_signals(&[signal_flag], &command));
    let process = waiting_process(folder, &mut recorder);
    (recorder, process)
}

#[test]
fn a_hangup_stops_a_recording_except_under_nohup() {
    let folder = tempfile::tempdir().unwrap();
    let was_stopped = || {
        Contents::read(folder.path().join("out.tracy")).warning_codes().contains("stopped-early")
    };
    let (recorder, _) = start_recording(folder.path(), "--ignore-signal=HUP");
    recorder.signal("HUP");
    fs::remove_file(folder.path().join("running")).unwrap();
    assert_eq!(recorder.finish().exits(0).stdout, "ran to the end\n");
    assert!(!was_stopped());

    let (recorder, process) = start_recording(folder.path(), "--default-signal");
    recorder.signal("HUP");
    recorder.finish().exits(129);
    wait_until_gone(process);
    assert!(was_stopped());
}

/// The terminal sends Ctrl-C to the program too, which a `kill` of the recorder does not.
#[test]
fn ctrl_c_at_a_terminal_saves_the_trace_and_ends_the_program() {
    const PRESS_CTRL_C: &str = "
import os, pty, sys, time
process, terminal = pty.fork()
if process == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
while not all(os.path.exists(name) and os.path.getsize(name) for name in ['running', 'out.tracy.partial']):
    time.sleep(0.005)
os.write(terminal, b'\\x03')
sys.exit(os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]))";
    let folder = tempfile::tempdir().unwrap();
    let program = program("mishaps", "0.15.0", &[]);
    let arguments = ["--no-summary", "-o", "out.tracy", &program, "run", "running"];
    let flags = ["python3", "-c", PRESS_CTRL_C, "env", "--default-signal"];
    run(&mut with_signals(&flags, &record(folder.path(), &arguments))).exits(130);
    let process = fs::read_to_string(folder.path().join("running")).unwrap();
    wait_until_gone(process.trim().parse().unwrap());
    assert_eq!(file_names(folder.path()), ["out.tracy", "running"]);
    Contents::read(folder.path().join("out.tracy"));
}

/// A shell without job control starts `command &` with SIGINT ignored.
#[test]
fn a_recorder_in_a_scripts_background_is_stopped_by_sigint() {
    let folder = tempfile::tempdir().unwrap();
    let (recorder, process) = start_recording(folder.path(), "--ignore-signal=INT");
    recorder.signal("INT");
    recorder.finish().exits(130).says("Saved");
    wait_until_gone(process);
}

#[test]
fn the_capture_shim_that_still_waits_for_a_client_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let port = test_support::free_port().to_string();
    let arguments = ["exec", "capture", "-o", "out.tracy", "-p", &port];
    let mut shim = Running::start(&mut tools(folder.path(), &arguments));
    shim.wait_for_output("Waiting");
    shim.signal("TERM");
    shim.finish().exits(143).says("no client answered");
    assert_eq!(file_names(folder.path()), [""; 0]);
}

#[test]
fn a_signal_ends_cargo_too() {
    let folder = tempfile::tempdir().unwrap();
    let cargo = folder.path().join("cargo");
    write_executable(
        &cargo,
        "#!/bin/sh\necho $$ > running\nwhile [ -e running ]; do sleep 0.1; done",
    );
    let mut command = tools(folder.path(), &["run"]);
    command.env("CARGO", cargo);
    let mut runner = Running::start(&mut with_signals(&["--default-signal"], &command));
    let process = waiting_process(folder.path(), &mut runner);
    runner.signal("TERM");
    assert_eq!(runner.wait().signal(), Some(SIGTERM));
    wait_until_gone(process);
}

#[test]
fn an_interrupted_write_leaves_no_file() {
    let main = "fn main() { tracy_instrument::zone!(); }";
    let package = Package::instrumented("signal-write", &[("src/main.rs", main)]);
    let output = package.root.join("out");
    fs::create_dir(&output).unwrap();
    // Open here too, so that a read of it waits for bytes that never come.
    let fifo = package.root.join("fifo");
    run(Command::new("mkfifo").arg(&fifo)).exits(0);
    let _writer = File::options().read(true).write(true).open(&fifo).unwrap();

    let bundle = package.tools(&["bundle", "--recorder", "fifo", "-o", "out"]);
    let mut writer = Running::start(&mut with_signals(&["--default-signal"], &bundle));
    wait_until("the temporary file exists", || {
        assert!(!writer.has_exited(), "{}", writer.stderr());
        !file_names(&output).is_empty()
    });
    writer.signal("INT");
    assert_eq!(writer.wait().signal(), Some(SIGINT));
    assert_eq!(file_names(&output), [""; 0]);
}
