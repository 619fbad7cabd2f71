//! Completes a system call that our stop has cut short.
//!
//! A failed call is marked for the kernel to restart. A short transfer needs a second call for the rest, and then
//! the sum as its result. We may be killed while that call waits, so the thread must get there by itself. It is
//! sent through a few instructions, which we put in the padding after the calling code, as a debugger puts its
//! breakpoints.

use std::ffi::c_long;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::Path;

use super::interrupted::{Activity, has_signal_pending, must_restart};
use super::tracee::{Stop, Tracee, Words};
use crate::linux::procfs;

// Positions in `Words`.
const R10: usize = 7;
const RAX: usize = 10;
const RDX: usize = 12;
const RSI: usize = 13;
const RDI: usize = 14;
/// Negative outside of a system call.
const CALL_NUMBER: usize = 15;
const RIP: usize = 16;
const FLAGS: usize = 18;
const RSP: usize = 19;

/// As a result, it makes the kernel start the call again, unless a signal handler runs first.
const ERESTARTNOHAND: i64 = -514;
/// The results with which the kernel restarts a call.
const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;

/// Makes the call, adds the count so far, restores what [`SAVED`] lists and returns.
const STUB: &[u8] = &[
    0x0f, 0x05, // syscall
    0x48, 0x85, 0xc0, // test rax, rax
    0x79, 0x02, // jns over the next
    0x31, 0xc0, // xor eax, eax
    0x59, // pop rcx
    0x48, 0x01, 0xc8, // add rax, rcx
    0x5f, 0x5e, 0x5a, 0x9d, 0x59, // pop rdi, rsi, rdx, the flags and rcx
    0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0, // lea rsp, [rsp + 128]
    0x3e, 0xff, 0xe1, // notrack jmp rcx
];
const SAVED: [usize; 6] = [RAX, RDI, RSI, RDX, FLAGS, RIP];
/// The saved words lie below the 128 bytes that a function may use without moving its stack pointer.
const FRAME_BYTES: u64 = 128 + 8 * SAVED.len() as u64;
const SYSCALL_BYTES: u64 = 2;
const PAGE_BYTES: u64 = 4096;

/// Repairs the call, if the thread is in one. `words` then has the registers from which to unwind.
pub fn complete(tracee: Tracee, stop: Stop, words: &mut Words, memory: &File) -> Activity {
    if (words[CALL_NUMBER] as i64) < 0 {
        return Activity::OwnCode;
    }
    let at_stop = *words;
    if is_stub_at(words[RIP].wrapping_sub(SYSCALL_BYTES), memory) {
        leave_stub(words, memory);
    }
    let mut repaired = at_stop;
    if stop != Stop::JobControl && must_restart(at_stop[CALL_NUMBER], at_stop[RAX]) {
        repaired[RAX] = ERESTARTNOHAND as u64;
        tracee.set_registers(repaired);
    } else if let Some(rest) =
        rest_of_transfer(tracee.0, &at_stop).or_else(|| rest_of_ring_call(&at_stop))
        && stop == Stop::Ours
        && !has_signal_pending(tracee.0)
    {
        send_through_stub(tracee, words, rest);
    }
    if RESTARTS.contains(&(repaired[RAX] as i64)) { Activity::Waiting } else { Activity::InCall }
}

fn is_stub_at(address: u64, memory: &File) -> bool {
    let mut present = [0; STUB.len()];
    address % PAGE_BYTES == PAGE_BYTES - STUB.len() as u64
        && memory.read_exact_at(&mut present, address).is_ok()
        && present == STUB
}

/// Returns the stub's address. It lies in the same file as the call, which cannot be unloaded meanwhile.
fn place_stub(thread: u32, call: u64, memory: &File) -> Option<u64> {
    let mappings = procfs::mappings(thread);
    let code = mappings.iter().find(|one| one.range.contains(&call) && one.inode != 0)?;
    let stub = code.range.end - STUB.len() as u64;
    let mut present = [0; STUB.len()];
    memory.read_exact_at(&mut present, stub).ok()?;
    if present == [0; STUB.len()] {
        memory.write_all_at(STUB, stub).ok()?;
    }
    is_stub_at(stub, memory).then_some(stub)
}

