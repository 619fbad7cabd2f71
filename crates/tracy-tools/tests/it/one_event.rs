//! One event that delivers several signals saves the trace. A second Ctrl-C still quits.

use std::path::Path;

use tempfile::TempDir;
use test_support::Contents;

use crate::support::{program, run, tools, wrapped};

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/programs/stop.py");

/// Records a `case` of `mishaps` in `count` numbered folders, and stops each in this `way`.
fn record_and_stop(folder: &Path, way: &str, count: usize, case: &str) {
    let program = program("mishaps", "0.15.0", &[]);
    // The shell gives each recording a free port.
    let script = r#"port=$(echo $PORTS | cut -d ' ' -f $((${PWD##*/} % 10 + 1)))
        exec "$0" record --port $port -o out.tracy "$@""#;
    let ports: Vec<_> = (0..10).map(|_| test_support::free_port().to_string()).collect();
    let count = count.to_string();
    let driver = ["env", "--default-signal", "python3", DRIVER, way, &count, "sh", "-c", script];
    let command = tools(folder, &[&program, case, "running"]);
    run(wrapped(&driver, &command).env("PORTS", ports.join(" "))).exits(0);
}

fn count_traces(way: &str, count: usize) -> usize {
    let folder = TempDir::new().unwrap();
    record_and_stop(folder.path(), way, count, "run");
    let is_saved = |number: &usize| {
        let trace = folder.path().join(format!("{number}/out.tracy"));
        trace.exists() && !trace.with_added_extension("partial").exists() && {
            Contents::read(trace).warning_codes().contains("stopped-early")
        }
    };
    (0..count).filter(is_saved).count()
}

#[test]
fn fifty_closed_terminals_give_fifty_traces() {
    assert_eq!(count_traces("close", 50), 50);
}

#[test]
fn fifty_timeouts_give_fifty_traces() {
    assert_eq!(count_traces("timeout", 50), 50);
}

#[test]
fn a_service_managers_signals_give_a_trace() {
    assert_eq!(count_traces("service", 10), 10);
}

/// The driver waits for the message, and for the program to be gone.
#[test]
fn a_second_ctrl_c_kills_a_program_that_ignores_the_first() {
    record_and_stop(TempDir::new().unwrap().path(), "press-twice", 1, "stubborn");
}
