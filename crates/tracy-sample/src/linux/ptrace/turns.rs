//! Getting a CPU at once on a busy machine.
#![allow(unsafe_code, reason = "neither std nor rustix has `sched_setattr`")]

/// The shortest that the kernel gives.
const TURN_NS: u64 = 100_000;
/// Keeps the scheduling policy as it is.
const KEEP_POLICY: u64 = 0x08;

/// From Linux 6.12, a thread that asks for short turns goes first when it wakes. Otherwise it gets its turn when
/// the program makes a system call, and finds it there far too often. This needs no privileges.
pub fn ask_for_short_turns() {
    let attributes = libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: libc::SCHED_OTHER as u32,
        sched_flags: KEEP_POLICY,
        sched_nice: rustix::process::getpriority_process(None).unwrap_or(0),
        sched_priority: 0,
        sched_runtime: TURN_NS,
        sched_deadline: 0,
        sched_period: 0,
    };
    // SAFETY: the call only reads `attributes`. If it fails, nothing changes.
    unsafe { libc::syscall(libc::SYS_sched_setattr, 0usize, &raw const attributes, 0usize) };
}
