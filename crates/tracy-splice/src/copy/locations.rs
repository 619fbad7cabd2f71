//! Source locations. Of those that came with their texts, only the ones in use are kept.

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_builder::{Builder, Location, LocationHandle};
use tracy_trace::conventions::{FOLDED_WARNING, MAX_UNFOLDED_LOCATIONS};
use tracy_trace::{LocationId, Names, records};

use super::role::Shared;
use crate::input::Input;

#[derive(Default)]
pub struct Locations {
    /// By id.
    fixed: Vec<Option<LocationHandle>>,
    /// By position, each with its handle once it is used.
    dynamic: Vec<(records::Location, Option<LocationHandle>)>,
    is_folded: bool,
}

impl Locations {
    pub fn new(
        all: &records::Locations,
        input: &Input,
        shared: &mut Shared,
        builder: &mut Builder,
    ) -> Self {
        let names = &input.survey.names;
        let by_key: FxHashMap<_, _> = all.fixed.iter().map(|(key, at)| (key, at)).collect();
        let declare = |key| Some(declare(by_key.get(key)?, names, shared, builder));
        let mut locations = Self {
            fixed: all.keys.iter().map(declare).collect(),
            dynamic: all.dynamic.iter().map(|location| (location.clone(), None)).collect(),
            is_folded: input.warnings().any(|warning| warning.code == FOLDED_WARNING),
        };
        // Reports take a file in which any zone is declared for the user's.
        let mut files = FxHashSet::default();
        for (location, position) in all.dynamic.iter().zip(0..=i16::MAX) {
            if files.insert(location.file) {
                locations.handle(LocationId(!position), names, builder);
            }
        }
        locations
    }

    #[inline(always)]
    pub fn handle(
        &mut self,
        id: LocationId,
        names: &Names,
        builder: &mut Builder,
    ) -> LocationHandle {
        let known = match usize::try_from(id.0) {
            Ok(position) => self.fixed.get(position).and_then(Option::as_ref),
            Err(_) => (self.dynamic.get_mut(!id.0 as usize)).map(|(location, handle)| {
                &*handle.get_or_insert_with(|| add(location, None, names, builder))
            }),
        };
        known.cloned().unwrap_or_else(|| builder.fallback_location())
    }

    /// For a zone that the input has filed under its call site: the location that has its own name.
    pub fn unfolded(
        &self,
        id: LocationId,
        name: &str,
        names: &Names,
        builder: &mut Builder,
    ) -> Option<LocationHandle> {
        let position = usize::try_from(!id.0).ok()?;
        let is_site = self.is_folded && position >= MAX_UNFOLDED_LOCATIONS;
        let (site, _) = self.dynamic.get(position).filter(|_| is_site)?;
        Some(add(site, Some(name), names, builder))
    }
}

fn declare(
    location: &records::Location,
    names: &Names,
    shared: &mut Shared,
    builder: &mut Builder,
) -> LocationHandle {
    let records::Location { name, function, file, line, color } = *location;
    let [name, function, file] =
        [name, function, file].map(|text| Some(builder.label(names.text(text)?.as_bytes())));
    let labels = Location { name, function, file, line, color };
    // Processes of one program have the same ones.
    let next_key = shared.location_keys.len() as u64 + 1;
    let key = *shared.location_keys.entry(labels).or_insert(next_key);
    let Some(handle) = builder.declare_location(key) else {
        return add(location, None, names, builder);
    };
    builder.define_location(&handle, labels);
    handle
}

#[inline(never)]
fn add(
    location: &records::Location,
    own_name: Option<&str>,
    names: &Names,
    builder: &mut Builder,
) -> LocationHandle {
    let records::Location { name, function, file, line, color } = *location;
    let texts = [name, function, file].map(|text| names.text(text).unwrap_or_default());
    let [name, function, file] = texts.each_ref().map(|text| text.as_bytes());
    builder.location(Location {
        name: own_name.map_or(name, str::as_bytes),
        function,
        file,
        line,
        color,
    })
}
