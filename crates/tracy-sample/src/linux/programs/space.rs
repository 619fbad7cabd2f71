//! The code in a program's address space, and the addresses that the trace has for it.
//!
//! A trace holds one description for each address, but a library that is unloaded can give its place to another.
//! So each file keeps the addresses of its first mapping, and those are moved up if another file had them first.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::modules::{FileId, Module};
use crate::linux::procfs::Mapping;
use crate::linux::unwind::Code;

/// Programs use no addresses from here up.
const MOVE_STEP: u64 = 1 << 48;
/// Tracy takes those that are higher for the kernel's.
const MAX_MOVES: u64 = (1 << 13) - 2;

#[derive(Clone)]
pub struct MappedFile {
    pub module: Rc<Module>,
    /// What the process adds to the file's own addresses.
    pub bias: u64,
    /// What the trace adds to them.
    pub trace_bias: u64,
}

#[derive(Clone)]
struct Region {
    end: u64,
    file: Option<MappedFile>,
}

#[derive(Clone, Default)]
pub struct AddressSpace {
    /// By their start.
    regions: BTreeMap<u64, Region>,
    trace_biases: FxHashMap<FileId, u64>,
    /// The addresses of the files that were not moved.
    taken: Vec<Range<u64>>,
    moves: u64,
}

impl AddressSpace {
    /// Puts code in place of whatever was there.
    pub fn map(&mut self, mapping: &Mapping, module: Option<Rc<Module>>) {
        let Range { start, end } = mapping.range;
        let file = module.and_then(|module| {
            let address = module.elf.address_of(mapping.file_offset, end.checked_sub(start)?)?;
            let bias = start.wrapping_sub(address);
            Some(MappedFile { trace_bias: self.trace_bias(&module, bias), module, bias })
        });
        self.unmap(start..end);
        self.regions.insert(start, Region { end, file });
    }

    pub fn unmap(&mut self, range: Range<u64>) {
        let before_end = self.regions.range(..range.end).rev();
        let overlapping = before_end.take_while(|(_, region)| region.end > range.start);
        for (start, region) in
            Vec::from_iter(overlapping.map(|(&start, region)| (start, region.clone())))
        {
            self.regions.remove(&start);
            if start < range.start {
                self.regions.insert(start, Region { end: range.start, ..region.clone() });
            }
            if region.end > range.end {
                self.regions.insert(range.end, region);
            }
        }
    }

    fn trace_bias(&mut self, module: &Module, bias: u64) -> u64 {
        *self.trace_biases.entry(module.id).or_insert_with(|| {
            let (start, end) = module.elf.extent();
            let range = start.wrapping_add(bias)..end.wrapping_add(bias);
            if self.taken.iter().any(|taken| taken.start < range.end && range.start < taken.end) {
                self.moves = self.moves % MAX_MOVES + 1;
                return bias.wrapping_add(self.moves * MOVE_STEP);
            }
            self.taken.push(range);
            bias
        })
    }

    fn region_at(&self, address: u64) -> Option<&Region> {
        self.regions
            .range(..=address)
            .next_back()
            .map(|(_, region)| region)
            .filter(|region| address < region.end)
    }

    pub fn file_at(&self, address: u64) -> Option<&MappedFile> {
        self.region_at(address)?.file.as_ref()
    }

    pub fn code_at(&self, address: u64) -> Option<Code<'_>> {
        let file = self.region_at(address)?.file.as_ref();
        let file = file
            .map(|file| (&*file.module.elf, &file.module.tables, address.wrapping_sub(file.bias)));
        Some(Code { file })
    }
}
