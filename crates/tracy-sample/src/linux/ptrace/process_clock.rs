//! The CPU clock of another process.
#![allow(unsafe_code, reason = "neither std nor rustix reads it")]

/// How long all of its threads have run, those that have ended too.
pub fn running_ns(process: u32) -> Option<i64> {
    let mut clock = 0;
    let mut time = libc::timespec::default();
    // SAFETY: each call writes only to the value that it is given.
    let is_read = unsafe {
        libc::clock_getcpuclockid(process as i32, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    is_read.then_some(time.tv_sec * 1_000_000_000 + time.tv_nsec)
}
