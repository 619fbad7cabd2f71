//! What a stop does to the system call that a thread is in.
//!
//! The kernel starts most calls again by itself. Some fail with `EINTR` instead, as if a signal had been handled,
//! and a long transfer ends early with the count so far.

use std::ffi::c_long;

use crate::linux::procfs;

/// These can be made again. Their timeout then starts anew, but they had only just begun.
const FAIL_AT_A_STOP: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_epoll_wait,
    libc::SYS_epoll_pwait,
    libc::SYS_epoll_pwait2,
    libc::SYS_rt_sigtimedwait,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_io_getevents,
    libc::SYS_io_uring_enter,
    // The rest only on a socket that has a timeout.
    libc::SYS_accept,
    libc::SYS_accept4,
    libc::SYS_connect,
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
    libc::SYS_recvmmsg,
    libc::SYS_write,
    libc::SYS_writev,
    libc::SYS_sendto,
    libc::SYS_sendmsg,
    libc::SYS_sendmmsg,
];

/// What a thread was doing when it stopped.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    OwnCode,
    InCall,
    /// It was about to wait in a system call.
    Waiting,
}

pub fn must_restart(number: u64, result: u64) -> bool {
    result as i64 == -i64::from(libc::EINTR) && FAIL_AT_A_STOP.contains(&(number as c_long))
}

/// A signal of the program's own would have cut the call short too.
pub fn has_signal_pending(thread: u32) -> bool {
    let mask = |field| u64::from_str_radix(&procfs::status(thread, field), 16).unwrap_or(0);
    (mask("SigPnd") | mask("ShdPnd")) & !(mask("SigBlk") | mask("SigIgn")) & mask("SigCgt") != 0
}
