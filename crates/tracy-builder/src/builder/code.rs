//! Call stacks, and the code and source files behind them.
//!
//! Stacks come first, as bare addresses. The builder lists each address and each file once, and the source
//! looks them up when it has time.

use super::state::Builder;
use crate::handles::{StackEntry, StackHandle};
use crate::tables::symbols::{Function, InstructionHandle, Symbol};

/// How far down a crash's stack the failed instruction can be.
const MAX_HANDLER_DEPTH: usize = 8;

impl Builder {
    /// The handle for a call stack, innermost entry first. Equal stacks share one.
    pub fn stack(&mut self, entries: &[StackEntry]) -> StackHandle {
        self.stacks.intern(entries, &mut self.faults)
    }

    /// Says that a crash handler took this stack. One entry is then no return address, but the instruction
    /// that failed.
    pub fn note_crash_stack(&mut self, entries: &[StackEntry]) {
        let innermost = &entries[..entries.len().min(MAX_HANDLER_DEPTH)];
        for address in innermost.iter().filter_map(|entry| entry.address()) {
            self.stacks.look_up(address);
        }
        self.symbols.crash_stack = innermost.into();
    }

    /// A stack entry for a line of a scripting language.
    pub fn script_line(&mut self, function: &[u8], file: &[u8], line: u32) -> StackEntry {
        self.symbols.script_line(function, file, line, &mut self.strings)
    }

    /// The addresses to look up for the entries that are new since the last call. For a return address,
    /// that is the byte before it.
    pub fn take_new_addresses(&mut self) -> Vec<u64> {
        self.stacks.take_new_addresses()
    }

    /// Starts to describe the instruction at `address`, which lies in the executable or library `image`.
    /// Call it once for each address.
    pub fn add_instruction(&mut self, address: u64, image: &[u8]) -> InstructionHandle {
        let image = self.strings.name(image);
        self.symbols.add_instruction(address, image)
    }

    /// Adds a function that the instruction belongs to. The innermost comes first.
    pub fn add_function(&mut self, instruction: InstructionHandle, function: Function) {
        self.symbols.add_function(instruction, function, &mut self.strings, &mut self.files);
    }

    /// Whether a description of `address` would serve any stack.
    pub fn needs_instruction(&self, address: u64) -> bool {
        self.stacks.needs(address)
    }

    /// Names the function that starts where another one ends. Without it, Tracy's assembly view shows a
    /// call to this function as a call to the other.
    pub fn add_neighbour(&mut self, function: Function, image: &[u8]) {
        let image = self.strings.name(image);
        self.symbols.add_neighbour(function, image, &mut self.strings);
    }

    /// Whether a function with this [`Function::symbol`] was added.
    pub fn has_symbol(&self, symbol: u64) -> bool {
        self.symbols.has_symbol(symbol)
    }

    /// Says where a symbol is defined. Until then it has the line of its first instruction seen.
    pub fn set_symbol_source(&mut self, symbol: u64, file: &[u8], line: u32) {
        if let Some(symbol) = self.symbols.symbol_mut(symbol) {
            symbol.file = self.strings.name(file);
            symbol.line = line;
            self.files.note(file);
        }
    }

    /// Says all about a symbol at once.
    pub fn set_symbol(&mut self, symbol: Symbol) {
        self.symbols.set_symbol(symbol, &mut self.strings);
    }

    /// Stores a symbol's machine code.
    pub fn add_symbol_code(&mut self, symbol: u64, code: &[u8]) {
        self.symbols.add_code(symbol, code);
    }

    /// The paths that locations and functions have named for the first time since the last call.
    pub fn take_new_files(&mut self) -> Vec<Box<[u8]>> {
        self.files.take_new()
    }

    /// Stores a source file, unless it is there already or the trace holds 256 MiB of them.
    pub fn add_source_file(&mut self, path: &[u8], content: &[u8]) {
        self.files.store(path, content);
    }
}
