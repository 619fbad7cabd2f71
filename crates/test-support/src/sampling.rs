//! Whether a Tracy client can take samples on this Linux machine.
//!
//! The answer comes from trying perf events, not from the recorder's own diagnosis, so that tests
//! can check the recorder against it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{hash, once, run_step};
use crate::command::run;

const PROBE_SOURCE: &str = include_str!("perf_probe.c");

/// What becomes of a client's sampler.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sampling {
    /// It takes samples.
    Works,
    /// It does not start, and the client announces no sampling period.
    DoesNotStart,
    /// It starts and announces a period, but the kernel refuses its perf events.
    Refused,
}

impl Sampling {
    /// Finds out for a client with this protocol.
    pub fn probe(protocol: u32) -> Self {
        let kernel_has_perf = Path::new("/proc/sys/kernel/perf_event_paranoid").exists();
        if !kernel_has_perf || lacks_tracefs(protocol) {
            Self::DoesNotStart
        } else if perf_events_work() {
            Self::Works
        } else {
            Self::Refused
        }
    }
}

/// Whether the client looks for tracefs and does not find it.
fn lacks_tracefs(protocol: u32) -> bool {
    const SOURCE: usize = 0;
    const TYPE: usize = 2;

    let mounts = fs::read_to_string("/proc/mounts").expect("read `/proc/mounts`");
    let is_mounted =
        |column, name| mounts.lines().any(|row| row.split(' ').nth(column) == Some(name));
    match protocol {
        // Up to Tracy 0.12.2.
        ..=74 => false,
        // Tracy 0.13.
        75..=76 => !is_mounted(SOURCE, "tracefs"),
        _ => !is_mounted(TYPE, "tracefs") && !is_mounted(TYPE, "debugfs"),
    }
}

/// A program that runs a command without what its first argument lists: `perf` and `ptrace`, which a seccomp
/// filter refuses, or with `kill` punishes, and root's `privileges`.
pub fn restrict() -> PathBuf {
    compile(include_str!("restrict.c"))
}

fn compile(source: &str) -> PathBuf {
    let folder = once(&format!("perf-probe-{}", hash(source)), |folder| {
        fs::write(folder.join("probe.c"), source).expect("write the probe");
        run_step(Command::new("cc").args(["probe.c", "-o", "probe"]).current_dir(folder));
    });
    folder.join("probe")
}

fn perf_events_work() -> bool {
    let ran = run(&mut Command::new(compile(PROBE_SOURCE)));
    match ran.status {
        Some(0) => true,
        Some(1) => false,
        _ => panic!("the perf probe failed: {ran:?}"),
    }
}
