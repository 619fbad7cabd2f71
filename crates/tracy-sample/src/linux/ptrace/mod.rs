//! Samples through `ptrace`, where perf events are refused.
//!
//! A traced thread behaves differently: signals that it ignores wake it, a setuid program gets no rights, and no
//! debugger can attach. So we are attached only for the moment of a sample, and only to a thread that is running.
//! If we are killed in that moment, the kernel lets the thread go on. A thread can still be caught inside a system
//! call, which the stop then cuts short. `calls_*` makes good for that.
//!
//! The kernel tells how long each thread has run. A sample stands for that time, so its weight does not depend on
//! how punctual we are. When the thread ran is estimated from the same figures.

#[cfg(target_arch = "aarch64")]
mod calls_aarch64;
#[cfg(target_arch = "x86_64")]
mod calls_x86_64;
mod interrupted;
mod ledger;
mod process;
mod process_clock;
mod source;
mod suspension;
mod thread;
mod tracee;

pub use source::Ptrace;
