//! The functions in a symbol table.

use std::ffi::CStr;

use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{ReadRef, elf};

use crate::linux::elf::{Bytes, Elf};

pub struct Entry {
    pub address: u64,
    pub size: u64,
    /// As the linker has it.
    pub name: Box<str>,
}

/// In the order of their addresses, with one name for each.
pub struct Table(Vec<Entry>);

impl Table {
    pub fn new<'a>(files: impl Iterator<Item = &'a Elf>) -> Self {
        let mut entries: Vec<_> = files.filter_map(functions_of).flatten().collect();
        // Of `__libc_malloc` and `malloc`, people know the second.
        entries.sort_unstable_by_key(|entry| {
            (entry.address, entry.name.starts_with("__"), entry.name.len())
        });
        entries.dedup_by_key(|entry| entry.address);
        Self(entries)
    }

    pub fn find(&self, address: u64) -> Option<&Entry> {
        let entry = self.0[..self.0.partition_point(|entry| entry.address <= address)].last()?;
        (address - entry.address < entry.size).then_some(entry)
    }
}

fn functions_of(elf: &Elf) -> Option<Vec<Entry>> {
    elf.parse(|parsed| {
        // `object` would read the file once for each name.
        let names = [".strtab", ".dynstr"].map(|name| Some(elf.section(parsed, name)?.0));
        match parsed {
            object::File::Elf32(file) => Some(functions_in(file, names)),
            object::File::Elf64(file) => Some(functions_in(file, names)),
            _ => None,
        }
    })
}

fn functions_in<'a, H: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, H, R>,
    names: [Option<Bytes>; 2],
) -> Vec<Entry> {
    let endian = file.endian();
    let entry = |symbol: &H::Sym, names: &Option<Bytes>| {
        let is_function = [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&symbol.st_type());
        let size = symbol.st_size(endian).into();
        if !is_function || size == 0 || symbol.is_undefined(endian) {
            return None;
        }
        let name = names.as_ref()?.get(symbol.st_name(endian) as usize..)?;
        let name = CStr::from_bytes_until_nul(name).ok()?.to_string_lossy();
        // A version follows the name of some.
        Some(Entry {
            address: symbol.st_value(endian).into(),
            size,
            name: name.split('@').next()?.into(),
        })
    };
    let tables = [file.elf_symbol_table(), file.elf_dynamic_symbol_table()].into_iter().zip(&names);
    tables
        .flat_map(|(table, names)| table.iter().filter_map(|symbol| entry(symbol, names)))
        .collect()
}
