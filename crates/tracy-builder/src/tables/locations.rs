//! Source locations. A file has two tables of them, each with 15-bit ids.
//!
//! *Fixed* locations are declared by a key and defined later. *Dynamic* ones come with their texts. A
//! program that puts changing values into zone names overflows the second table. From then on a new
//! location is *folded*: its zones are filed under their call site, and each keeps its own name.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use tracy_trace::conventions::MAX_UNFOLDED_LOCATIONS;
use tracy_trace::{LocationId, StringRef, records};

use super::files::Files;
use super::labels::Labels;
use super::strings::Strings;
use crate::faults::{Fault, Faults};
use crate::handles::{Label, Location, LocationHandle};

/// In each table, not counting the one that takes all the rest.
const MAX_LOCATIONS: usize = i16::MAX as usize - 2;
const RECENT_KEYS: usize = 1024;
const OVERFLOW: Location<&[u8]> =
    Location { name: b"", function: b"(too many locations)", file: b"", line: 0, color: 0 };

/// The map owns its texts, and a look-up borrows them.
type Key<'a> = Location<Cow<'a, [u8]>>;

pub struct Locations {
    fixed_ids: FxHashMap<u64, LocationId>,
    /// Spares most zones a look into that map.
    recent: Box<[(u64, LocationId); RECENT_KEYS]>,
    /// By id minus one.
    fixed: Vec<FixedLocation>,
    dynamic_ids: FxHashMap<Key<'static>, LocationId>,
    dynamic: Vec<records::Location>,
    /// By the id's bits.
    zone_counts: Box<[u64; 1 << 16]>,
    gpu_zone_counts: FxHashMap<LocationId, u64>,
}

struct FixedLocation {
    key: u64,
    definition: Option<records::Location>,
}

impl Locations {
    pub fn new() -> Self {
        Self {
            fixed_ids: FxHashMap::default(),
            fixed: Vec::new(),
            dynamic_ids: FxHashMap::default(),
            dynamic: Vec::new(),
            zone_counts: vec![0; 1 << 16].try_into().expect("it has that length"),
            recent: Box::new([(0, LocationId(0)); _]),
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

    pub fn forget_gpu_zones(&mut self) {
        self.gpu_zone_counts.clear();
    }

    #[inline(always)]
    pub fn find_fixed(&self, key: u64) -> Option<LocationId> {
        self.fixed_ids.get(&key).copied()
    }

    /// The same, faster for a key that recurs.
    #[inline(always)]
    pub fn find_fixed_again(&mut self, key: u64) -> Option<LocationId> {
        // Keys are the addresses of 32 bytes each.
        let recent = &mut self.recent[(key / 32) as usize % RECENT_KEYS];
        if recent.0 != key || key == 0 {
            *recent = (key, find_rarely(&self.fixed_ids, key)?);
        }
        Some(recent.1)
    }

    pub fn declare_fixed(&mut self, key: u64, faults: &mut Faults) -> Option<LocationId> {
        if let Some(id) = self.find_fixed(key) {
            return Some(id);
        }
        // The file reserves the key 0.
        if self.fixed.len() >= MAX_LOCATIONS || key == 0 {
            faults.note(Fault::FoldedLocation);
            return None;
        }
        self.fixed.push(FixedLocation { key, definition: None });
        let id = LocationId(self.fixed.len() as i16);
        self.fixed_ids.insert(key, id);
        Some(id)
    }

    pub fn define_fixed(
        &mut self,
        id: LocationId,
        location: Location<Option<Label>>,
        strings: &mut Strings,
    ) {
        let Some(fixed) = fixed_position(id).and_then(|at| self.fixed.get_mut(at)) else { return };
        let reference = |label: Label| StringRef::at_address(label.0);
        // Tracy's viewer takes every location to have a function and a file.
        let function = location.function.map_or_else(|| strings.name(b"").into(), reference);
        let file = location.file.map_or_else(|| strings.name(b"").into(), reference);
        fixed.definition = Some(records::Location {
            name: location.name.map(reference).unwrap_or_default(),
            function,
            file,
            line: location.line,
            color: location.color,
        });
    }

    pub fn undefined(&self) -> usize {
        self.fixed.iter().filter(|fixed| fixed.definition.is_none()).count()
    }

    pub fn dynamic(
        &mut self,
        location: Location<&[u8]>,
        strings: &mut Strings,
        files: &mut Files,
        faults: &mut Faults,
    ) -> LocationHandle {
        if let Some(id) = self.intern(location, MAX_UNFOLDED_LOCATIONS, strings, files) {
            return LocationHandle::new(id);
        }
        let id = self
            .intern(call_site(location), MAX_LOCATIONS, strings, files)
            .unwrap_or_else(|| self.overflow(strings, files));
        faults.note_at(Fault::FoldedLocation, id);
        LocationHandle { id, folded_name: Some(location.zone_name().into()) }
    }

    /// The location of whatever has no room, or came without one.
    pub fn overflow(&mut self, strings: &mut Strings, files: &mut Files) -> LocationId {
        self.intern(OVERFLOW, MAX_LOCATIONS + 1, strings, files).unwrap_or(LocationId(-1))
    }

    /// The id of a dynamic location, which is added if it is new and there are fewer than `limit`.
    fn intern(
        &mut self,
        location: Location<&[u8]>,
        limit: usize,
        strings: &mut Strings,
        files: &mut Files,
    ) -> Option<LocationId> {
        if let Some(&id) = self.dynamic_ids.get(&key(location, Cow::Borrowed)) {
            return Some(id);
        }
        if self.dynamic.len() >= limit {
            return None;
        }

        let id = LocationId(!(self.dynamic.len() as i16));
        self.dynamic_ids.insert(key(location, |text| text.to_vec().into()), id);
        files.note(location.file);
        let name = match location.name {
            [] => StringRef::default(),
            name => strings.name(name).into(),
        };
        let function = strings.name(location.function).into();
        let file = strings.name(location.file).into();
        let Location { line, color, .. } = location;
        self.dynamic.push(records::Location { name, function, file, line, color });
        Some(id)
    }

    /// Names a location for a warning.
    pub fn describe(&self, id: LocationId, labels: &Labels) -> String {
        let description = match fixed_position(id) {
            Some(_) => self.fixed_texts(id, labels).map(description),
            None => self.describe_dynamic(id),
        };
        description.unwrap_or_else(|| "an unnamed zone".into())
    }

    pub fn fixed_texts<'a>(
        &self,
        id: LocationId,
        labels: &'a Labels,
    ) -> Option<Location<&'a [u8]>> {
        let text = |reference: StringRef| {
            reference.address().map_or(Some(&[][..]), |key| labels.text(Label(key)))
        };
        let records::Location { name, function, file, line, color } =
            *self.fixed.get(fixed_position(id)?)?.definition.as_ref()?;
        Some(Location {
            name: text(name)?,
            function: text(function)?,
            file: text(file)?,
            line,
            color,
        })
    }

