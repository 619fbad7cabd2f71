//! Finds the Tracy clients among our own descendants, and tells their state, through Linux's `/proc`.

use std::fs;
use std::io;

use super::procfs::{self, numbered_entries, read};

/// What a client calls the thread that owns its sockets.
const CLIENT_THREAD: &str = "Tracy Profiler";
/// Its other threads, as far as the kernel keeps their names.
const WORKER_THREADS: [&str; 2] = ["Tracy Symbol Wo", "Tracy DXT1"];

/// Linux's SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV, and SIGPWR, with which Tracy's crash handler stops
/// the other threads.
const CRASH_SIGNALS: [u32; 6] = [4, 6, 7, 8, 11, 30];

pub fn can_be_found() -> bool {
    procfs::is_available()
}

/// A running client. It is known by its thread, since a process that calls `exec` keeps its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client {
    pub process: u32,
    thread: u32,
}

/// Whether not even the threads of this process can be listed, as when `/proc` is mounted with `hidepid`.
pub fn is_hidden(process: u32) -> bool {
    fs::read_dir(format!("/proc/{process}/task")).is_err() && super::system::exists(process)
}

impl Client {
    pub fn all_in(process: u32) -> impl Iterator<Item = Self> {
        threads(process).map(move |thread| Self { process, thread }).filter(Self::is_running)
    }

    pub fn is_running(&self) -> bool {
        thread_name(self.process, self.thread) == CLIENT_THREAD
    }

    pub fn program(&self) -> String {
        thread_name(self.process, self.process)
    }

    /// Whether its process has this id, here or inside a PID namespace such as a sandbox's.
    pub fn has_process_id(&self, id: u64) -> bool {
        let inner_ids = status(self.process, self.process, "NSpid");
        u64::from(self.process) == id
            || inner_ids.split_whitespace().any(|inner| inner.parse() == Ok(id))
    }

    /// Whether this is its real, its effective or its saved user.
    pub fn has_user(&self, user: u32) -> bool {
        let users = status(self.process, self.thread, "Uid");
        users.split_whitespace().any(|own| own.parse() == Ok(user))
    }

    /// The value of `TRACY_PORT` that it was started with, if that can be read.
    pub fn port_variable(&self) -> Option<u16> {
        let variables = read(format!("/proc/{}/environ", self.process));
        let value = variables.split('\0').find_map(|entry| entry.strip_prefix("TRACY_PORT="))?;
        value.parse().ok().filter(|&port| port != 0)
    }

    /// Each network namespace has its own table of sockets, which anyone may look at.
    pub fn is_in_other_network(&self) -> bool {
        let own = procfs::inode("/proc/self/net/tcp");
        let its = procfs::inode(format!("/proc/{}/task/{}/net/tcp", self.process, self.thread));
        own.zip(its).is_some_and(|(own, its)| own != its)
    }

    /// By a signal or a debugger.
    pub fn is_stopped(&self) -> bool {
        status(self.process, self.thread, "State").starts_with(['T', 't'])
    }

    /// Whether the program's main thread is in a crash handler. A signal is blocked while it is handled.
    pub fn has_crashed(&self) -> bool {
        let mask = status(self.process, self.process, "SigBlk");
        let mask = u64::from_str_radix(&mask, 16).unwrap_or(0);
        // A program that blocks signals by itself blocks more of these, or none.
        CRASH_SIGNALS.into_iter().filter(|signal| mask >> (signal - 1) & 1 == 1).count() == 1
    }

    /// When its program exits, a client ends these threads before it waits for its own.
    pub fn has_workers(&self) -> bool {
        threads(self.process)
            .any(|thread| WORKER_THREADS.contains(&&*thread_name(self.process, thread)))
    }

    /// A number that stays the same for as long as the program's main thread sleeps. `None` while it runs.
    pub fn main_thread_sleeps(&self) -> Option<u64> {
        let field = |name| status(self.process, self.process, name);
        field("State").starts_with('S').then(|| field("voluntary_ctxt_switches").parse().ok())?
    }

    /// Ends the client's thread while it waits for a connection, and leaves the program running.
    pub fn end(&self) -> io::Result<()> {
        // Tracy's crash handler would wait for it forever.
        if self.has_crashed() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        return super::end_thread::end_thread(self.process, self.thread);
        #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn threads(process: u32) -> impl Iterator<Item = u32> {
    numbered_entries(format!("/proc/{process}/task"))
}

fn thread_name(process: u32, thread: u32) -> String {
    read(format!("/proc/{process}/task/{thread}/comm")).trim_end().into()
}

/// One line of a thread's status, without its name.
fn status(process: u32, thread: u32, field: &str) -> String {
    let status = read(format!("/proc/{process}/task/{thread}/status"));
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    value.unwrap_or_default().trim().into()
}
