//! What keeps a client from sampling on this machine.

use std::fs;

use tracy_sample::Method;

use crate::host::{CLIENT_THREAD, Process};
use crate::wire::welcome::Welcome;
use crate::wire::{Dialect, NeededMount};

pub const WINDOWS: &str = "Windows lets only an administrator sample. Run from an elevated prompt.";
pub const OTHER_SYSTEM: &str = "Tracy's client samples without special rights only on Linux.";
pub const NO_PERF_EVENTS: &str =
    "The kernel has no perf events. Use one built with `CONFIG_PERF_EVENTS`.";
pub const NO_TRACEFS: &str = "From Tracy 0.13 the client needs tracefs. Run `sudo mount -t tracefs tracefs /sys/kernel/tracing`.";
pub const SECCOMP: &str = "A seccomp filter, as containers and sandboxes have, refuses `perf_event_open`. \
                           Allow that call; with Docker, add `--cap-add PERFMON`.";
const MISNAMED_TRACEFS: &str = "Tracy 0.13 finds tracefs only if the source of its mount is `tracefs`. \
                                Mount it again with `sudo mount -t tracefs tracefs FOLDER`.";

/// A client's process, as it was at the connection.
pub struct LocalClient {
    /// The variable that turns its sampler off, if one is set.
    pub switched_off_by: Option<&'static str>,
    pub mounts: String,
    /// `None` if that cannot be seen, or its tracing has ended.
    pub has_perf_events: Option<bool>,
    pub has_own_seccomp_filter: bool,
}

impl LocalClient {
    /// `None` if no process here has the client's id and its thread, as when loopback is a tunnel.
    pub fn find(welcome: &Welcome) -> Option<Self> {
        let process = Process::new(welcome.process_id);
        if !process.has_thread_named(CLIENT_THREAD) {
            return None;
        }
        let tracing_switch = welcome.dialect.tracing_switch.then_some("TRACY_NO_SYS_TRACE");
        let mut switches = ["TRACY_NO_SAMPLING"].into_iter().chain(tracing_switch);
        let is_on =
            |name: &&str| process.variable(name).is_some_and(|value| value.starts_with('1'));
        // That thread closes the events as it ends.
        let is_tracing = |&found: &bool| found || process.has_thread_named("Tracy Sampling");
        Some(Self {
            switched_off_by: switches.find(is_on),
            mounts: process.mounts(),
            has_perf_events: process.has_perf_events().filter(is_tracing),
            has_own_seccomp_filter: process.seccomp_filters() > Process::own().seccomp_filters(),
        })
    }
}

/// What keeps a client with this protocol from sampling on this machine, with the command that fixes it.
/// `None` if nothing does. On Linux this asks the kernel for a perf event, as the client would. On Windows
/// it takes the user to be no administrator.
pub fn sampling_obstacle(protocol: u32) -> Option<String> {
    if cfg!(windows) {
        return Some(WINDOWS.into());
    } else if !cfg!(target_os = "linux") {
        return Some(OTHER_SYSTEM.into());
    }
    let obstacle = tracing_obstacle(protocol, &Process::own().mounts());
    obstacle.map(Into::into).or_else(refusal)
}

/// Why the client's tracing does not start at all.
pub fn tracing_obstacle(protocol: u32, mounts: &str) -> Option<&'static str> {
    if paranoid_level().is_none() {
        return Some(NO_PERF_EVENTS);
    }
    missing_mount(protocol, mounts)
}

fn missing_mount(protocol: u32, mounts: &str) -> Option<&'static str> {
    const SOURCE: usize = 0;
    const TYPE: usize = 2;
    let has = |column, name| mounts.lines().any(|mount| mount.split(' ').nth(column) == Some(name));
    let needed = Dialect::of(protocol).map(|dialect| dialect.needed_mount);
    match needed.unwrap_or(NeededMount::TracefsOrDebugfs) {
        NeededMount::Nothing => None,
        NeededMount::SourceTracefs if has(SOURCE, "tracefs") => None,
        NeededMount::SourceTracefs if has(TYPE, "tracefs") => Some(MISNAMED_TRACEFS),
        NeededMount::TracefsOrDebugfs if has(TYPE, "tracefs") || has(TYPE, "debugfs") => None,
        _ => Some(NO_TRACEFS),
    }
}

/// Why the kernel refuses perf events to this process and its children, if it does.
pub fn refusal() -> Option<String> {
    let refusal =
        tracy_sample::try_method(Method::Perf).err().filter(|_| tracy_sample::IS_SUPPORTED)?;
    Some(format!("The client needs perf events, but {refusal}."))
}

fn paranoid_level() -> Option<i32> {
    fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok()?.trim().parse().ok()
}

#[test]
fn each_client_looks_for_its_own_kind_of_mount() {
    let causes = |mounts| [74, 76, 82, 83].map(|protocol| missing_mount(protocol, mounts));
    let none = Some(NO_TRACEFS);
    assert_eq!(causes("proc /proc proc rw 0 0"), [None, none, none, none]);
    assert_eq!(causes("tracefs /sys/kernel/tracing tracefs rw 0 0"), [None; 4]);
    assert_eq!(causes("debugfs /sys/kernel/debug debugfs rw 0 0"), [None, none, None, None]);
    assert_eq!(causes("nodev /t tracefs rw 0 0"), [None, Some(MISNAMED_TRACEFS), None, None]);
}
