//! A thread that we are attached to.
#![allow(unsafe_code, reason = "neither std nor rustix has `ptrace`")]

use std::ffi::c_long;
use std::io;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

/// The general registers have this many words on x86-64, and 34 on AArch64.
const REGISTER_WORDS: usize = if cfg!(target_arch = "x86_64") { 27 } else { 34 };
const INTERRUPTED: i32 = libc::SIGTRAP | libc::PTRACE_EVENT_STOP << 8;

/// As the kernel lays them out.
pub type Words = [u64; REGISTER_WORDS];

#[derive(Clone, Copy)]
pub struct Tracee(pub u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// The one that we asked for.
    Ours,
    /// It was about to get this signal.
    Signal(i32),
    /// Its whole process is being stopped, as by Ctrl-Z.
    JobControl,
}

pub enum State {
    Running,
    Stopped(Stop),
    Exited,
    /// No thread of ours has this id.
    Gone,
}

impl Tracee {
    /// Attaches, and asks the thread to stop.
    pub fn interrupt(thread: u32) -> io::Result<Self> {
        let tracee = Self(thread);
        tracee.request(libc::PTRACE_SEIZE as c_long, 0, 0)?;
        tracee.ask_to_stop();
        Ok(tracee)
    }

    /// Fails only if it has died or changed its id, which [`Self::state`] will tell.
    pub fn ask_to_stop(self) {
        let _ = self.request(libc::PTRACE_INTERRUPT as c_long, 0, 0);
    }

    /// It only looks. A signal whose stop we had taken would be lost if we were killed.
    pub fn state(self) -> State {
        match self.wait(WaitIdOptions::NOWAIT | WaitIdOptions::STOPPED) {
            Ok(None) => State::Running,
            Ok(Some(status)) => match status.trapping_signal() {
                Some(INTERRUPTED) => State::Stopped(Stop::Ours),
                Some(signal @ ..=0xff) => State::Stopped(Stop::Signal(signal)),
                Some(_) => State::Stopped(Stop::JobControl),
                None if status.stopped() => State::Gone,
                None => State::Exited,
            },
            Err(_) => State::Gone,
        }
    }

    /// Until this is called for one that has exited, its own parent cannot collect it.
    pub fn collect(self) {
        let _ = self.wait(WaitIdOptions::empty());
    }

    fn wait(self, options: WaitIdOptions) -> io::Result<Option<rustix::process::WaitIdStatus>> {
        let thread = Pid::from_raw(self.0 as i32).ok_or(io::ErrorKind::NotFound)?;
        Ok(waitid(WaitId::Pid(thread), options | WaitIdOptions::EXITED | WaitIdOptions::NOHANG)?)
    }

    /// Lets it go on as if it had not been stopped. That fails if it was killed meanwhile.
    pub fn detach(self, stop: Stop) -> io::Result<()> {
        let signal = if let Stop::Signal(signal) = stop { signal } else { 0 };
        self.request(libc::PTRACE_DETACH as c_long, 0, signal as usize)
    }

    /// `None` for a 32-bit program too.
    pub fn registers(self) -> Option<Words> {
        let mut words = [0; REGISTER_WORDS];
        let size =
            self.transfer(libc::PTRACE_GETREGSET as c_long, libc::NT_PRSTATUS, &mut words).ok()?;
        (size == size_of::<Words>()).then_some(words)
    }

    pub fn set_registers(self, mut words: Words) -> Option<()> {
        self.transfer(libc::PTRACE_SETREGSET as c_long, libc::NT_PRSTATUS, &mut words)
            .ok()
            .map(drop)
    }

    /// Sets which system call the kernel takes the thread to be in.
    #[cfg(target_arch = "aarch64")]
    pub fn set_call_number(self, number: i32) -> Option<()> {
        const NT_ARM_SYSTEM_CALL: i32 = 0x404;
        self.transfer(libc::PTRACE_SETREGSET as c_long, NT_ARM_SYSTEM_CALL, &mut [number])
            .ok()
            .map(drop)
    }

    /// Reads or writes a set of registers, and returns its size. `T` must be a plain number.
    fn transfer<T: Copy>(self, request: c_long, set: i32, values: &mut [T]) -> io::Result<usize> {
        let mut buffer =
            libc::iovec { iov_base: values.as_mut_ptr().cast(), iov_len: size_of_val(values) };
        self.request(request, set as usize, (&raw mut buffer).expose_provenance())?;
        Ok(buffer.iov_len)
    }

    fn request(self, request: c_long, address: usize, data: usize) -> io::Result<()> {
        // SAFETY: only the requests of `transfer` touch our memory, within the buffer that it describes.
        match unsafe {
            libc::syscall(libc::SYS_ptrace, request, c_long::from(self.0), address, data)
        } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
