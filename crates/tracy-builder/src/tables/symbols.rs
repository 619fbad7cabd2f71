//! What lies behind the entries of call stacks: functions, symbols and machine code.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::records::{
    self, CallStack, CodeSymbol, FrameFunction, StackFrame, SymbolCode, SymbolTotals,
};
use tracy_trace::{List, StringId};

use super::files::Files;
use super::frames::Frames;
use super::strings::Strings;
use crate::handles::StackEntry;
use crate::sink::Sink;
use crate::spool::{Blobs, Scratch};

const MAX_FUNCTIONS_AT_ADDRESS: usize = u8::MAX as usize;
const MAX_SYMBOL_SIZE: u32 = 0xFF_FFFF;

/// An instruction whose functions are being listed.
#[derive(Clone, Copy, Debug)]
pub struct InstructionHandle(usize);

/// One of the functions that an instruction belongs to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Function<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// The file that holds `line`.
    pub file: &'a [u8],
    /// The instruction's line, or that of the inlined call which holds it.
    pub line: u32,
    /// Where its code starts, or 0 if that is unknown.
    pub symbol: u64,
    /// The length of its code.
    pub size: u32,
    /// Whether it was inlined into the function that is listed next.
    pub inlined: bool,
}

/// A function as a file lists it.
#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    /// With the place of its definition.
    pub function: Function<'a>,
    /// Its executable or library.
    pub image: &'a [u8],
    /// The file that holds `call_line`.
    pub call_file: &'a [u8],
    /// The line of the first of its instructions that was seen.
    pub call_line: u32,
}

impl Function<'_> {
    /// In older clients the handler is static, and debug info then gives it no namespace.
    fn is_crash_handler(&self) -> bool {
        self.name.starts_with(b"tracy::TracyCrashHandler")
            || self.name.starts_with(b"tracy::CrashHandler")
            || self.name == b"CrashHandler" && self.file.ends_with(b"TracyProfiler.cpp")
    }
}

#[derive(PartialEq, Eq, Hash)]
struct ScriptLine {
    function: Box<[u8]>,
    file: Box<[u8]>,
    line: u32,
}

pub struct Symbols {
    frames: Vec<StackFrame>,
    script_lines: FxHashMap<ScriptLine, StackEntry>,
    symbols: BTreeMap<u64, records::Symbol>,
    /// Functions that no stack may ever hold. See [`Self::add_neighbour`].
    neighbours: Vec<records::Symbol>,
    /// In the order of `code`.
    code_addresses: Vec<u64>,
    code: Blobs,
    /// The innermost entries of a crash's stack.
    pub crash_stack: Vec<StackEntry>,
    /// The frames that lie in the client's crash handler.
    handler_frames: Vec<u64>,
}

