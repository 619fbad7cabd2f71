//! The loop over a stack's frames.

use super::rule::Rule;
use super::stack::Stack;
use super::tables::Tables;
use crate::event::Frame;
use crate::linux::arch::{CALL_BYTES, FRAME_POINTER, Registers, call_distance};
use crate::linux::elf::Elf;

/// Walking more would take longer than the time between two samples.
const MAX_WALKED: usize = 100_000;
/// Of a deeper stack, this many frames are kept at each end.
const KEPT_AT_EACH_END: usize = 256;
/// The return addresses before a frame of this size say little about whether the one after it has changed.
const LARGE_FRAME_BYTES: u64 = 4096;

/// What lies at an address that holds code.
pub struct Code<'a> {
    /// With the address in the file's own terms. Generated code has none.
    pub file: Option<(&'a Elf, &'a Tables, u64)>,
}

/// Fills `frames`, innermost first. Returns whether they reach the thread's start.
pub fn walk<'a>(
    registers: Registers,
    stack: &mut Stack,
    code_at: impl Fn(u64) -> Option<Code<'a>>,
    frames: &mut Vec<Frame>,
) -> bool {
    frames.clear();
    let is_whole = walk_all(registers, stack, code_at, frames);
    if frames.len() > 2 * KEPT_AT_EACH_END {
        frames.drain(KEPT_AT_EACH_END..frames.len() - KEPT_AT_EACH_END);
    }
    is_whole
}

fn walk_all<'a>(
    mut registers: Registers,
    stack: &mut Stack,
    code_at: impl Fn(u64) -> Option<Code<'a>>,
    frames: &mut Vec<Frame>,
) -> bool {
    let mut is_return = false;
    while frames.len() < MAX_WALKED {
        let frame = Frame { address: registers.program_counter(), is_return };
        let code = code_at(frame.instruction());
        if code.is_none() && !frames.is_empty() {
            return frame.address == 0;
        }
        frames.push(frame);
        let file = code.and_then(|code| code.file);
        if file.is_some_and(|(elf, ..)| !elf.is_64_bit) {
            return false;
        }
        let rule = file.and_then(|(elf, tables, address)| tables.rule(elf, address));
        let is_signal_frame = rule.as_ref().is_some_and(|rule| rule.is_signal_frame);
        let function = rule.as_ref().and_then(|rule| rule.function);
        let was_read_later = stack.was_read_later();
        let caller = match rule {
            Some(rule) if rule.is_outermost => return true,
            Some(rule) => rule.apply(&registers, stack),
            // Start-up code clears the frame pointer.
            None if is_return && registers.get(FRAME_POINTER) == Some(0) => return true,
            None => {
                let may_be_stub = !is_return && file.is_some();
                let as_stub = may_be_stub.then(|| Rule::just_called().apply(&registers, stack));
                (as_stub.flatten().filter(|caller| code_at(caller.program_counter()).is_some()))
                    .or_else(|| Rule::frame_pointer().apply(&registers, stack))
            }
        };
        let Some(caller) = caller else { return false };
        // Each call takes room on the stack, but a signal handler may have a stack of its own.
        let has_advanced = caller.stack_pointer() > registers.stack_pointer()
            || !is_return && caller.stack_pointer() == registers.stack_pointer();
        if !has_advanced && !is_signal_frame {
            return false;
        }
        let size = caller.stack_pointer().wrapping_sub(registers.stack_pointer());
        if stack.was_read_later() && !was_read_later && size >= LARGE_FRAME_BYTES {
            let callee = file.map(|(elf, ..)| elf).zip(function);
            let call = code_at(caller.program_counter().wrapping_sub(CALL_BYTES));
            if callee.zip(call).is_some_and(|(callee, call)| calls_another(call, callee)) {
                return false;
            }
        }
        registers = caller;
        is_return = !is_signal_frame;
    }
    false
}

/// Whether the instruction is seen to call something other than this function of this file.
fn calls_another(call: Code, (file, function): (&Elf, u64)) -> bool {
    let Some((elf, _, address)) = call.file else { return false };
    let distance = elf.code(address, CALL_BYTES).and_then(|code| call_distance(&code));
    distance.is_some_and(|distance| {
        !std::ptr::eq(elf, file)
            || address.wrapping_add(CALL_BYTES).wrapping_add_signed(distance) != function
    })
}
