//! Source locations: fixed ones, which the program names by address, and dynamic ones, which it spells out.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tracy_trace::records::{self, Location};
use tracy_trace::{LocationId, StringRef};

use super::Context;
use super::faults::Fault;
use crate::wire::Fields;
use crate::wire::queries::Query;

/// Of each kind, not counting the one that takes all the rest.
const MOST: usize = i16::MAX as usize - 2;
/// New dynamic locations are folded from here on, which leaves room for their call sites.
const MAX_UNFOLDED: usize = MOST - 2048;
const OVERFLOW: &[u8] = b"(too many locations)";

pub struct Locations {
    fixed_ids: FxHashMap<u64, LocationId>,
    /// By id minus one. A location is absent until the client answers.
    fixed: Vec<(u64, Option<Location>)>,
    /// Answers carry no address: they come in the order asked.
    awaited: VecDeque<usize>,
    dynamic_ids: FxHashMap<Box<[u8]>, LocationId>,
    dynamic: Vec<Location>,
    /// By the id's bits.
    zone_counts: Vec<u64>,
    gpu_zone_counts: FxHashMap<LocationId, u64>,
}

/// A dynamic location as a zone should use it.
#[derive(Default)]
pub struct Dynamic {
    pub id: LocationId,
    /// The name that the location had before it was folded.
    pub folded_name: Option<Vec<u8>>,
}

/// A dynamic location on the wire.
struct Spelled<'a> {
    color: u32,
    line: u32,
    function: &'a [u8],
    file: &'a [u8],
    name: &'a [u8],
}

impl<'a> Spelled<'a> {
    fn parse(payload: &'a [u8]) -> Self {
        let mut fields = Fields(payload);
        let (color, _, line) = (fields.color(), fields.u8(), fields.u32());
        Self { color, line, function: fields.c_string(), file: fields.c_string(), name: fields.0 }
    }

    fn shown_name(&self) -> &'a [u8] {
        if self.name.is_empty() { self.function } else { self.name }
    }

    /// The payload of the same place without what varies: span fields if there are any, else the name.
    fn call_site(&self) -> Vec<u8> {
        let before_fields =
            |text: &'a [u8]| text.iter().position(|&byte| byte == b'{').map(|brace| &text[..brace]);
        let function =
            before_fields(self.function).filter(|_| self.name.is_empty()).unwrap_or(self.function);
        let name = before_fields(self.name).unwrap_or_default();
        [&[0; 4], &self.line.to_le_bytes()[..], function, &[0], self.file, &[0], name].concat()
    }
}

