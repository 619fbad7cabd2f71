//! The sampler's clock, and the other that a client may use.
#![allow(unsafe_code, reason = "neither std nor rustix has `rdtsc`")]

use rustix::time::{ClockId, clock_gettime};

use crate::event::Reading;

fn nanoseconds(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// Unlike `Instant`, it is never slewed, so it keeps in step with the processor's counter.
pub fn now() -> i64 {
    nanoseconds(ClockId::MonotonicRaw)
}

/// The present reading of each clock that a client may use.
pub fn read_clocks() -> Reading {
    let read = |_| {
        let before = now();
        let ticks = ticks();
        (now() - before, before, ticks)
    };
    // We may lose the CPU between two clocks, but hardly three times running.
    let (gap, before, ticks) = (0..3).map(read).min().unwrap_or_default();
    Reading { date_ns: nanoseconds(ClockId::Realtime), monotonic_ns: before + gap / 2, ticks }
}

#[cfg(target_arch = "x86_64")]
fn ticks() -> i64 {
    // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() as i64 }
}

#[cfg(not(target_arch = "x86_64"))]
fn ticks() -> i64 {
    now()
}
