//! The client's clocks and its perf events, tried as it would try them.
#![allow(unsafe_code, reason = "neither std nor rustix has `rdtsc`, `fork` or `perf_event_open`")]

use std::io;

use rustix::time::{ClockId, clock_gettime};

#[allow(clippy::unnecessary_cast, reason = "it has 32 bits on some machines")]
pub const FUTEX_CALL: Option<i64> = Some(libc::SYS_futex as i64);

/// The present reading of each clock that a client may use, in that clock's ticks.
pub fn client_clocks() -> Vec<i64> {
    let raw = clock_gettime(ClockId::MonotonicRaw);
    let fallback = raw.tv_sec * 1_000_000_000 + raw.tv_nsec;
    [Some(fallback), time_stamp_counter()].into_iter().flatten().collect()
}

#[cfg(target_arch = "x86_64")]
fn time_stamp_counter() -> Option<i64> {
    // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
    Some(unsafe { std::arch::x86_64::_rdtsc() } as i64)
}

#[cfg(not(target_arch = "x86_64"))]
fn time_stamp_counter() -> Option<i64> {
    None
}

/// The first version of the kernel's `perf_event_attr`.
#[repr(C)]
#[derive(Default)]
struct PerfEvent {
    kind: u32,
    size: u32,
    config: u64,
    period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    unused: [u64; 2],
}

/// Why the kernel refuses to sample a child of this process, if it does.
pub fn perf_event_error() -> Option<io::Error> {
    // Another thread that collects orphans can take the child's status first.
    let status = (0..3).find_map(|_| try_perf_event_in_child())?;
    let code = if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { libc::EPERM };
    (code != 0).then(|| io::Error::from_raw_os_error(code))
}

/// In a child, because a seccomp filter may kill the caller. Returns the child's wait status.
fn try_perf_event_in_child() -> Option<i32> {
    const SOFTWARE: u32 = 1;
    const DISABLED: u64 = 1;
    const EXCLUDE_KERNEL: u64 = 1 << 5;
    let flags = DISABLED | EXCLUDE_KERNEL;
    let event = PerfEvent {
        kind: SOFTWARE,
        size: size_of::<PerfEvent>() as u32,
        period: 1_000_000,
        // These are bit fields.
        flags: if cfg!(target_endian = "big") { flags.reverse_bits() } else { flags },
        ..PerfEvent::default()
    };
    let mut status = 0;
    // SAFETY: the child makes only system calls, as it must after `fork`. Both pointers outlive their calls.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            let file =
                libc::syscall(libc::SYS_perf_event_open, &raw const event, 0, -1, -1, 0usize);
            libc::_exit(if file < 0 { *libc::__errno_location() } else { 0 });
        }
        (child > 0 && libc::waitpid(child, &mut status, 0) == child).then_some(status)
    }
}
