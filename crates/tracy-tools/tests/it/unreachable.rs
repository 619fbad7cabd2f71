//! A client that is hard to reach is recorded, or its program is let go with the true cause.

use std::fs;
use std::net::TcpListener;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use tempfile::TempDir;
use test_support::{Contents, free_port};

use crate::support::{Package, Ran, Running, program, record, tools, wrapped};

const OUTPUT: &str = "the program's own output\n";
const FLAGS: [&str; 3] = ["--no-summary", "-o", "out.tracy"];
const WITHOUT_WORKERS: [&str; 2] = ["TRACY_NO_CALLSTACK", "TRACY_NO_FRAME_IMAGE"];
/// Only there can a client's thread be ended. Elsewhere its program is killed at its exit.
const ENDS_THREADS: bool = cfg!(all(target_arch = "x86_64", target_env = "gnu"));

fn awkward() -> String {
    program("awkward", "0.15.0", &[])
}

/// Root may read any process's descriptors, unless it gives up its capabilities.
fn start_unprivileged(command: &Command) -> Running {
    let as_root = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"];
    Running::start(&mut wrapped(if test_support::is_root() { &as_root } else { &["env"] }, command))
}

fn start(folder: &TempDir, command: &[&str]) -> Running {
    start_unprivileged(record(folder.path(), &FLAGS).args(command))
}

fn work_zones(folder: &TempDir, name: &str) -> u64 {
    Contents::read(folder.path().join(name)).count(&["zone", "work"])
}

#[track_caller]
fn assert_released(ran: Ran, cause: &str) {
    let ran = ran.says(cause);
    assert!(!ran.stderr.contains("no Tracy client"), "{}", ran.stderr);
    if ENDS_THREADS {
        assert_eq!(ran.exits(7).stdout, OUTPUT);
    } else {
        ran.exits(137);
    }
}

#[test]
fn a_program_that_hides_its_descriptors_is_recorded() {
    let folder = TempDir::new().unwrap();
    let ran = start(&folder, &[&awkward(), "not-dumpable"]).finish().exits(7);
    assert!(!ran.stderr.contains("not recorded"), "{}", ran.stderr);
    assert_eq!(work_zones(&folder, "out.tracy"), 1);
}

#[test]
fn hidden_children_are_recorded_and_a_stranger_that_starts_meanwhile_is_not() {
    let folder = TempDir::new().unwrap();
    let script = r#"echo started; until [ -e go ]; do sleep 0.01; done
        "$0" not-dumpable & "$0" not-dumpable; wait"#;
    let mut command = tools(folder.path(), &["record"]);
    let mut recorder =
        start_unprivileged(command.args(FLAGS).args(["sh", "-c", script, &awkward()]));
    recorder.wait_for_output("started");
    let mut stranger = Command::new(program("zones", "0.15.0", &[]));
    stranger.env_remove("TRACY_PORT").env("TRACY_NO_EXIT", "1").current_dir(&folder);
    let mut stranger = start_unprivileged(&stranger);
    stranger.wait_for_listener();
    fs::write(folder.path().join("go"), "").unwrap();
    recorder.finish().exits(0);
    assert_eq!(["out.tracy", "out.2-awkward.tracy"].map(|name| work_zones(&folder, name)), [1, 1]);
    assert!(!stranger.has_exited(), "it exits once it is recorded");
}

#[test]
fn a_client_that_a_script_moves_to_another_port_is_recorded() {
    let port = format!("TRACY_PORT={}", free_port());
    for change in [&port, "--unset=TRACY_PORT"] {
        let folder = TempDir::new().unwrap();
        start(&folder, &["env", change, &awkward()]).finish().exits(7);
        assert_eq!(work_zones(&folder, "out.tracy"), 1);
    }
}

#[test]
fn a_program_that_closed_its_clients_socket_exits_by_itself() {
    for version in ["0.11.1", "0.15.0"] {
        let folder = TempDir::new().unwrap();
        let ran = start(&folder, &[&program("awkward", version, &[]), "closes-early"]).finish();
        assert_released(ran, "closes all its file descriptors");
    }
}

#[test]
fn a_program_that_closes_its_descriptors_later_keeps_what_had_arrived() {
    for defines in [&[][..], &["TRACY_ON_DEMAND"]] {
        for habit in ["closes-late", "closes-mid-read"] {
            let folder = TempDir::new().unwrap();
            fs::write(folder.path().join("running"), "").unwrap();
            let mut recorder =
                start(&folder, &[&program("awkward", "0.15.0", defines), habit, "waits"]);
            recorder.wait_for_output("closes all its file descriptors");
            fs::remove_file(folder.path().join("running")).unwrap();
            let ran = recorder.finish().says("Saved out.tracy");
            assert!(ran.stdout == OUTPUT || !ENDS_THREADS, "{ran:?}");
        }
    }
}

#[test]
fn a_program_whose_connection_is_closed_when_it_is_already_at_its_exit_is_released() {
    let folder = TempDir::new().unwrap();
    let ran = start(&folder, &[&awkward(), "closes-mid-read"]).finish();
    assert_released(ran, "Saved out.tracy");
}

#[test]
fn a_program_that_crashes_once_it_has_closed_its_sockets_does_not_wait_in_the_crash_handler() {
    for defines in [&[][..], &["TRACY_ON_DEMAND"]] {
        let folder = TempDir::new().unwrap();
        let program = program("awkward", "0.15.0", defines);
        let ran = start(&folder, &[&program, "closes-late", "crashes"]).finish();
        // It dies by itself if the client has noticed in time.
        if ![Some(134), Some(139)].contains(&ran.status) {
            ran.exits(137).says("has crashed but waits").says("Saved out.tracy");
        }
    }
}

