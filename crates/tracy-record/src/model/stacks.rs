//! Call stacks, and the frames, symbols and machine code behind their addresses.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::records::{
    CallStack, CodeSymbol, FrameFunction, StackFrame, Symbol, SymbolCode, SymbolTotals,
};
use tracy_trace::{List, StackId};

use super::faults::Fault;
use super::{Context, Out};
use crate::spool::{Blobs, Interner, Scratch};
use crate::wire::Fields;
use crate::wire::queries::Query;
use crate::wire::welcome::Welcome;

const REMEMBERED_BYTES: usize = 16 << 20;
/// Larger code would not fit a frame.
const LARGEST_CODE: u32 = 128 * 1024;

pub struct Stacks {
    stacks: Interner,
    /// The frames of the stack that arrived last, as the file stores them.
    last: Vec<u8>,
    is_staged: bool,
    asked: FxHashSet<u64>,
    frames: Vec<StackFrame>,
    scripted: FxHashMap<Box<[u8]>, u64>,
    /// How many functions of the last of `frames` are still to come.
    functions_due: u8,
    /// With whether the client has said where the symbol is defined.
    symbols: BTreeMap<u64, (Symbol, bool)>,
    code: Blobs,
    sends_code: bool,
}

/// Undoes [`CallStack::ADDRESS_MASK`]: an address's top bits all equal the one below them.
fn address_of(frame: u64) -> u64 {
    ((frame << 2) as i64 >> 2) as u64
}

pub fn is_in_kernel(frame: u64) -> bool {
    frame >> 61 == 1
}

impl Stacks {
    pub fn new(scratch: &Scratch, welcome: &Welcome) -> Self {
        Self {
            stacks: Interner::new(scratch, REMEMBERED_BYTES),
            last: Vec::new(),
            is_staged: false,
            asked: FxHashSet::default(),
            frames: Vec::new(),
            scripted: FxHashMap::default(),
            functions_due: 0,
            symbols: BTreeMap::new(),
            code: Blobs::new(scratch),
            sends_code: welcome.sends_code,
        }
    }

    pub fn last(&self) -> &[u8] {
        &self.last
    }

