//! The CPU's timer, which a Tracy client reads.
#![allow(
    unsafe_code,
    unused_unsafe,
    reason = "`cpuid` is unsafe in the oldest Rust that we support"
)]

/// Whether the CPU's timer ticks at one rate in every power state.
pub fn has_invariant_timer() -> bool {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has `cpuid`, which touches no memory.
    return unsafe { std::arch::x86_64::__cpuid(0x8000_0007) }.edx & 1 << 8 != 0;
    #[cfg(not(target_arch = "x86_64"))]
    true
}
