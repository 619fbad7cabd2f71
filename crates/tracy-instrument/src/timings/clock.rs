//! Ticks of the CPU's counter where its rate is constant, and nanoseconds of `Instant` elsewhere.

#![allow(unsafe_code, reason = "std has no safe way to read the counter")]

use std::sync::OnceLock;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Clock {
    has_counter: bool,
    origin: Instant,
}

impl Clock {
    /// The process's clock. It does not allocate.
    pub fn get() -> Self {
        static CLOCK: OnceLock<Clock> = OnceLock::new();
        *CLOCK.get_or_init(|| Self { has_counter: has_counter(), origin: Instant::now() })
    }

    #[inline]
    pub fn ticks(&self) -> u64 {
        if self.has_counter { counter() } else { self.age().as_nanos() as u64 }
    }

    /// The time since the first zone or snapshot.
    #[cold]
    pub fn age(&self) -> Duration {
        self.origin.elapsed()
    }

    /// Measured once, so that a zone that did not run has equal figures in two snapshots.
    pub fn nanoseconds_per_tick(&self) -> f64 {
        static RATE: OnceLock<f64> = OnceLock::new();
        if !self.has_counter {
            return 1.0;
        }
        *RATE.get_or_init(|| {
            let (start, start_ticks) = read_both_clocks();
            std::thread::sleep(Duration::from_millis(1));
            let (end, end_ticks) = read_both_clocks();
            (end - start).as_nanos() as f64 / end_ticks.wrapping_sub(start_ticks).max(1) as f64
        })
    }
}

/// `Instant` and the counter at one moment: of several samples, the one that was interrupted least.
fn read_both_clocks() -> (Instant, u64) {
    let samples = [(); 16].map(|()| (counter(), Instant::now(), counter()));
    let width = |&(before, _, after): &(u64, Instant, u64)| after.wrapping_sub(before);
    let best = samples.into_iter().min_by_key(width).unwrap_or(samples[0]);
    let (before, instant, _) = best;
    (instant, before.wrapping_add(width(&best) / 2))
}

fn has_counter() -> bool {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    {
        use std::arch::x86_64::__cpuid;
        const POWER_MANAGEMENT: u32 = 0x8000_0007;
        const INVARIANT_TSC: u32 = 1 << 8;
        #[allow(unused_unsafe, reason = "older compilers need it")]
        // SAFETY: every x86-64 CPU has `cpuid`.
        let cpuid = |leaf| unsafe { __cpuid(leaf) };
        let last_leaf = cpuid(0x8000_0000).eax;
        last_leaf >= POWER_MANAGEMENT && cpuid(POWER_MANAGEMENT).edx & INVARIANT_TSC != 0
    }
    #[cfg(not(all(target_arch = "x86_64", not(miri))))]
    {
        cfg!(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"), not(miri)))
    }
}

#[inline]
fn counter() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has `rdtsc`, which touches no memory.
    unsafe {
        std::arch::x86_64::_rdtsc()
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: Linux and macOS let programs read this register, which touches no memory.
    unsafe {
        let ticks;
        std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack));
        ticks
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    {
        0
    }
}

#[test]
fn both_kinds_of_clock_agree_with_instant() {
    for clock in [Clock::get(), Clock { has_counter: false, ..Clock::get() }] {
        let started = Instant::now();
        let first = clock.ticks();
        std::thread::sleep(Duration::from_millis(20));
        let ticks = clock.ticks() - first;
        let outer = started.elapsed();
        let seconds = ticks as f64 * clock.nanoseconds_per_tick() / 1e9;
        assert!((0.0198..outer.as_secs_f64() * 1.01).contains(&seconds), "{seconds}");
    }
}
