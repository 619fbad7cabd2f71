//! Which description the file holds under which address.
//!
//! Tracy's assembly view files a call's time under its return address, and reads it back only where an
//! instruction starts. Reports need the line of the call. So the byte before a return address is looked up,
//! and its description is stored under the return address.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tracy_trace::records::{CodeSymbol, FrameFunction, StackFrame, Symbol};

use crate::handles::StackEntry;

/// The file's frames, and the symbol at each of their addresses.
#[derive(Default)]
pub struct Frames {
    pub frames: Vec<StackFrame>,
    pub code_symbols: Vec<CodeSymbol>,
}

impl Frames {
    /// `described` holds what the source said of each address, and `entries` what the stacks hold.
    pub fn new(
        described: &[StackFrame],
        entries: &FxHashSet<StackEntry>,
        symbols: &BTreeMap<u64, Symbol>,
        failed_instruction: Option<StackEntry>,
    ) -> Self {
        let mut by_frame = BTreeMap::new();
        let mut calls = Vec::new();
        for description in described.iter().filter(|frame| !frame.functions.is_empty()) {
            let here = StackEntry(description.frame);
            let next = here.address().map(|address| StackEntry::at(address.wrapping_add(1)));
            let call = next.filter(|next| entries.contains(&next.as_return_address()));
            calls.extend(call.map(|next| StackFrame { frame: next.0, ..description.clone() }));
            let is_entry = entries.contains(&here) || entries.contains(&here.as_return_address());
            if is_entry || call.is_none() {
                by_frame.entry(here.0).or_insert_with(|| description.clone());
            }
        }

        let failed = failed_instruction.map(StackEntry::frame);
        calls.retain(|call| Some(call.frame) != failed || !by_frame.contains_key(&call.frame));

        // The viewer takes a function to include the byte after its last. It names a callee that starts
        // there correctly only if that byte has a frame.
        for symbol in symbols.values().filter(|symbol| !symbol.inlined) {
            let frame = StackEntry::at(symbol.address).0;
            by_frame.entry(frame).or_insert_with(|| first_byte(frame, symbol));
        }

        // An address that is also an innermost entry has room for one description. The call's wins, since
        // a call can take any time, but the instruction itself stays with its own symbol.
        let mut code_symbols: BTreeMap<_, _> = calls.iter().filter_map(innermost_symbol).collect();
        code_symbols.extend(by_frame.values().filter_map(innermost_symbol));
        by_frame.extend(calls.into_iter().map(|call| (call.frame, call)));

        let code_symbol = |(instruction, symbol)| CodeSymbol { instruction, symbol };
        Self {
            frames: by_frame.into_values().collect(),
            code_symbols: code_symbols.into_iter().map(code_symbol).collect(),
        }
    }
}

fn first_byte(frame: u64, symbol: &Symbol) -> StackFrame {
    let Symbol { address, name, file, line, image, .. } = *symbol;
    StackFrame {
        frame,
        image,
        functions: vec![FrameFunction { name, file, line, symbol: address }],
    }
}

fn innermost_symbol(frame: &StackFrame) -> Option<(u64, u64)> {
    Some((StackEntry(frame.frame).address()?, frame.functions.first()?.symbol))
}
