//! Interrupting, killing and looking for a process by its id, on every system.

use std::fs;
use std::process::Command;

use crate::client::compile_plain;
use crate::command::{Ran, run};

/// Sends SIGINT. On Windows this is Ctrl-C, which all processes on its console get.
#[track_caller]
pub(crate) fn interrupt(process: u32) {
    if cfg!(windows) { on_windows("ctrl-c", process) } else { signal("INT", process) }.exits(0);
}

/// Ends a process at once, with the status 137 on Windows too.
#[track_caller]
pub fn kill(process: u32) {
    if cfg!(windows) { on_windows("kill", process) } else { signal("KILL", process) }.exits(0);
}

/// Whether a process has yet to end. In a container, nothing may collect one that has.
pub fn is_running(process: u32) -> bool {
    if cfg!(windows) {
        on_windows("find", process).status == Some(0)
    } else if cfg!(target_os = "linux") {
        fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
    } else {
        let state =
            run(Command::new("ps").args(["-o", "stat=", "-p", &process.to_string()])).stdout;
        !state.is_empty() && !state.contains('Z')
    }
}

pub(crate) fn signal(name: &str, process: u32) -> Ran {
    run(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]))
}

fn on_windows(action: &str, process: u32) -> Ran {
    let control = compile_plain("control", include_str!("control.cpp"));
    run(Command::new(control).args([action, &process.to_string()]))
}
