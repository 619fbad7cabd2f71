//! Which source locations are one cost centre.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::MAX_UNFOLDED_LOCATIONS;
use tracy_trace::records::{Location, Locations};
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

/// The name of the cost centre that a zone of this name and file belongs to.
pub fn centre_name(zone_name: &str, file: &str) -> String {
    demangle(without_span_fields(&without_field_styles(zone_name), file)).into_owned()
}

/// `tracing-tracy` takes a span's fields as another layer has formatted them, which may be for a terminal.
pub fn without_field_styles(name: &str) -> Cow<'_, str> {
    const STYLES: [&str; 3] = ["\x1b[3m", "\x1b[2m", "\x1b[0m"];
    if !name.ends_with('}') || !name.contains(STYLES[0]) {
        return name.into();
    }
    STYLES.iter().fold(name.to_owned(), |name, style| name.replace(style, "")).into()
}

/// Every location id that the file declares.
pub fn location_range(all: &Locations) -> Range<i32> {
    let fixed = all.keys.len().min(1 << 15) as i32;
    let dynamic = all.dynamic.len().min(1 << 15) as i32;
    -dynamic..fixed
}

pub fn location_ids(range: Range<i32>) -> impl Iterator<Item = LocationId> {
    range.map(|id| LocationId(id as i16))
}

/// Bevy's spans are all called `system` or `schedule`, and told apart by their fields.
fn keeps_span_fields(file: &str) -> bool {
    file.contains("bevy")
}

/// `request{id=7}` is `request`.
fn without_span_fields<'a>(name: &'a str, file: &str) -> &'a str {
    match name.split_once('{') {
        Some((_, fields)) if fields.starts_with("name=") && keeps_span_fields(file) => name,
        Some((span, fields))
            if !span.is_empty()
                && !span.ends_with("::")
                && fields.ends_with('}')
                && fields.contains('=') =>
        {
            span
        }
        _ => name,
    }
}

#[test]
fn a_terminals_styles_are_no_part_of_a_name() {
    let styled = "system{\x1b[3mname\x1b[0m\x1b[2m=\x1b[0m\"audio\"}";
    assert_eq!(centre_name(styled, "bevy_ecs/src/a.rs"), "system{name=\"audio\"}");
    assert_eq!(centre_name(styled, "main.rs"), "system");
    assert_eq!(centre_name("\x1b[3mplain", "main.rs"), "\x1b[3mplain");
}

#[test]
fn span_fields_are_no_part_of_a_name() {
    assert_eq!(without_span_fields("request{id=7 user={a}}", "main.rs"), "request");
    for (kept, file) in [
        ("main::{{closure}}", "main.rs"),
        ("{x=1}", "main.rs"),
        ("system{name=\"a::b\"}", "bevy_ecs-0.15.0/src/a.rs"),
    ] {
        assert_eq!(without_span_fields(kept, file), kept);
    }
}

/// The call sites under which the recorder filed zones that would be cost centres of their own. Spans that
/// differ in their fields would not.
pub fn folded_sites(all: &Locations, names: &Names) -> FxHashSet<LocationId> {
    let late = all.dynamic.iter().zip(0..=i16::MAX).skip(MAX_UNFOLDED_LOCATIONS);
    let hides_names = |site: &Location| {
        names.text(site.name).is_none()
            || names.text(site.file).is_some_and(|file| keeps_span_fields(&file))
    };
    late.filter(|(site, _)| hides_names(site)).map(|(_, at)| LocationId(!at)).collect()
}
