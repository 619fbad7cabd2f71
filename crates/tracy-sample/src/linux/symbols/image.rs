//! All that is known of the code in one executable or library.

use std::sync::Arc;

use object::Object;
use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::UNKNOWN;
use tracy_trace::demangle;

use super::debug_file;
use super::dwarf::{Call, Dwarf};
use super::table::{Entry, Table};
use crate::event::{Function, Instruction, Symbol};
use crate::linux::elf::Elf;

/// The most that Tracy's own recorder keeps of one function.
const MAX_CODE_BYTES: u64 = 128 << 10;
/// The most functions that a file holds for one address.
const MAX_FUNCTIONS: usize = 255;

pub struct Image {
    pub elf: Arc<Elf>,
    table: Table,
    dwarf: Option<Dwarf>,
    /// The address that stands for each inlined call, by the function around it and the call's id.
    inlined: FxHashMap<(u64, usize), u64>,
    taken_addresses: FxHashSet<u64>,
}

impl Image {
    pub fn load(elf: Arc<Elf>) -> Self {
        let has_dwarf = elf.parse(|parsed| Some(parsed.has_debug_symbols())) == Some(true);
        let separate = if has_dwarf { None } else { debug_file::separate(&elf) };
        Self {
            table: Table::new([&*elf].into_iter().chain(&separate)),
            dwarf: Dwarf::new(separate.as_ref().unwrap_or(&elf), &elf.path),
            inlined: FxHashMap::default(),
            taken_addresses: FxHashSet::default(),
            elf,
        }
    }

    fn path(&self) -> String {
        self.elf.path.to_string_lossy().into()
    }

    /// Never empty.
    fn calls_at(&self, address: u64) -> Vec<Call> {
        let mut calls =
            self.dwarf.as_ref().map(|dwarf| dwarf.calls_at(address)).unwrap_or_default();
        if calls.is_empty() {
            calls.push(Call::default());
        }
        calls.drain(..calls.len().saturating_sub(MAX_FUNCTIONS));
        calls
    }

    /// `address` is in the file's own terms, and the trace has it with `bias` added.
    pub fn instruction(&mut self, address: u64, bias: u64) -> Instruction {
        let mut calls = self.calls_at(address);
        let outer = calls.pop().unwrap_or_default();
        let start = self.start_of(address);
        let mut functions = Vec::new();
        for call in calls {
            let symbol = start.map(|start| self.inlined_symbol(start, call.id, address));
            let symbol = symbol.map_or(0, |symbol| symbol.wrapping_add(bias));
            functions.push(Function { symbol, ..self.function(call, None, bias) });
        }
        functions.push(self.function(outer, self.table.find(address), bias));
        Instruction { address: address.wrapping_add(bias), image: self.path(), functions }
    }

    /// Tracy's viewer tells functions apart by an address, so each inlined call gets one of its own.
    fn inlined_symbol(&mut self, outer: u64, id: usize, near: u64) -> u64 {
        *self.inlined.entry((outer, id)).or_insert_with(|| {
            let is_start =
                |address| self.table.find(address).is_some_and(|entry| entry.address == address);
            let mut address = near;
            while is_start(address) || !self.taken_addresses.insert(address) {
                address = address.wrapping_add(1);
            }
            address
        })
    }

    /// A symbol has the whole name, where line tables alone give only its last part.
    fn function(&self, call: Call, entry: Option<&Entry>, bias: u64) -> Function {
        let name = match entry.map(|entry| &*entry.name).or(call.name.as_deref()) {
            Some(name) => demangle(without_suffix(name)).into(),
            None => {
                let file_name = self.elf.path.file_name().unwrap_or_default().to_string_lossy();
                format!("[{}]", file_name.trim_matches(['[', ']']))
            }
        };
        Function {
            name,
            file: call.file.unwrap_or(UNKNOWN.into()),
            line: call.line,
            symbol: entry.map_or(0, |entry| entry.address.wrapping_add(bias)),
            size: entry.map_or(0, |entry| entry.size as u32),
        }
    }

    /// Where the function that holds `address` starts.
    pub fn start_of(&self, address: u64) -> Option<u64> {
        Some(self.table.find(address)?.address)
    }

    /// The function that starts at this very address.
    pub fn symbol(&self, start: u64, bias: u64) -> Option<Symbol> {
        let function_at = |start| {
            let entry = self.table.find(start).filter(|entry| entry.address == start)?;
            Some(self.function(self.calls_at(start).pop()?, Some(entry), bias))
        };
        let function = function_at(start)?;
        let size = u64::from(function.size);
        let code = (size <= MAX_CODE_BYTES).then(|| self.elf.code(start, size));
        Some(Symbol {
            function,
            image: self.path(),
            image_date: self.elf.date,
            code: code.flatten().unwrap_or_default(),
            neighbour: Vec::from_iter(function_at(start.wrapping_add(size))),
        })
    }
}

/// A compiler's copies and parts of one function, such as `parse.constprop.0` or `parse.cold`, are that function.
fn without_suffix(mut name: &str) -> &str {
    const NUMBERED: [&str; 6] = ["llvm", "constprop", "isra", "part", "lto_priv", "cold"];
    // Go's names have dots too.
    while let Some((rest, last)) = name.rsplit_once('.') {
        name = match rest.rsplit_once('.') {
            _ if last == "cold" => rest,
            _ if last.parse::<u64>().is_err() => break,
            Some((rest, kind)) if NUMBERED.contains(&kind) => rest,
            // Link-time optimisation numbers the copies of a mangled name.
            _ if rest.starts_with("_Z") => rest,
            _ => break,
        };
    }
    name
}

#[test]
fn a_copy_of_a_function_has_the_function_s_name() {
    for name in
        ["parse", "parse.cold", "parse.constprop.0.isra.0", "parse.part.3.cold", "parse.llvm.12"]
    {
        assert_eq!(without_suffix(name), "parse");
    }
    assert_eq!(without_suffix("_ZN1a1bE.1683.llvm.7"), "_ZN1a1bE");
    for name in ["main.coldStart", "main.part.run", "main.init.0"] {
        assert_eq!(without_suffix(name), name);
    }
}
