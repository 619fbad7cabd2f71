//! How to get from a frame's registers to its caller's.

use gimli::{Encoding, EvaluationResult, Expression, Location, Value};

use super::stack::Stack;
use crate::linux::arch::{
    CODE_ADDRESS_MASK, FRAME_POINTER, LINK_REGISTER, PROGRAM_COUNTER, Registers, STACK_POINTER,
};
use crate::linux::elf::Bytes;

/// No compiler writes a longer expression, and a damaged one may loop.
const MAX_STEPS: u32 = 100;

pub struct Rule {
    /// Where the function starts, in its file's own terms, if its tables say so.
    pub function: Option<u64>,
    /// The caller's stack pointer, which DWARF calls the canonical frame address.
    pub frame: Place,
    pub saved: Vec<(u16, Place)>,
    /// The register that has the return address, once the saved ones are restored.
    pub return_register: u16,
    /// Whether the frame is a thread's first.
    pub is_outermost: bool,
    /// Whether the caller was interrupted by a signal, and has made no call.
    pub is_signal_frame: bool,
}

/// Where a value is found.
pub enum Place {
    /// In a register, with an offset added.
    Register(u16, i64),
    /// It is the frame's address, with an offset added.
    Frame(i64),
    /// In memory at that address.
    AtFrame(i64),
    Computed(Expression<Bytes>, Encoding),
    AtComputed(Expression<Bytes>, Encoding),
}

impl Rule {
    fn plain(frame: Place, saved: Vec<(u16, Place)>) -> Self {
        let return_register = LINK_REGISTER.unwrap_or(PROGRAM_COUNTER);
        Self {
            function: None,
            frame,
            saved,
            return_register,
            is_outermost: false,
            is_signal_frame: false,
        }
    }

    /// For a function that has put nothing on the stack, such as a stub that only jumps.
    pub fn just_called() -> Self {
        match LINK_REGISTER {
            Some(_) => Self::plain(Place::Register(STACK_POINTER, 0), Vec::new()),
            None => Self::plain(
                Place::Register(STACK_POINTER, 8),
                vec![(PROGRAM_COUNTER, Place::AtFrame(-8))],
            ),
        }
    }

    pub fn frame_pointer() -> Self {
        let return_register = LINK_REGISTER.unwrap_or(PROGRAM_COUNTER);
        let saved =
            vec![(FRAME_POINTER, Place::AtFrame(-16)), (return_register, Place::AtFrame(-8))];
        Self::plain(Place::Register(FRAME_POINTER, 16), saved)
    }

    /// The caller's registers.
    pub fn apply(&self, registers: &Registers, stack: &mut Stack) -> Option<Registers> {
        let frame = self.frame.value(None, registers, stack)?;
        let mut caller = *registers;
        caller.set(STACK_POINTER, frame);
        for (number, place) in &self.saved {
            let is_return_address = *number == self.return_register;
            match place.value(Some(frame), registers, stack) {
                Some(value) => caller.set(*number, value),
                None if is_return_address => return None,
                // On its way out, a function has restored it already from a place that is now below the stack.
                None => {}
            }
            if is_return_address {
                stack.note_return_address();
            }
        }
        caller.set(PROGRAM_COUNTER, caller.get(self.return_register)? & CODE_ADDRESS_MASK);
        Some(caller)
    }
}

impl Place {
    fn value(&self, frame: Option<u64>, registers: &Registers, stack: &mut Stack) -> Option<u64> {
        match self {
            Self::Register(number, offset) => registers.get(*number)?.checked_add_signed(*offset),
            Self::Frame(offset) => frame?.checked_add_signed(*offset),
            Self::AtFrame(offset) => stack.read(frame?.checked_add_signed(*offset)?),
            Self::Computed(expression, encoding) => {
                evaluate(expression, *encoding, frame, registers, stack)
            }
            Self::AtComputed(expression, encoding) => {
                let address = evaluate(expression, *encoding, frame, registers, stack)?;
                stack.read(address)
            }
        }
    }
}

fn evaluate(
    expression: &Expression<Bytes>,
    encoding: Encoding,
    frame: Option<u64>,
    registers: &Registers,
    stack: &mut Stack,
) -> Option<u64> {
    let mut evaluation = expression.clone().evaluation(encoding);
    evaluation.set_max_iterations(MAX_STEPS);
    if let Some(frame) = frame {
        evaluation.set_initial_value(frame);
    }
    let mut state = evaluation.evaluate().ok()?;
    loop {
        let next = match state {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresRegister { register, .. } => {
                evaluation.resume_with_register(Value::Generic(registers.get(register.0)?))
            }
            EvaluationResult::RequiresMemory { address, size: 8, .. } => {
                evaluation.resume_with_memory(Value::Generic(stack.read(address)?))
            }
            _ => return None,
        };
        state = next.ok()?;
    }
    match evaluation.as_result().first()?.location {
        Location::Address { address } => Some(address),
        _ => None,
    }
}
