//! Ends the thread of a Tracy client that waits for a connection, or for data, that cannot come.
//!
//! At its exit a program joins that thread, and so would wait forever. Killing the program would lose its
//! exit status and its buffered output. Instead, `ptrace` turns the thread's next `poll` or `recv` into
//! `exit`. The client holds no lock there, and the program runs on without it.
#![allow(unsafe_code, reason = "neither std nor rustix has `ptrace`")]

use std::ffi::{c_int, c_long};
use std::io;
use std::time::{Duration, Instant};

use super::procfs::read;

/// A waiting client calls `poll` every 10 ms.
const TIMEOUT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_micros(200);
/// A client whose socket is closed in the middle of a read repeats `recv` forever.
const WAITS: [c_long; 3] = [libc::SYS_poll, libc::SYS_ppoll, libc::SYS_recvfrom];
/// How a stop at a system call is reported, with `PTRACE_O_TRACESYSGOOD`.
const SYSCALL_STOP: c_int = libc::SIGTRAP | 0x80;
/// Offsets in the saved registers.
const CALL_NUMBER: usize = libc::ORIG_RAX as usize * size_of::<c_long>();
const CALL_RESULT: usize = libc::RAX as usize * size_of::<c_long>();

pub fn end_thread(process: u32, thread: u32) -> io::Result<()> {
    // glibc's join waits for the kernel. musl's waits for code in the thread that would never run.
    let libraries = read(format!("/proc/{process}/maps"));
    if !libraries.contains("/libc.so.6") && !libraries.contains("/libc-2.") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let thread = Tracee(thread.try_into().map_err(io::Error::other)?);
    // The kernel detaches when the tracing thread ends, whatever went wrong.
    let tracer = std::thread::Builder::new().spawn(move || thread.exit_at_next_wait())?;
    tracer.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))
}

struct Tracee(libc::pid_t);

impl Tracee {
    fn exit_at_next_wait(&self) -> io::Result<()> {
        let deadline = Instant::now() + TIMEOUT;
        self.request(libc::PTRACE_SEIZE as c_long, 0, libc::PTRACE_O_TRACESYSGOOD as usize)?;
        self.request(libc::PTRACE_INTERRUPT as c_long, 0, 0)?;
        loop {
            let status = self.next_stop(deadline)?;
            let is_at_call = libc::WSTOPSIG(status) == SYSCALL_STOP;
            if is_at_call && self.is_entering_wait()? {
                self.request(
                    libc::PTRACE_POKEUSER as c_long,
                    CALL_NUMBER,
                    libc::SYS_exit as usize,
                )?;
                return self.request(libc::PTRACE_DETACH as c_long, 0, 0);
            }
            // A signal that was meant for the program must still reach it.
            let is_signal = !is_at_call && status >> 16 == 0;
            let signal = if is_signal { libc::WSTOPSIG(status) } else { 0 };
            self.request(libc::PTRACE_SYSCALL as c_long, 0, signal as usize)?;
        }
    }

    fn is_entering_wait(&self) -> io::Result<bool> {
        // The kernel stores this result before it runs a call.
        let is_entering = self.register(CALL_RESULT)? == -c_long::from(libc::ENOSYS);
        Ok(is_entering && WAITS.contains(&self.register(CALL_NUMBER)?))
    }

    fn next_stop(&self, deadline: Instant) -> io::Result<c_int> {
        while Instant::now() < deadline {
            let mut status = 0;
            // SAFETY: the call writes one integer to `status`.
            match unsafe { libc::waitpid(self.0, &mut status, libc::__WALL | libc::WNOHANG) } {
                -1 => return Err(io::Error::last_os_error()),
                0 => std::thread::sleep(POLL_INTERVAL),
                _ if libc::WIFSTOPPED(status) => return Ok(status),
                _ => return Err(io::ErrorKind::NotFound.into()),
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    fn register(&self, offset: usize) -> io::Result<c_long> {
        let mut value: c_long = 0;
        let destination = (&raw mut value).expose_provenance();
        self.request(libc::PTRACE_PEEKUSER as c_long, offset, destination)?;
        Ok(value)
    }

    fn request(&self, request: c_long, address: usize, data: usize) -> io::Result<()> {
        let thread = c_long::from(self.0);
        // SAFETY: of the requests in this file only `PEEKUSER` touches our memory, where it writes the
        // one word that `register` provides.
        match unsafe { libc::syscall(libc::SYS_ptrace, request, thread, address, data) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
