//! Why a client takes no samples.

use std::fs;

use tracy_builder::Builder;
use tracy_trace::Warning;
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use super::translate::Peer;
use crate::wire::Dialect;
use crate::wire::welcome::Welcome;

/// The warning for a client whose sampler did not run. `peer` is absent where that is not known.
pub fn missing_samples_warning(
    builder: &Builder,
    welcome: &Welcome,
    peer: Option<Peer>,
) -> Option<Warning> {
    // A client that has a period did sample, and the program was just too short to be caught.
    if builder.sample_count() > 0 || welcome.sampling_period > 0 {
        return None;
    }
    let obstacle = match peer {
        Some(Peer::Local) => sampling_obstacle(welcome.dialect.protocol),
        Some(Peer::Remote) | None => None,
    };
    let cause = obstacle.as_deref().unwrap_or(
        "The client's sampler did not start. Run `cargo tracy doctor` on its machine; if that can \
         sample, build `tracy-client` with its `sampling` and `system-tracing` features.",
    );
    let message =
        format!("There are no samples, so time is known by zone but not by line. {cause}");
    Some(Warning::new(NO_SAMPLES_WARNING, message))
}

/// What keeps a client with this protocol from sampling on this machine, with the command that fixes it.
/// `None` if nothing is known to.
pub fn sampling_obstacle(protocol: u32) -> Option<String> {
    if cfg!(windows) {
        return Some(
            "Windows lets only an administrator sample. Run from an elevated prompt.".into(),
        );
    } else if !cfg!(target_os = "linux") {
        return Some("Tracy's client samples without special rights only on Linux.".into());
    }
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let mounts = read("/proc/mounts");
    let has_tracefs =
        mounts.lines().any(|mount| matches!(mount.split(' ').nth(2), Some("tracefs" | "debugfs")));
    let is_root = read("/proc/self/status").lines().any(|line| line.starts_with("Uid:\t0\t"));
    if !has_tracefs && Dialect::of(protocol).is_none_or(|dialect| dialect.sampling_needs_tracefs) {
        return Some("From Tracy 0.13 the client needs tracefs. Run `sudo mount -t tracefs tracefs /sys/kernel/tracing`.".into());
    }
    match read("/proc/sys/kernel/perf_event_paranoid").trim().parse::<i32>() {
        Ok(level @ 3..) if !is_root => Some(format!(
            "`perf_event_paranoid` is {level}. Run `sudo sysctl kernel.perf_event_paranoid=2`."
        )),
        Ok(_) => None,
        Err(_) => {
            Some("This kernel has no perf events. Use one built with `CONFIG_PERF_EVENTS`.".into())
        }
    }
}
