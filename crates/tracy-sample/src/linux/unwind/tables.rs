//! The call-frame information of one executable or library.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, FrameDescriptionEntry,
    ParsedEhFrameHdr, RegisterRule, UnwindContext, UnwindSection,
};
use rustc_hash::FxHashMap;

use super::rule::{Place, Rule};
use crate::linux::arch::{COUNT, LINK_REGISTER, VENDOR};
use crate::linux::elf::{Bytes, Elf};

/// Each part is read when it is first needed, and each address is looked up once.
#[derive(Default)]
pub struct Tables {
    eh_frame: OnceCell<Option<Table<EhFrame<Bytes>>>>,
    /// Go has only this, as has C without `-fasynchronous-unwind-tables`.
    debug_frame: OnceCell<Option<Table<DebugFrame<Bytes>>>>,
    rules: RefCell<FxHashMap<u64, Option<Rc<Rule>>>>,
}

impl Tables {
    pub(super) fn rule(&self, elf: &Elf, address: u64) -> Option<Rc<Rule>> {
        let in_eh_frame = || self.eh_frame.get_or_init(|| eh_frame(elf)).as_ref()?.rule(address);
        let in_debug_frame =
            || self.debug_frame.get_or_init(|| debug_frame(elf)).as_ref()?.rule(address);
        let find = || in_eh_frame().or_else(in_debug_frame).map(Rc::new);
        self.rules.borrow_mut().entry(address).or_insert_with(find).clone()
    }
}

struct Table<S> {
    section: S,
    bases: BaseAddresses,
    index: Index,
}

enum Index {
    Linked(ParsedEhFrameHdr<Bytes>),
    /// The first address and the offset of each entry, in order. A static executable has no other.
    Own(Vec<(u64, usize)>),
}

fn eh_frame(elf: &Elf) -> Option<Table<EhFrame<Bytes>>> {
    elf.parse(|parsed| {
        let (bytes, address) = elf.section(parsed, ".eh_frame")?;
        let mut section = EhFrame::from(bytes);
        section.set_vendor(VENDOR);
        let mut bases = BaseAddresses::default().set_eh_frame(address);
        let header = elf.section(parsed, ".eh_frame_hdr").and_then(|(bytes, address)| {
            bases = bases.clone().set_eh_frame_hdr(address);
            EhFrameHdr::from(bytes).parse(&bases, 8).ok().filter(|header| header.table().is_some())
        });
        let index = header.map_or_else(|| own_index(&section, &bases), Index::Linked);
        Some(Table { section, bases, index })
    })
}

fn debug_frame(elf: &Elf) -> Option<Table<DebugFrame<Bytes>>> {
    let mut section = DebugFrame::from(elf.parse(|parsed| elf.section(parsed, ".debug_frame"))?.0);
    section.set_vendor(VENDOR);
    let bases = BaseAddresses::default();
    Some(Table { index: own_index(&section, &bases), section, bases })
}

fn own_index<S: UnwindSection<Bytes>>(section: &S, bases: &BaseAddresses) -> Index {
    let mut starts = Vec::new();
    let mut entries = section.entries(bases);
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(partial) = entry
            && let Ok(entry) = partial.parse(S::cie_from_offset)
        {
            starts.push((entry.initial_address(), entry.offset()));
        }
    }
    starts.sort_unstable();
    Index::Own(starts)
}

impl<S: UnwindSection<Bytes>> Table<S> {
    fn entry(&self, address: u64) -> Option<FrameDescriptionEntry<Bytes>> {
        let offset = match &self.index {
            Index::Linked(header) => {
                let pointer = header.table()?.lookup(address, &self.bases).ok()?.direct().ok()?;
                pointer.checked_sub(self.bases.eh_frame.section?)? as usize
            }
            Index::Own(starts) => {
                starts[..starts.partition_point(|&(start, _)| start <= address)].last()?.1
            }
        };
        let entry = self.section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset);
        entry.ok().filter(|entry| entry.contains(address))
    }

    fn rule(&self, address: u64) -> Option<Rule> {
        let entry = self.entry(address)?;
        let mut context = UnwindContext::new();
        let row = entry
            .unwind_info_for_address(&self.section, &self.bases, &mut context, address)
            .ok()?;
        let encoding = entry.cie().encoding();
        let frame = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => Place::Register(register.0, *offset),
            CfaRule::Expression(code) => Place::Computed(code.get(&self.section).ok()?, encoding),
        };
        let place = |rule: &RegisterRule<usize>| match rule {
            RegisterRule::Offset(offset) => Some(Place::AtFrame(*offset)),
            RegisterRule::ValOffset(offset) => Some(Place::Frame(*offset)),
            RegisterRule::Register(register) => Some(Place::Register(register.0, 0)),
            RegisterRule::Expression(code) => {
                Some(Place::AtComputed(code.get(&self.section).ok()?, encoding))
            }
            RegisterRule::ValExpression(code) => {
                Some(Place::Computed(code.get(&self.section).ok()?, encoding))
            }
            _ => None,
        };
        let general = row.registers().filter(|(register, _)| usize::from(register.0) < COUNT);
        let return_register = entry.cie().return_address_register();
        Some(Rule {
            function: Some(entry.initial_address()),
            frame,
            saved: general
                .filter_map(|(register, rule)| Some((register.0, place(rule)?)))
                .collect(),
            return_register: return_register.0,
            is_outermost: match row.register(return_register) {
                Some(rule) => rule == RegisterRule::Undefined,
                None => LINK_REGISTER.is_none(),
            },
            is_signal_frame: entry.is_signal_trampoline(),
        })
    }
}
