//! Whether the system allows a method, and why not.
#![allow(unsafe_code, reason = "neither std nor rustix has `fork` or `ptrace`")]

use std::io;
use std::path::Path;

use super::{perf, procfs};
use crate::options::{Method, Refusal};

/// Tries a method as it would be used on a child of this process.
pub fn try_method(method: Method) -> Result<(), Refusal> {
    if method == Method::Ptrace && !Path::new("/proc/self/schedstat").exists() {
        let cause = "`/proc` has no `schedstat`, which sampling through `ptrace` needs";
        return Err(refusal(cause, "mount `/proc`, and use a kernel with `CONFIG_SCHED_INFO`"));
    }
    // Another thread that collects orphans can take the child's status first.
    let Some(status) = (0..3).find_map(|_| try_in_child(method)) else { return Ok(()) };
    match if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { libc::EPERM } {
        0 => Ok(()),
        code => Err(explain(method, &io::Error::from_raw_os_error(code))),
    }
}

/// In a child, because a seccomp filter may kill the caller. Returns the child's wait status.
fn try_in_child(method: Method) -> Option<i32> {
    let mut status = 0;
    // SAFETY: the child makes only system calls, as it must after `fork`. `status` outlives its call.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            let works = match method {
                Method::Perf => perf::can_open(),
                Method::Ptrace => {
                    libc::syscall(
                        libc::SYS_ptrace,
                        libc::PTRACE_TRACEME as usize,
                        0usize,
                        0usize,
                        0usize,
                    ) == 0
                }
            };
            libc::_exit(if works { 0 } else { *libc::__errno_location() });
        }
        (child > 0 && libc::waitpid(child, &mut status, 0) == child).then_some(status)
    }
}

fn refusal(cause: impl Into<String>, fix: &str) -> Refusal {
    Refusal { cause: cause.into(), fix: fix.into() }
}

fn setting(name: &str) -> Option<i32> {
    procfs::read(format!("/proc/sys/kernel/{name}")).trim().parse().ok()
}

fn is_filtered() -> bool {
    procfs::status(std::process::id(), "Seccomp") == "2"
}

fn explain(method: Method, error: &io::Error) -> Refusal {
    let is_root = rustix::process::geteuid().is_root();
    match (method, setting("perf_event_paranoid"), setting("yama/ptrace_scope")) {
        (Method::Perf, None, _) => {
            refusal("the kernel has no perf events", "use one built with `CONFIG_PERF_EVENTS`")
        }
        (Method::Perf, Some(level @ 3..), _) if !is_root => refusal(
            format!("`perf_event_paranoid` is {level}, which refuses `perf_event_open`"),
            "`sudo sysctl kernel.perf_event_paranoid=2` allows it",
        ),
        (Method::Perf, ..) if is_filtered() => refusal(
            "a seccomp filter refuses `perf_event_open`",
            "with Docker, `--cap-add PERFMON` allows it",
        ),
        (Method::Ptrace, _, Some(level @ 2..)) => refusal(
            format!("`ptrace_scope` is {level}, which refuses `ptrace`"),
            "`sudo sysctl kernel.yama.ptrace_scope=1` allows it",
        ),
        (Method::Ptrace, ..) if procfs::is_traced(std::process::id()) => {
            refusal("a debugger traces this command and its children", "run it without one")
        }
        (Method::Ptrace, ..) if is_filtered() => refusal(
            "a seccomp filter refuses `ptrace`",
            "with Docker, `--cap-add SYS_PTRACE` allows it",
        ),
        _ => failure(method, error),
    }
}

/// For a method that the system allows, but that failed all the same.
pub fn failure(method: Method, error: &io::Error) -> Refusal {
    let call = if method == Method::Perf { "perf_event_open" } else { "ptrace" };
    let fix = match error.raw_os_error() {
        Some(libc::EMFILE) => "raise `ulimit -n`",
        _ if error.kind() == io::ErrorKind::OutOfMemory => "raise `ulimit -l`",
        _ => "check for a security module or a sandbox",
    };
    refusal(format!("`{call}` failed: {error}"), fix)
}

/// Why a process that we did not start is closed to a method that the system allows.
pub fn explain_attach(method: Method, process: u32, error: &io::Error) -> Refusal {
    let own_user = rustix::process::geteuid().as_raw().to_string();
    let is_own = procfs::status(process, "Uid").split_whitespace().all(|user| user == own_user);
    match error.kind() {
        io::ErrorKind::NotFound => refusal(
            format!("there is no process {process}"),
            "`pgrep NAME` gives a running one's id",
        ),
        io::ErrorKind::ResourceBusy => {
            refusal(format!("a debugger is attached to process {process}"), "detach it first")
        }
        io::ErrorKind::PermissionDenied if !is_own => {
            refusal(format!("process {process} is another user's"), "run the command as that user")
        }
        io::ErrorKind::PermissionDenied
            if method == Method::Ptrace && setting("yama/ptrace_scope") == Some(1) =>
        {
            refusal(
                "`ptrace_scope` is 1, which allows `ptrace` only on our own children",
                "start the program with `record -- COMMAND`",
            )
        }
        io::ErrorKind::PermissionDenied => refusal(
            format!("process {process} is not dumpable, or is in a sandbox of its own"),
            "run the command as root",
        ),
        _ => failure(method, error),
    }
}
