//! Restarts a system call that our stop has made fail. A transfer that it has cut short stays short.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::interrupted::{Activity, has_signal_pending, must_restart};
use super::tracee::{Stop, Tracee, Words};
use crate::linux::procfs;

// Positions in `Words`.
const X0: usize = 0;
const CALL_NUMBER: usize = 8;
const PC: usize = 32;

const SVC: [u8; 4] = 0xd400_0001_u32.to_le_bytes();

/// Repairs the call, if the thread is in one.
pub fn complete(tracee: Tracee, stop: Stop, words: &mut Words, memory: &File) -> Activity {
    let is_call_at = |address| {
        let mut instruction = [0; SVC.len()];
        memory.read_exact_at(&mut instruction, address).is_ok() && instruction == SVC
    };
    // The kernel has gone back to a call that it will restart.
    if is_call_at(words[PC]) {
        return Activity::Waiting;
    }
    let call = words[PC].wrapping_sub(SVC.len() as u64);
    if !is_call_at(call) {
        return Activity::OwnCode;
    }
    if stop != Stop::Ours
        || !must_restart(words[CALL_NUMBER], words[X0])
        || has_signal_pending(tracee.0)
    {
        return Activity::InCall;
    }
    if let Some(argument) = first_argument(tracee, words[CALL_NUMBER]) {
        words[X0] = argument;
        words[PC] = call;
        tracee.set_registers(*words);
    }
    Activity::Waiting
}

/// The result has taken its register. `/proc` still has it, but shows it only for a thread that is in a call.
fn first_argument(tracee: Tracee, number: u64) -> Option<u64> {
    tracee.set_call_number(number as i32)?;
    let call = procfs::read(format!("/proc/{}/syscall", tracee.0));
    tracee.set_call_number(-1)?;
    u64::from_str_radix(call.split(' ').nth(1)?.strip_prefix("0x")?, 16).ok()
}