impl Symbols {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            frames: Vec::new(),
            script_lines: FxHashMap::default(),
            symbols: BTreeMap::new(),
            neighbours: Vec::new(),
            code_addresses: Vec::new(),
            code: Blobs::new(scratch),
            crash_stack: Vec::new(),
            handler_frames: Vec::new(),
        }
    }

    pub fn script_line(
        &mut self,
        function: &[u8],
        file: &[u8],
        line: u32,
        strings: &mut Strings,
    ) -> StackEntry {
        let entry = StackEntry(CallStack::SCRIPTED | self.script_lines.len() as u64);
        let key = ScriptLine { function: function.into(), file: file.into(), line };
        match self.script_lines.entry(key) {
            Entry::Occupied(known) => return *known.get(),
            Entry::Vacant(vacant) => vacant.insert(entry),
        };
        let name = strings.name(function);
        let file = strings.name(file);
        let functions = vec![FrameFunction { name, file, line, symbol: 0 }];
        self.frames.push(StackFrame { frame: entry.0, image: StringId(0), functions });
        entry
    }

    pub fn add_instruction(&mut self, address: u64, image: StringId) -> InstructionHandle {
        let frame = StackEntry::at(address).0;
        self.frames.push(StackFrame { frame, image, functions: Vec::new() });
        InstructionHandle(self.frames.len() - 1)
    }

    /// How many of `entries` the source never described.
    pub fn undescribed(&self, entries: &FxHashSet<StackEntry>) -> usize {
        let described: FxHashSet<u64> = self.frames.iter().map(|frame| frame.frame).collect();
        let is_described = |entry: &StackEntry| {
            let looked_up = entry.address_to_look_up().map_or(0, |at| StackEntry::at(at).0);
            described.contains(&looked_up) || described.contains(&entry.frame())
        };
        entries.iter().filter(|entry| !is_described(entry)).count()
    }

    /// Its size is left at 0, or the function after it would need a name in turn.
    pub fn add_neighbour(&mut self, function: Function, image: StringId, strings: &mut Strings) {
        let file = strings.name(function.file);
        self.neighbours.push(records::Symbol {
            address: function.symbol,
            name: strings.name(function.name),
            file,
            line: function.line,
            image,
            call_file: file,
            call_line: function.line,
            inlined: false,
            size: 0,
        });
    }

    pub fn add_function(
        &mut self,
        instruction: InstructionHandle,
        function: Function,
        strings: &mut Strings,
        files: &mut Files,
    ) {
        let frame = &mut self.frames[instruction.0];
        let name = strings.name(function.name);
        let file = strings.name(function.file);
        let Function { line, symbol, inlined, .. } = function;
        files.note(function.file);
        if function.is_crash_handler() {
            self.handler_frames.push(frame.frame);
        }
        // The last function is the one that was not inlined, which matters more than those before it.
        frame.functions.truncate(MAX_FUNCTIONS_AT_ADDRESS - 1);
        frame.functions.push(FrameFunction { name, file, line, symbol });
        if symbol != 0 {
            self.symbols.entry(symbol).or_insert(records::Symbol {
                address: symbol,
                name,
                file,
                line,
                image: frame.image,
                call_file: file,
                call_line: line,
                inlined,
                size: function.size.min(MAX_SYMBOL_SIZE),
            });
        }
    }

    pub fn set_symbol(&mut self, symbol: Symbol, strings: &mut Strings) {
        let Symbol { function, image, call_file, call_line } = symbol;
        let [name, file, image, call_file] =
            [function.name, function.file, image, call_file].map(|text| strings.name(text));
        let Function { symbol: address, line, inlined, .. } = function;
        let size = function.size.min(MAX_SYMBOL_SIZE);
        self.symbols.insert(
            address,
            records::Symbol {
                address,
                name,
                file,
                line,
                image,
                call_file,
                call_line,
                inlined,
                size,
            },
        );
    }

    pub fn symbol_mut(&mut self, address: u64) -> Option<&mut records::Symbol> {
        self.symbols.get_mut(&address)
    }

    pub fn has_symbol(&self, address: u64) -> bool {
        self.symbols.contains_key(&address)
    }

    pub fn add_code(&mut self, address: u64, code: &[u8]) {
        self.code_addresses.push(address);
        self.code.push(code);
    }

    /// Below the handler come the kernel's way back from a signal, and then this. Some clients cut both off.
    fn failed_instruction(&self) -> Option<StackEntry> {
        let is_handler = |entry: &StackEntry| self.handler_frames.contains(&entry.frame());
        let depth = self.crash_stack.iter().position(is_handler).map_or(0, |depth| depth + 2);
        self.crash_stack.get(depth).copied()
    }

    /// `entries` are those of all stacks. Returns what [`Self::write_symbols`] needs.
    pub fn write_frames(
        &mut self,
        entries: &FxHashSet<StackEntry>,
        out: &mut Sink,
    ) -> io::Result<Vec<CodeSymbol>> {
        for neighbour in self.neighbours.drain(..) {
            self.symbols.entry(neighbour.address).or_insert(neighbour);
        }
        let Frames { frames, code_symbols } =
            Frames::new(&self.frames, entries, &self.symbols, self.failed_instruction());
        out.write_list(List::StackFrames, frames)?;
        Ok(code_symbols)
    }

    pub fn write_symbols(self, code_symbols: Vec<CodeSymbol>, out: &mut Sink) -> io::Result<()> {
        let inlined = self.symbols.values().filter(|symbol| symbol.inlined).count() as u64;
        out.write(SymbolTotals { plain: self.symbols.len() as u64 - inlined, inlined })?;
        out.write_list(List::Symbols, self.symbols.into_values())?;

        out.list(List::SymbolCode, self.code.len())?;
        let mut addresses = self.code_addresses.into_iter();
        self.code.for_each(|code| {
            let address = addresses.next().unwrap_or_default();
            out.write(SymbolCode { address, code })
        })?;
        out.write_list(List::CodeSymbols, code_symbols)
    }
}