    pub fn stage_native(&mut self, addresses: &[u8]) {
        let frames = addresses
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes) & CallStack::ADDRESS_MASK);
        self.last.clear();
        self.last.extend(frames.flat_map(u64::to_le_bytes));
        self.is_staged = true;
    }

    /// The stack that was staged for the current event, if one was.
    pub fn take(&mut self, context: &mut Context) -> StackId {
        if std::mem::take(&mut self.is_staged) { self.intern_last(context) } else { StackId(0) }
    }

    /// As [`Self::take`], with each return address moved back into its call. A return address is that of the
    /// next instruction, which often belongs to the next line, and that line would get the call's time.
    pub fn take_sampled(&mut self, context: &mut Context) -> StackId {
        let mut callee_in_kernel = None;
        for bytes in self.last.as_chunks_mut().0 {
            let frame = u64::from_le_bytes(*bytes);
            // Where the kernel interrupted the program, the address is exact.
            if callee_in_kernel.replace(is_in_kernel(frame)) == Some(is_in_kernel(frame))
                && frame & CallStack::SCRIPTED == 0
            {
                *bytes = frame.saturating_sub(1).to_le_bytes();
            }
        }
        self.take(context)
    }

    /// A scripting language's frames, on top of the native stack that came just before, if one did.
    pub fn stage_scripted(&mut self, context: &mut Context, payload: &[u8]) {
        let mut fields = Fields(payload);
        let mut frames = Vec::new();
        for _ in 0..fields.u8() {
            let (spelling, line) = (fields.0, fields.u32());
            let [name, file] = [(); 2].map(|()| {
                let length = fields.u16();
                fields.bytes(length.into())
            });
            let next = CallStack::SCRIPTED | self.scripted.len() as u64;
            let frame = *self
                .scripted
                .entry(spelling[..spelling.len() - fields.0.len()].into())
                .or_insert(next);
            if frame == next {
                let function = FrameFunction {
                    name: context.name(name),
                    file: context.name(file),
                    line,
                    symbol: 0,
                };
                self.frames.push(StackFrame {
                    frame,
                    functions: vec![function],
                    ..StackFrame::default()
                });
                self.functions_due = 0;
            }
            frames.extend(frame.to_le_bytes());
        }
        if !self.is_staged {
            self.last.clear();
        }
        self.stage_inner(&frames);
    }

    /// Stages `inner` frames, called from those that arrived last.
    pub fn stage_inner(&mut self, inner: &[u8]) {
        self.last.splice(..0, inner.iter().copied());
        self.last.truncate(8 * usize::from(u16::MAX));
        self.is_staged = true;
    }

    fn intern_last(&mut self, context: &mut Context) -> StackId {
        // Tracy's viewer takes every stack to have a top.
        if self.last.is_empty() {
            return StackId(0);
        }
        let known = self.stacks.blobs.len();
        let Some(position) = self.stacks.intern(&self.last, StackId::MAX.into()) else {
            context.faults.note(Fault::TooManyStacks);
            return StackId(0);
        };
        if position == known {
            for frame in self.last.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)) {
                if frame & CallStack::SCRIPTED == 0 && self.asked.insert(frame) {
                    context.queries.ask(Query::StackFrame, address_of(frame));
                }
            }
        }
        StackId(position as u32 + 1)
    }

    /// Returns whether functions of the frame are to come.
    pub fn frame_arrived(
        &mut self,
        context: &mut Context,
        mut fields: Fields,
        image: &[u8],
    ) -> bool {
        let frame = fields.u64() & CallStack::ADDRESS_MASK;
        self.functions_due = fields.u8();
        self.frames.push(StackFrame { frame, image: context.name(image), functions: Vec::new() });
        self.functions_due > 0
    }

    /// Returns whether that completes the frame.
    pub fn function_arrived(
        &mut self,
        context: &mut Context,
        mut fields: Fields,
        name: &[u8],
        path: &[u8],
    ) -> bool {
        let (Some(frame), Some(due)) = (self.frames.last_mut(), self.functions_due.checked_sub(1))
        else {
            return false;
        };
        self.functions_due = due;
        let inlined = due > 0;
        let (line, address, size) = (fields.u32(), fields.u64(), fields.u32().min(0xFF_FFFF));
        let (name, file, image) = (context.name(name), context.name(path), frame.image);
        frame.functions.push(FrameFunction { name, file, line, symbol: address });
        context.sources.want(path, &mut context.queries);
        if address != 0 {
            self.symbols.entry(address).or_insert_with(|| {
                context.queries.ask(Query::Symbol, address);
                (
                    Symbol {
                        address,
                        name,
                        file,
                        line,
                        image,
                        call_file: file,
                        call_line: line,
                        inlined,
                        size,
                    },
                    false,
                )
            });
        }
        !inlined
    }

    pub fn symbol_arrived(&mut self, context: &mut Context, mut fields: Fields, path: &[u8]) {
        let line = fields.u32();
        let Some((symbol, answered @ false)) = self.symbols.get_mut(&fields.u64()) else { return };
        (symbol.file, symbol.line, *answered) = (context.name(path), line, true);
        context.sources.want(path, &mut context.queries);
        if self.sends_code && (1..=LARGEST_CODE).contains(&symbol.size) {
            context.queries.ask_with(Query::SymbolCode, symbol.address, symbol.size);
        }
    }

    pub fn code_arrived(&mut self, address: u64, code: &[u8]) {
        self.code.push(&[&address.to_le_bytes(), code]);
    }

    pub fn unanswered(&self) -> usize {
        self.asked.len().saturating_sub(self.frames.len() - self.scripted.len())
    }

    /// Writes the stacks and frames, and returns the symbols, which come later in the file.
    pub fn write(mut self, out: &mut Out) -> io::Result<Symbols> {
        out.list(List::CallStacks, self.stacks.blobs.len())?;
        self.stacks.blobs.for_each(|blob| {
            out.write(CallStack {
                frames: blob.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect(),
            })
        })?;
        self.frames.retain(|frame| !frame.functions.is_empty());
        let native = self.frames.iter().filter(|frame| frame.frame & CallStack::SCRIPTED == 0);
        let instructions = native.map(|frame| CodeSymbol {
            instruction: address_of(frame.frame),
            symbol: frame.functions[0].symbol,
        });
        let symbols = self.symbols.into_values().map(|(symbol, _)| symbol).collect();
        let symbols = Symbols { symbols, code: self.code, instructions: instructions.collect() };
        out.write_list(List::StackFrames, self.frames.into_iter())?;
        Ok(symbols)
    }
}

pub struct Symbols {
    symbols: Vec<Symbol>,
    code: Blobs,
    instructions: Vec<CodeSymbol>,
}

impl Symbols {
    pub fn write(self, out: &mut Out) -> io::Result<()> {
        let inlined = self.symbols.iter().filter(|symbol| symbol.inlined).count() as u64;
        out.write(SymbolTotals { plain: self.symbols.len() as u64 - inlined, inlined })?;
        out.write_list(List::Symbols, self.symbols.into_iter())?;
        out.list(List::SymbolCode, self.code.len())?;
        self.code.for_each(|blob| {
            let mut fields = Fields(&blob);
            out.write(SymbolCode { address: fields.u64(), code: fields.0.to_vec() })
        })?;
        out.write_list(List::CodeSymbols, self.instructions.into_iter())
    }
}
