//! Opening one perf event.
#![allow(unsafe_code, reason = "neither std nor rustix has `perf_event_open`")]

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};

use perf_event_open_sys::bindings::{self as sys, perf_event_attr};

use crate::linux::arch::PERF_MASK;

/// What to ask the kernel for.
#[derive(Clone, Copy)]
pub struct Config {
    pub period_ns: u64,
    pub stack_bytes: u32,
    /// Sampling begins when a child runs its program, and not at once.
    pub waits_for_exec: bool,
    /// Whether a sample is taken in the kernel too. It then has the registers with which the program entered it.
    pub sees_kernel: bool,
    /// Whether reading the event tells how many records were lost. That needs Linux 6.0.
    pub counts_lost: bool,
}

impl Config {
    fn attributes(self) -> perf_event_attr {
        let mut event = perf_event_attr {
            type_: sys::PERF_TYPE_SOFTWARE,
            size: size_of::<perf_event_attr>() as u32,
            config: sys::PERF_COUNT_SW_CPU_CLOCK.into(),
            sample_type: u64::from(
                sys::PERF_SAMPLE_TID
                    | sys::PERF_SAMPLE_TIME
                    | sys::PERF_SAMPLE_REGS_USER
                    | sys::PERF_SAMPLE_STACK_USER,
            ),
            read_format: if self.counts_lost { sys::PERF_FORMAT_LOST.into() } else { 0 },
            sample_regs_user: PERF_MASK,
            sample_stack_user: self.stack_bytes,
            clockid: libc::CLOCK_MONOTONIC_RAW,
            ..perf_event_attr::default()
        };
        event.sample_period = self.period_ns;
        event.set_disabled(self.waits_for_exec.into());
        event.set_enable_on_exec(self.waits_for_exec.into());
        event.set_exclude_kernel((!self.sees_kernel).into());
        event.set_exclude_hv(1);
        event.set_inherit(1);
        event.set_use_clockid(1);
        event.set_sample_id_all(1);
        event.set_mmap(1);
        event.set_mmap2(1);
        event.set_comm(1);
        event.set_comm_exec(1);
        event.set_task(1);
        event.set_context_switch(1);
        event
    }

    /// Thread 0 is the caller, and without a CPU the event follows the thread to all.
    pub fn open(self, thread: u32, cpu: Option<u32>) -> io::Result<File> {
        let cpu = cpu.map_or(-1, |cpu| cpu as i32);
        let flags = sys::PERF_FLAG_FD_CLOEXEC.into();
        // SAFETY: the attributes are whole, and hold no pointer.
        match unsafe {
            perf_event_open_sys::perf_event_open(
                &mut self.attributes(),
                thread as i32,
                cpu,
                -1,
                flags,
            )
        } {
            ..0 => Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new, so nothing else owns it.
            descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
        }
    }
}

/// Makes `event` write into the ring of `owner`, which is on the same CPU.
pub fn share_ring(event: &File, owner: &File) -> io::Result<()> {
    // SAFETY: the request takes a descriptor, and touches no memory.
    match unsafe { perf_event_open_sys::ioctls::SET_OUTPUT(event.as_raw_fd(), owner.as_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// It allocates nothing, so it may be called after `fork`. `errno` has the reason for a failure.
pub fn can_open() -> bool {
    let config = Config {
        period_ns: 1_000_000,
        stack_bytes: 8,
        waits_for_exec: true,
        sees_kernel: false,
        counts_lost: false,
    };
    config.open(0, None).is_ok()
}
