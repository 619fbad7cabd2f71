//! The events that answer a query. They are still taken after the recording has stopped.

use rustc_hash::FxHashMap;
use tracy_builder::{Function, InstructionHandle, Location};

use super::context::Context;
use super::sources::Sources;
use super::system::System;
use crate::wire::event::Answer;
use crate::wire::queries::Query;

/// Larger code would not fit a frame.
pub const MAX_CODE_BYTES: u32 = 128 * 1024;

#[derive(Default)]
pub struct Answers {
    /// The instruction whose functions are arriving.
    instruction: Option<OpenInstruction>,
    /// The size of each symbol whose definition was asked for, by address.
    awaited_symbols: FxHashMap<u64, u32>,
}

struct OpenInstruction {
    purpose: Purpose,
    functions_due: u8,
}

/// Why an address was asked about.
enum Purpose {
    Stack(InstructionHandle),
    /// A function ends there, so another may start there.
    Neighbour {
        address: u64,
        image: Vec<u8>,
    },
}

impl Answers {
    pub fn take(
        &mut self,
        context: &mut Context,
        system: &System,
        sources: &mut Sources,
        answer: Answer,
    ) {
        let builder = &mut context.builder;
        // Some answers come in several events, of which only one counts.
        let mut counts = true;
        match answer {
            Answer::String { address, text } => {
                if let Some(label) = builder.find_label(address) {
                    builder.define_label(label, text);
                }
            }
            Answer::ThreadName { thread, name } => {
                if let Some(thread) = thread.try_into().ok().and_then(|id| builder.find_thread(id))
                {
                    builder.set_thread_name(thread, name);
                }
            }
            Answer::ThreadGroup { thread, group } => {
                if let Some(thread) = builder.find_thread(thread) {
                    builder.set_thread_group(thread, group);
                }
                counts = false;
            }
            Answer::FiberName { address, name } => {
                if let Some(fiber) = system.find_fiber(address) {
                    builder.set_thread_name(fiber, name);
                }
            }
            Answer::ExternalThreadName { thread, name } => {
                builder.set_external_thread_name(thread, name);
                counts = false;
            }
            Answer::ExternalProcessName { thread, name } => {
                builder.set_external_process_name(thread, name);
            }
            Answer::Location(location) => define_location(context, location),
            Answer::Instruction { address, functions } => {
                let image = &context.staged.text;
                let purpose = if builder.needs_instruction(address) {
                    Purpose::Stack(builder.add_instruction(address, image))
                } else {
                    Purpose::Neighbour { address, image: image.clone() }
                };
                counts = functions == 0;
                self.instruction = (functions > 0)
                    .then_some(OpenInstruction { purpose, functions_due: functions });
            }
            Answer::Function { line, symbol, size } => {
                counts = self.add_function(context, line, symbol, size);
            }
            Answer::Symbol { address, line } => self.define_symbol(context, address, line),
            Answer::SymbolCode { address, code } => builder.add_symbol_code(address, code),
            Answer::SourceFile { id, content } => sources.take_answer(context, id, content),
            Answer::Empty => {}
        }
        if counts {
            context.queries.count_answer();
        }
    }

    /// Returns whether that was the instruction's last function.
    fn add_function(&mut self, context: &mut Context, line: u32, symbol: u64, size: u32) -> bool {
        let Some(instruction) = &mut self.instruction else { return false };
        instruction.functions_due -= 1;
        let inlined = instruction.functions_due > 0;
        let name = &context.staged.text;
        let file = &context.staged.second_text;
        let function = Function { name, file, line, symbol, size, inlined };
        match &instruction.purpose {
            Purpose::Stack(handle) => {
                if symbol != 0 && !context.builder.has_symbol(symbol) {
                    context.queries.ask_symbol(symbol);
                    self.awaited_symbols.insert(symbol, size);
                    if !inlined && context.welcome.sends_code && size > 0 {
                        context.queries.ask_instruction(symbol.wrapping_add(size.into()));
                    }
                }
                context.builder.add_function(*handle, function);
            }
            Purpose::Neighbour { address, image } if !inlined && symbol == *address => {
                context.builder.add_neighbour(function, image);
            }
            Purpose::Neighbour { .. } => {}
        }
        if !inlined {
            self.instruction = None;
        }
        !inlined
    }

    fn define_symbol(&mut self, context: &mut Context, address: u64, line: u32) {
        let Some(size) = self.awaited_symbols.remove(&address) else { return };
        context.builder.set_symbol_source(address, &context.staged.text, line);
        if context.welcome.sends_code && (1..=MAX_CODE_BYTES).contains(&size) {
            context.queries.ask_symbol_code(address, size);
        }
    }
}

fn define_location(context: &mut Context, addresses: Location<u64>) {
    let Some(handle) = context.awaited_locations.pop_front() else { return };
    let mut label = |address| (address != 0).then(|| context.label(Query::String, address));
    let location = Location {
        name: label(addresses.name),
        function: label(addresses.function),
        file: label(addresses.file),
        line: addresses.line,
        color: addresses.color,
    };
    context.builder.define_location(&handle, location);
}
