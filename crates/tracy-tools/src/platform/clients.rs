//! Finds the Tracy clients among our own descendants, and tells their state, through Linux's `/proc`.

use std::fs;
use std::io;

use tracy_record::{CLIENT_THREAD, Process, WORKER_THREADS};
use tracy_trace::conventions::is_profiler_thread;

use super::procfs;

/// Linux's SIGILL, SIGBUS, SIGFPE and SIGSEGV, as a mask of `/proc`.
const FAULTS: u64 = signal_bit(4) | signal_bit(7) | signal_bit(8) | signal_bit(11);
const ABORT: u64 = signal_bit(6);

const fn signal_bit(signal: u32) -> u64 {
    1 << (signal - 1)
}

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

/// Whether any thread of this process has not exited.
pub fn is_running(process: u32) -> bool {
    let host = Process::new(process.into());
    host.threads()
        .into_iter()
        .any(|thread| host.thread_status(thread, "State").starts_with(|state| state != 'Z'))
}

impl Client {
    pub fn all_in(process: u32) -> impl Iterator<Item = Self> {
        let threads = Process::new(process.into()).threads().into_iter();
        threads.map(move |thread| Self { process, thread }).filter(Self::is_running)
    }

    fn host(&self) -> Process {
        Process::new(self.process.into())
    }

    fn status(&self, field: &str) -> String {
        self.host().thread_status(self.thread, field)
    }

    pub fn is_running(&self) -> bool {
        self.host().thread_name(self.thread) == CLIENT_THREAD
    }

    pub fn program(&self) -> String {
        self.host().thread_name(self.process)
    }

    /// Whether its process has this id, here or inside a PID namespace such as a sandbox's.
    pub fn has_process_id(&self, id: u64) -> bool {
        let inner_ids = self.status("NStgid");
        u64::from(self.process) == id
            || inner_ids.split_whitespace().any(|inner| inner.parse() == Ok(id))
    }

    /// Whether this is its real, its effective or its saved user.
    pub fn has_user(&self, user: u32) -> bool {
        self.status("Uid").split_whitespace().any(|own| own.parse() == Ok(user))
    }

    /// The value of `TRACY_PORT` that it was started with, if that can be read.
    pub fn port_variable(&self) -> Option<u16> {
        self.host().variable("TRACY_PORT")?.parse().ok().filter(|&port| port != 0)
    }

    /// Each network namespace has its own table of sockets, which anyone may look at.
    pub fn is_in_other_network(&self) -> bool {
        let own = procfs::inode("/proc/self/net/tcp");
        let its = procfs::inode(format!("/proc/{}/task/{}/net/tcp", self.process, self.thread));
        own.zip(its).is_some_and(|(own, its)| own != its)
    }

    /// By a signal or a debugger.
    pub fn is_stopped(&self) -> bool {
        self.status("State").starts_with(['T', 't'])
    }

    /// Whether a thread is in Tracy's crash handler. That gives up SIGABRT at once and keeps the other
    /// signals, and the one that it handles is blocked meanwhile.
    pub fn has_crashed(&self) -> bool {
        let host = self.host();
        let mask = |thread, field| {
            let signals = u64::from_str_radix(&host.thread_status(thread, field), 16);
            signals.unwrap_or(0) & (FAULTS | ABORT)
        };
        mask(self.thread, "SigCgt") == FAULTS
            && host.threads().into_iter().any(|thread| mask(thread, "SigBlk").count_ones() == 1)
    }

    /// When its program exits, a client ends these threads before it waits for its own.
    pub fn has_workers(&self) -> bool {
        let host = self.host();
        host.threads()
            .into_iter()
            .any(|thread| WORKER_THREADS.contains(&&*host.thread_name(thread)))
    }

    /// How often the client's own thread has gone to sleep, or `None` while it runs.
    pub fn sleeps(&self) -> Option<u64> {
        self.sleeps_of(self.thread)
    }

    /// The same for the program's threads together.
    pub fn program_sleeps(&self) -> Option<u64> {
        let host = self.host();
        let threads = host.threads().into_iter();
        (threads.filter(|&thread| !is_profiler_thread(&host.thread_name(thread))))
            .map(|thread| self.sleeps_of(thread))
            .sum()
    }

    /// Whether a thread of the program may be waiting for the client's. One that sleeps or reads is not.
    pub fn may_be_joined(&self) -> bool {
        let host = self.host();
        host.threads().into_iter().any(|thread| host.waits_on_futex(thread).unwrap_or(true))
    }

    fn sleeps_of(&self, thread: u32) -> Option<u64> {
        let field = |name| self.host().thread_status(thread, name);
        let is_asleep = field("State").starts_with(['S', 'Z']);
        is_asleep.then(|| field("voluntary_ctxt_switches").parse().ok())?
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
