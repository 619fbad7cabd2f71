//! Lines and inlined functions from DWARF, which may be split over `.dwo` files or a `.dwp` package.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::{Context, LookupContinuation, LookupResult, SplitDwarfLoad};
use gimli::{DwarfPackage, SectionId};

use super::debug_file;
use crate::linux::elf::{Bytes, Elf, Parsed};

/// These describe variables and macros, and are often the largest.
const UNUSED: [SectionId; 5] = [
    SectionId::DebugLoc,
    SectionId::DebugLocLists,
    SectionId::DebugMacinfo,
    SectionId::DebugMacro,
    SectionId::DebugTypes,
];

/// One of the functions at an address.
#[derive(Default)]
pub struct Call {
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: u32,
    /// Tells it from the other inlined calls in the same function.
    pub id: usize,
}

pub struct Dwarf {
    context: Context<Bytes>,
    package: Option<DwarfPackage<Bytes>>,
    folder: PathBuf,
}

fn empty() -> Bytes {
    Bytes::new(Arc::default(), gimli::LittleEndian)
}

fn section(elf: &Elf, parsed: &Parsed, name: Option<&str>) -> gimli::Result<Bytes> {
    Ok(name.and_then(|name| elf.section(parsed, name)).map_or_else(empty, |(bytes, _)| bytes))
}

fn load(elf: &Elf, name_of: fn(SectionId) -> Option<&'static str>) -> Option<gimli::Dwarf<Bytes>> {
    let name = |id| name_of(id).filter(|_| !UNUSED.contains(&id));
    elf.parse(|parsed| gimli::Dwarf::load(|id| section(elf, parsed, name(id))).ok())
}

impl Dwarf {
    /// `debug` has the sections, and `image` is the path of the executable or library that they describe.
    pub fn new(debug: &Elf, image: &Path) -> Option<Self> {
        let mut sections = load(debug, |id| Some(id.name()))?;
        if let Some(shared) =
            debug_file::supplement(debug).and_then(|elf| load(&elf, |id| Some(id.name())))
        {
            sections.set_sup(shared);
        }
        let package = Elf::open(&image.with_added_extension("dwp")).and_then(|elf| {
            elf.parse(|parsed| {
                DwarfPackage::load(|id| section(&elf, parsed, id.dwo_name()), empty()).ok()
            })
        });
        Some(Self {
            context: Context::from_dwarf(sections).ok()?,
            package,
            folder: image.parent()?.into(),
        })
    }

    /// Innermost first. Empty if nothing is known.
    pub fn calls_at(&self, address: u64) -> Vec<Call> {
        let mut lookup = self.context.find_frames(address);
        let frames = loop {
            match lookup {
                LookupResult::Output(frames) => break frames,
                LookupResult::Load { load, continuation } => {
                    lookup = continuation.resume(self.split_unit(&load).map(Arc::new));
                }
            }
        };
        let Ok(mut frames) = frames else { return Vec::new() };
        let mut calls = Vec::new();
        while let Ok(Some(frame)) = frames.next() {
            let location = frame.location.as_ref();
            calls.push(Call {
                name: frame.function.as_ref().and_then(|name| Some(name.raw_name().ok()?.into())),
                file: location.and_then(|location| location.file).map(String::from),
                line: location.and_then(|location| location.line).unwrap_or(0),
                id: frame.dw_die_offset.map_or(0, |offset| offset.0),
            });
        }
        calls
    }

    fn split_unit(&self, wanted: &SplitDwarfLoad<Bytes>) -> Option<gimli::Dwarf<Bytes>> {
        let packaged =
            self.package.as_ref().map(|package| package.find_cu(wanted.dwo_id, &wanted.parent));
        if let Some(Ok(Some(unit))) = packaged {
            return Some(unit);
        }
        let path_of = |bytes: &Bytes| PathBuf::from(OsStr::from_bytes(bytes.bytes()));
        let path = path_of(wanted.path.as_ref()?);
        let as_built = wanted.comp_dir.as_ref().map(path_of).unwrap_or_default().join(&path);
        [as_built, self.folder.join(path.file_name()?)].iter().find_map(|path| {
            let mut split = load(&Elf::open(path)?, SectionId::dwo_name)?;
            let id = split.unit(split.units().next().ok()??).ok()?.dwo_id;
            split.make_dwo(&wanted.parent);
            (id == Some(wanted.dwo_id)).then_some(split)
        })
    }
}