impl Locations {
    pub fn new() -> Self {
        Self {
            fixed_ids: FxHashMap::default(),
            fixed: Vec::new(),
            awaited: VecDeque::new(),
            dynamic_ids: FxHashMap::default(),
            dynamic: Vec::new(),
            zone_counts: vec![0; 1 << 16],
            gpu_zone_counts: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub fn count_zone(&mut self, id: LocationId) {
        self.zone_counts[usize::from(id.0 as u16)] += 1;
    }

    pub fn count_gpu_zone(&mut self, id: LocationId) {
        *self.gpu_zone_counts.entry(id).or_default() += 1;
    }

    pub fn unanswered(&self) -> usize {
        self.awaited.len()
    }
}

impl Context {
    #[inline(always)]
    pub fn fixed_location(&mut self, address: u64) -> LocationId {
        match self.locations.fixed_ids.get(&address) {
            Some(&id) => id,
            None => self.new_fixed_location(address),
        }
    }

    #[cold]
    fn new_fixed_location(&mut self, address: u64) -> LocationId {
        let position = self.locations.fixed.len();
        // The file reserves address 0, and the client would follow it.
        if position >= MOST || address == 0 {
            self.faults.note(Fault::FoldedLocation);
            return self.overflow_location();
        }
        let id = LocationId(position as i16 + 1);
        self.locations.fixed.push((address, None));
        self.locations.fixed_ids.insert(address, id);
        self.locations.awaited.push_back(position);
        self.queries.ask(Query::SourceLocation, address);
        id
    }

    pub fn fixed_location_arrived(&mut self, mut fields: Fields) {
        let Some(position) = self.locations.awaited.pop_front() else { return };
        let (name, function, file) = (fields.u64(), fields.u64(), fields.u64());
        let mut reference = |address| {
            if address == 0 {
                return self.name(b"").into();
            }
            self.want_string(Query::String, address);
            StringRef::at_address(address)
        };
        let name = if name == 0 { StringRef::default() } else { reference(name) };
        let location = Location {
            name,
            function: reference(function),
            file: reference(file),
            line: fields.u32(),
            color: fields.color(),
        };
        self.want_file(file);
        self.locations.fixed[position].1 = Some(location);
    }

    pub fn dynamic_location(&mut self, payload: &[u8]) -> Dynamic {
        if let Some(id) = self.dynamic_location_below(payload, MAX_UNFOLDED) {
            return Dynamic { id, folded_name: None };
        }
        let spelled = Spelled::parse(payload);
        let id = self
            .dynamic_location_below(&spelled.call_site(), MOST)
            .unwrap_or_else(|| self.overflow_location());
        self.faults.note_at(Fault::FoldedLocation, id);
        Dynamic { id, folded_name: Some(spelled.shown_name().to_vec()) }
    }

    /// The location of whatever has no room, or came without one.
    pub fn overflow_location(&mut self) -> LocationId {
        self.dynamic_location_below(&[&[0; 8], OVERFLOW].concat(), MOST + 1)
            .unwrap_or(LocationId(-1))
    }

    fn dynamic_location_below(&mut self, payload: &[u8], limit: usize) -> Option<LocationId> {
        if let Some(&id) = self.locations.dynamic_ids.get(payload) {
            return Some(id);
        } else if self.locations.dynamic.len() >= limit {
            return None;
        }
        let Spelled { color, line, function, file, name } = Spelled::parse(payload);
        self.sources.want(file, &mut self.queries);
        let name = if name.is_empty() { StringRef::default() } else { self.name(name).into() };
        let location = Location {
            name,
            function: self.name(function).into(),
            file: self.name(file).into(),
            line,
            color,
        };
        let id = LocationId(!(self.locations.dynamic.len() as i16));
        self.locations.dynamic.push(location);
        self.locations.dynamic_ids.insert(payload.into(), id);
        Some(id)
    }

    /// Names a location for a warning.
    pub fn describe(&self, id: LocationId) -> String {
        let text = |reference: StringRef| self.strings.at(reference.address()?);
        let parts = match usize::try_from(i32::from(id.0) - 1) {
            Ok(position) => self.locations.fixed.get(position).and_then(|(_, location)| {
                let location = location.as_ref()?;
                Some((
                    text(location.name).or(text(location.function))?,
                    text(location.file)?,
                    location.line,
                ))
            }),
            Err(_) => self.locations.dynamic_ids.iter().find(|&(_, &known)| known == id).map(
                |(payload, _)| {
                    let spelled = Spelled::parse(payload);
                    (spelled.shown_name(), spelled.file, spelled.line)
                },
            ),
        };
        parts.map_or("an unnamed zone".into(), |(name, file, line)| {
            format!(
                "`{}` at {}:{line}",
                String::from_utf8_lossy(name),
                String::from_utf8_lossy(file)
            )
        })
    }

    /// The file's table, with a placeholder for each location that was never answered.
    pub fn location_table(&mut self) -> records::Locations {
        let all = std::mem::replace(&mut self.locations, Locations::new());
        let mut placeholder = |address: u64| {
            let name = self.name(format!("(unknown zone {address:#x})").as_bytes()).into();
            Location {
                name,
                function: name,
                file: self.name(b"(unknown)").into(),
                line: 0,
                color: 0,
            }
        };
        let ids = (1..=all.fixed.len() as i16)
            .chain((0..all.dynamic.len() as i16).map(|position| !position));
        let mut gpu_zone_counts: Vec<_> = all.gpu_zone_counts.into_iter().collect();
        gpu_zone_counts.sort_unstable();
        records::Locations {
            keys: [0].into_iter().chain(all.fixed.iter().map(|(address, _)| *address)).collect(),
            zone_counts: ids
                .map(|id| (LocationId(id), all.zone_counts[usize::from(id as u16)]))
                .collect(),
            fixed: (all.fixed.into_iter())
                .map(|(address, location)| {
                    (address, location.unwrap_or_else(|| placeholder(address)))
                })
                .collect(),
            dynamic: all.dynamic,
            gpu_zone_counts,
        }
    }
}