/// Changes `words` into what they will be after the stub.
fn leave_stub(words: &mut Words, memory: &File) {
    let mut saved = [[0; 8]; SAVED.len()];
    if memory.read_exact_at(saved.as_flattened_mut(), words[RSP]).is_ok() {
        let count = (words[RAX] as i64).max(0) as u64;
        SAVED
            .iter()
            .zip(saved)
            .for_each(|(&register, value)| words[register] = u64::from_ne_bytes(value));
        words[RAX] = words[RAX].wrapping_add(count);
        words[RSP] = words[RSP].wrapping_add(FRAME_BYTES);
    }
}

/// The arguments for the rest, if the call has transferred only a part of its buffer, and would have gone on.
fn rest_of_transfer(thread: u32, words: &Words) -> Option<Words> {
    let number = words[CALL_NUMBER] as c_long;
    let (buffer, length) = if number == libc::SYS_getrandom { (RDI, RSI) } else { (RSI, RDX) };
    if words[RAX] as i64 <= 0 || words[RAX] >= words[length] {
        return None;
    }
    let file = format!("/proc/{thread}/fd/{}", words[RDI] as i32);
    let is_device = |names: &[&str]| {
        fs::read_link(&file).is_ok_and(|path| names.iter().any(|name| path.starts_with(name)))
    };
    let flags = words[R10] as i32;
    let would_go_on = match number {
        libc::SYS_getrandom | libc::SYS_sendto => true,
        libc::SYS_write => {
            let is_stream = |kind: fs::FileType| kind.is_fifo() || kind.is_socket();
            fs::metadata(&file).is_ok_and(|file| is_stream(file.file_type()))
                || is_device(&["/dev/pts", "/dev/tty"])
        }
        libc::SYS_read => is_device(&["/dev/zero", "/dev/random", "/dev/urandom"]),
        libc::SYS_recvfrom => {
            flags & (libc::MSG_WAITALL | libc::MSG_PEEK) == libc::MSG_WAITALL
                && is_stream_socket(file.as_ref())
        }
        _ => false,
    };
    let mut rest = *words;
    rest[buffer] = rest[buffer].wrapping_add(words[RAX]);
    rest[length] -= words[RAX];
    would_go_on.then_some(rest)
}

/// `io_uring_enter` reports what it has submitted, even if its wait was cut short. Waiting again for one
/// completion, with no timeout, ends at once if there is one.
fn rest_of_ring_call(words: &Words) -> Option<Words> {
    const WAITS: u64 = 1;
    const HAS_TIMEOUT: u64 = 8;
    let has_submitted_all = words[RAX] as i64 > 0 && words[RAX] as u32 == words[RSI] as u32;
    let waits_for_one = words[RDX] as u32 == 1 && words[R10] & (WAITS | HAS_TIMEOUT) == WAITS;
    let mut rest = *words;
    rest[RSI] = 0;
    (words[CALL_NUMBER] as c_long == libc::SYS_io_uring_enter && has_submitted_all && waits_for_one)
        .then_some(rest)
}

fn is_stream_socket(file: &Path) -> bool {
    let mut protocol = [0; 32];
    rustix::fs::getxattr(file, "system.sockprotoname", &mut protocol).is_ok()
        && (protocol.starts_with(b"TCP") || protocol.starts_with(b"UNIX-STREAM"))
}

/// `caller` has the registers with which the thread would return to its own code.
fn send_through_stub(tracee: Tracee, caller: &Words, mut next: Words) -> Option<()> {
    let memory =
        File::options().read(true).write(true).open(format!("/proc/{}/mem", tracee.0)).ok()?;
    let stub = place_stub(tracee.0, caller[RIP], &memory)?;
    let frame = caller[RSP].checked_sub(FRAME_BYTES)?;
    // If it is in the stub already, it must not count twice should we be killed after the next write.
    if next[RSP] == frame {
        tracee.set_registers(*caller)?;
    }
    memory
        .write_all_at(SAVED.map(|register| caller[register].to_ne_bytes()).as_flattened(), frame)
        .ok()?;
    next[RAX] = next[CALL_NUMBER];
    next[CALL_NUMBER] = u64::MAX;
    next[RIP] = stub;
    next[RSP] = frame;
    tracee.set_registers(next)
}