    fn describe_dynamic(&self, id: LocationId) -> Option<String> {
        let (location, _) = self.dynamic_ids.iter().find(|&(_, &known)| known == id)?;
        let Location { name, function, file, line, color } = location;
        Some(description(Location { name, function, file, line: *line, color: *color }))
    }

    /// The file's table, with a placeholder for each location that was never defined.
    pub fn into_record(self, strings: &mut Strings) -> records::Locations {
        let fixed_ids = 1..=self.fixed.len() as i16;
        let dynamic_ids = (0..self.dynamic.len() as i16).map(|position| !position);
        let with_count = |id: i16| (LocationId(id), self.zone_counts[usize::from(id as u16)]);
        let zone_counts = fixed_ids.chain(dynamic_ids).map(with_count).collect();
        let mut gpu_zone_counts: Vec<_> = self.gpu_zone_counts.into_iter().collect();
        gpu_zone_counts.sort_unstable();

        let mut keys = vec![0];
        let mut fixed = Vec::new();
        for FixedLocation { key, definition } in self.fixed {
            keys.push(key);
            fixed.push((key, definition.unwrap_or_else(|| placeholder(key, strings))));
        }
        records::Locations { fixed, keys, dynamic: self.dynamic, zone_counts, gpu_zone_counts }
    }
}

fn key<'a, 'b>(location: Location<&'a [u8]>, hold: impl Fn(&'a [u8]) -> Cow<'b, [u8]>) -> Key<'b> {
    let Location { name, function, file, line, color } = location;
    Location { name: hold(name), function: hold(function), file: hold(file), line, color }
}

#[cold]
fn find_rarely(ids: &FxHashMap<u64, LocationId>, key: u64) -> Option<LocationId> {
    ids.get(&key).copied()
}

fn fixed_position(id: LocationId) -> Option<usize> {
    usize::try_from(id.0).ok()?.checked_sub(1)
}

/// The same place without what varies: span fields if there are any, else the name.
fn call_site(location: Location<&[u8]>) -> Location<&[u8]> {
    fn before_fields(text: &[u8]) -> Option<&[u8]> {
        Some(&text[..text.iter().position(|&byte| byte == b'{')?])
    }
    let function = match location.name {
        [] => before_fields(location.function).unwrap_or(location.function),
        _ => location.function,
    };
    let name = before_fields(location.name).unwrap_or_default();
    Location { name, function, color: 0, ..location }
}

fn description(location: Location<&[u8]>) -> String {
    let [name, file] = [location.zone_name(), location.file].map(String::from_utf8_lossy);
    format!("`{name}` at {file}:{}", location.line)
}

fn placeholder(key: u64, strings: &mut Strings) -> records::Location {
    let name = strings.name(format!("(unknown zone {key:#x})").as_bytes()).into();
    let file = strings.name(b"(unknown)").into();
    records::Location { name, function: name, file, line: 0, color: 0 }
}