#[test]
fn a_program_that_only_sleeps_is_not_taken_to_be_at_its_exit() {
    let folder = TempDir::new().unwrap();
    let program = program("awkward", "0.15.0", &WITHOUT_WORKERS);
    let ran = start(&folder, &[&program, "closes-early", "naps"]).finish();
    assert!(!ran.stderr.contains("shut down"), "{}", ran.stderr);
    assert_released(ran, "closes all its file descriptors");
}

#[test]
fn a_program_whose_client_cannot_be_ended_is_killed_only_at_its_exit() {
    let script =
        r#""$0" not-dumpable closes-early blocks-abort waits; echo "status $?"; ls running"#;
    for defines in [&[][..], &WITHOUT_WORKERS] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("running"), "").unwrap();
        let mut recorder =
            start(&folder, &["sh", "-c", script, &program("awkward", "0.15.0", defines)]);
        recorder.wait_for_output("cannot be read");
        // Longer than a program at its exit is left waiting.
        sleep(Duration::from_secs(2));
        fs::remove_file(folder.path().join("running")).unwrap();
        assert_eq!(recorder.finish().says("has ended but waits").stdout, "status 137\n");
    }

    // This one is at its exit before its workers are ever looked for.
    let folder = TempDir::new().unwrap();
    start(&folder, &[&awkward(), "not-dumpable", "closes-early"]).finish().exits(137);
}

#[test]
fn a_programs_own_server_is_sent_nothing() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("running"), "").unwrap();
    let mut recorder = start(&folder, &[&awkward(), "closes-early", "serves", "waits"]);
    recorder.wait_for_output("closes all its file descriptors");
    fs::remove_file(folder.path().join("running")).unwrap();
    assert_released(recorder.finish(), "could not be recorded");
}

#[test]
fn recorders_that_run_at_once_each_get_their_own_hidden_client() {
    let program = awkward();
    let folders = [(); 4].map(|()| TempDir::new().unwrap());
    let recorders = folders.each_ref().map(|folder| start(folder, &[&program, "not-dumpable"]));
    for (recorder, folder) in recorders.into_iter().zip(&folders) {
        recorder.finish().exits(7);
        assert_eq!(work_zones(folder, "out.tracy"), 1);
    }
}

#[test]
fn a_descendant_that_outlives_the_command_is_released_too() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("running"), "").unwrap();
    let mut recorder = start(&folder, &["sh", "-c", r#""$0" closes-early waits &"#, &awkward()]);
    recorder.wait_for_output("Waiting");
    fs::remove_file(folder.path().join("running")).unwrap();
    let ran = recorder.finish();
    assert!(ran.stdout == OUTPUT || !ENDS_THREADS, "{ran:?}");
}

#[test]
fn a_failed_handshake_is_reported_as_that() {
    let folder = TempDir::new().unwrap();
    let ran = start(&folder, &[&awkward(), "drops-handshake"]).finish();
    assert_released(ran.says("could not be recorded"), "the handshake with 127.0.0.1:");
}

#[test]
fn samples_without_the_expected_client_are_saved_and_the_command_still_fails() {
    let folder = TempDir::new().unwrap();
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port().to_string();
    let busy = "i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done";
    let arguments = ["record", "-o", "out.tracy", "--port", &port, "sh", "-c", busy];
    Running::start(&mut tools(folder.path(), &arguments))
        .finish()
        .exits(1)
        .says("there are only samples")
        .says(&format!("cannot listen on port {port}"));
    assert!(Contents::read(folder.path().join("out.tracy")).count(&["sample"]) > 10);
}

#[test]
fn a_port_that_is_taken_is_named_as_the_cause() {
    let folder = TempDir::new().unwrap();
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port().to_string();
    let mut command = tools(folder.path(), &["record", "--port", &port, &awkward()]);
    let ran = Running::start(&mut command).finish().exits(7);
    assert_eq!(ran.says(&format!("cannot listen on port {port}")).stdout, OUTPUT);
    holder.set_nonblocking(true).unwrap();
    assert!(holder.accept().is_err(), "the holder is a stranger");
}

#[test]
#[ignore = "needs user and network namespaces"]
fn a_program_in_another_network_exits_by_itself_with_namespaces() {
    let folder = TempDir::new().unwrap();
    let script = r#"PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec "$0""#;
    let mut command = record(folder.path(), &FLAGS);
    command.args(["unshare", "--map-root-user", "--net", "sh", "-c", script, &awkward()]);
    assert_released(Running::start(&mut command).finish(), "another network namespace");
}

#[test]
fn run_and_test_record_a_program_that_hides_its_descriptors() {
    let main = r#"
        unsafe extern "C" { fn prctl(option: i32, ...) -> i32; }
        extern "C" fn hide() { unsafe { prctl(4, 0usize) }; }
        #[used]
        #[unsafe(link_section = ".preinit_array")]
        static EARLY: extern "C" fn() = hide;
        #[cfg_attr(test, test)]
        fn main() { tracy_instrument::zone!("work"); }"#;
    let package = Package::instrumented("hidden", &[("src/main.rs", main)]);
    for (arguments, trace) in
        [(["run", "-o", "out.tracy"], "out.tracy"), (["test", "-o", "."], "test-hidden.tracy")]
    {
        start_unprivileged(&package.tools(&arguments)).finish().exits(0);
        assert_eq!(Contents::read(package.root.join(trace)).count(&["zone", "work"]), 1);
    }
}
