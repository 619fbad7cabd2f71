//! The CPU's timer, which a Tracy client reads.
#![allow(
    unsafe_code,
    unused_unsafe,
    reason = "`cpuid` is unsafe in the oldest Rust that we support"
)]

/// Whether the CPU's timer ticks at one rate in every power state.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub fn has_invariant_timer() -> bool {
    #[cfg(target_arch = "x86")]
    use std::arch::x86::__cpuid;
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::__cpuid;

    // SAFETY: every CPU that Rust's x86 targets run on has `cpuid`, which touches no memory.
    unsafe { __cpuid(0x8000_0007) }.edx & 1 << 8 != 0
}

/// On other processors a client makes no such demand.
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
pub fn has_invariant_timer() -> bool {
    true
}
