//! Process groups and sessions on Unix. All of it may be called in a signal handler.
//!
//! In a PID namespace, a group or session whose leader is outside has the id 0. Two of those cannot be told apart,
//! and count as the same.
#![allow(unsafe_code, reason = "rustix's wrappers assume that no id is 0")]

use std::os::fd::{AsRawFd, BorrowedFd};

/// Whether our group is the terminal's foreground job. `None` unless that terminal controls us.
pub fn is_in_foreground(terminal: BorrowedFd) -> Option<bool> {
    // SAFETY: neither call touches memory, and the descriptor is open.
    let (foreground, own) = unsafe { (libc::tcgetpgrp(terminal.as_raw_fd()), libc::getpgrp()) };
    (foreground >= 0).then_some(foreground == own)
}

/// `None` if the process is gone.
pub fn is_in_our_session(process: i32) -> Option<bool> {
    // SAFETY: it touches no memory.
    let (session, own) = unsafe { (libc::getsid(process), libc::getsid(0)) };
    (session >= 0).then_some(session == own)
}
