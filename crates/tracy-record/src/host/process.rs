//! A process, as `/proc` shows it. What cannot be read counts as absent.

use std::fs;
use std::io;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
use super::linux::FUTEX_CALL;
#[cfg(not(target_os = "linux"))]
use super::other::FUTEX_CALL;

/// What a client calls the thread that owns its sockets.
pub const CLIENT_THREAD: &str = "Tracy Profiler";
/// Its other threads that last until its end, as far as the kernel keeps their names.
pub const WORKER_THREADS: [&str; 2] = ["Tracy Symbol Wo", "Tracy DXT1"];
/// `futex` and `futex_time64` in a 32-bit program, on x86 and on Arm.
const FUTEX_CALLS_32_BIT: [i64; 2] = [240, 422];

/// A process on this machine.
pub struct Process(PathBuf);

impl Process {
    /// It need not exist.
    pub fn new(id: u64) -> Self {
        Self(format!("/proc/{id}").into())
    }

    pub(crate) fn own() -> Self {
        Self("/proc/self".into())
    }

    fn read(&self, file: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.0.join(file)).unwrap_or_default()).into()
    }

    /// Their ids.
    pub fn threads(&self) -> Vec<u32> {
        let entries = fs::read_dir(self.0.join("task")).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    /// The first 15 bytes of it.
    pub fn thread_name(&self, thread: u32) -> String {
        self.read(&format!("task/{thread}/comm")).trim_end().into()
    }

    pub(crate) fn has_thread_named(&self, name: &str) -> bool {
        self.threads().into_iter().any(|thread| self.thread_name(thread) == name)
    }

    /// The id of the thread whose end `thread` seems to wait for. `pthread_join` sleeps on a shared futex
    /// that holds that id.
    pub(crate) fn joined_by(&self, thread: u32) -> io::Result<Option<u32>> {
        let call = fs::read_to_string(self.0.join(format!("task/{thread}/syscall")))?;
        Ok(shared_futex_value(&call))
    }

    /// Whether `thread` waits for a lock or for another thread. `None` if that cannot be told.
    pub fn waits_on_futex(&self, thread: u32) -> Option<bool> {
        let call = self.read(&format!("task/{thread}/syscall"));
        let own = FUTEX_CALL?;
        let number = call.split_whitespace().next()?.parse();
        Some(number.is_ok_and(|number| number == own || FUTEX_CALLS_32_BIT.contains(&number)))
    }

    /// The value that it was started with.
    pub fn variable(&self, name: &str) -> Option<String> {
        let all = self.read("environ");
        Some(all.split('\0').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))?.into())
    }

    /// One line of a thread's status, without its name.
    pub fn thread_status(&self, thread: u32, field: &str) -> String {
        self.field(&format!("task/{thread}/status"), field)
    }

    fn field(&self, file: &str, name: &str) -> String {
        let lines = self.read(file);
        let value = lines.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or_default().trim().into()
    }

    /// `None` if its files cannot be listed.
    pub(crate) fn has_perf_events(&self) -> Option<bool> {
        let files = fs::read_dir(self.0.join("fd")).ok()?.flatten();
        let mut targets = files.filter_map(|file| fs::read_link(file.path()).ok());
        Some(targets.any(|target| target.as_os_str() == "anon_inode:[perf_event]"))
    }

    pub(crate) fn mounts(&self) -> String {
        self.read("mounts")
    }

    pub(crate) fn seccomp_filters(&self) -> u32 {
        // Kernels before 5.9 do not count them.
        let mode = || self.status_number("Seccomp").map(|mode| mode.min(1));
        self.status_number("Seccomp_filters").or_else(mode).unwrap_or(0)
    }

    fn status_number(&self, field: &str) -> Option<u32> {
        self.field("status", field).split_whitespace().next()?.parse().ok()
    }
}

/// `call` is a system call's number and its arguments.
fn shared_futex_value(call: &str) -> Option<u32> {
    const WAIT: u64 = 0;
    const WAIT_BITSET: u64 = 9;
    const REALTIME_CLOCK: u64 = 256;
    let mut words = call.split(' ');
    if words.next()?.parse::<i64>().ok()? != FUTEX_CALL? {
        return None;
    }
    let number = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let operation = number(words.nth(1)?)? & !REALTIME_CLOCK;
    let value = number(words.next()?)?;
    [WAIT, WAIT_BITSET].contains(&operation).then_some(value as u32)
}
