//! Which source locations are one cost centre.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::MAX_UNFOLDED_LOCATIONS;
use tracy_trace::records::{Location, Locations};
use tracy_trace::spans::{centre_name, keeps_fields};
use tracy_trace::{LocationId, Names, demangle};

use crate::model::Centre;

/// Positions of centres, by the bits of a location's id. Its full size spares the hot path a bounds check.
pub struct CentreTable(Box<[u16; 1 << 16]>);

impl Default for CentreTable {
    fn default() -> Self {
        Self(Box::new([0; _]))
    }
}

impl CentreTable {
    /// Also returns the centres, with nothing counted yet.
    pub fn new(names: &Names, locations: impl Iterator<Item = LocationId>) -> (Self, Vec<Centre>) {
        // The first takes the locations that the file fails to declare.
        let mut centres =
            vec![Centre { name: "???".into(), file: "???".into(), ..Centre::default() }];
        let mut table = Self::default();
        let mut by_place = FxHashMap::default();
        for id in locations.take(usize::from(u16::MAX)) {
            let place = names.place(id);
            let name = centre_name(&place.name, &place.file);
            let key = (name.clone(), place.file.clone(), place.line);
            let position = *by_place.entry(key).or_insert_with(|| {
                centres.push(Centre {
                    name,
                    function: demangle(&place.function).into(),
                    file: place.file.into(),
                    line: place.line,
                    ..Centre::default()
                });
                (centres.len() - 1) as u16
            });
            table.0[usize::from(id.0 as u16)] = position;
        }
        (table, centres)
    }

    #[inline(always)]
    pub fn get(&self, location: LocationId) -> usize {
        self.0[usize::from(location.0 as u16)].into()
    }
}

/// Where each cost centre is in the profile, which has only those with a zone that counts.
pub struct Positions {
    table: CentreTable,
    /// By the position in `table`.
    pub new: Vec<Option<usize>>,
}

impl Positions {
    pub fn new(table: CentreTable, new: Vec<Option<usize>>) -> Self {
        Self { table, new }
    }

    pub fn of(&self, location: LocationId) -> Option<usize> {
        *self.new.get(self.table.get(location))?
    }
}

pub fn each_id(range: Range<i32>) -> impl Iterator<Item = LocationId> {
    range.map(|id| LocationId(id as i16))
}

/// The call sites under which the recorder filed zones that would be cost centres of their own. Spans that
/// differ in their fields would not.
pub fn folded_sites(all: &Locations, names: &Names) -> FxHashSet<LocationId> {
    let late = all.dynamic.iter().zip(0..=i16::MAX).skip(MAX_UNFOLDED_LOCATIONS);
    let hides_names = |site: &Location| {
        names.text(site.name).is_none()
            || names.text(site.file).is_some_and(|file| keeps_fields(file.as_bytes()))
    };
    late.filter(|(site, _)| hides_names(site)).map(|(_, at)| LocationId(!at)).collect()
}
