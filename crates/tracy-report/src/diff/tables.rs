//! A comparison's tables, as text and Markdown share them.

use super::comparison::Comparison;
use super::significance::{Change, Verdict};
use super::zone::UnmatchedZone;
use crate::html::brief;
use crate::model::{Place, Rest};
use crate::units::{self, signed_percent};

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Verdict,
    Change,
    Interval,
    Base,
    New,
    Time,
    Calls,
    Zone,
    Place,
}

impl Field {
    pub fn title(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::Change => "change",
            Self::Interval => "interval",
            Self::Base => "base",
            Self::New => "new",
            Self::Time => "time",
            Self::Calls => "calls",
            Self::Zone => "zone",
            Self::Place => "place",
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Verdict | Self::Zone | Self::Place)
    }
}

pub struct Table {
    pub title: &'static str,
    pub fields: Vec<Field>,
    /// Each has a cell for each field.
    pub rows: Vec<Vec<String>>,
    /// Says what the rows that are left out add up to.
    pub rest: Option<String>,
}

/// The tables that are not empty, each with at most `top` zones, but with every regression.
pub fn tables(comparison: &Comparison, top: usize) -> Vec<Table> {
    let mut tables = vec![
        changes(comparison, top),
        unmatched("New zones", &comparison.added, top),
        unmatched("Vanished zones", &comparison.removed, top),
    ];
    tables.retain(|table| !table.rows.is_empty() || table.rest.is_some());
    tables
}

fn changes(comparison: &Comparison, top: usize) -> Table {
    let zones = &comparison.zones;
    let shown = top.max(zones.iter().filter(|zone| zone.verdict == Verdict::Regression).count());
    let mut fields = vec![Field::Verdict, Field::Change];
    if comparison.together.interval.is_some() {
        fields.push(Field::Interval);
    }
    fields.extend([Field::Base, Field::New, Field::Calls, Field::Zone, Field::Place]);
    let together = (zones.len() > 1).then_some(&comparison.together);
    let [base, new] =
        [0, 1].map(|side| Rest::of(zones.iter().skip(shown).map(|zone| zone.ns[side] as u64)));
    let times = format!("from {} to {}", units::time(base.amount), units::time(new.amount));
    Table {
        title: "Zones on both sides",
        fields,
        rows: zones.iter().take(shown).chain(together).map(change_row).collect(),
        rest: describe_rest(base, &times),
    }
}

fn change_row(zone: &Change) -> Vec<String> {
    let mut cells = vec![verdict(zone), signed_percent(zone.change)];
    cells.extend(interval(zone));
    cells.extend(zone.ns.map(|ns| units::time(ns as u64)));
    cells.push(change_of_calls(zone));
    cells.extend(place_cells(&zone.places[1]));
    cells
}

pub fn verdict(zone: &Change) -> String {
    let verdict = match zone.verdict {
        Verdict::Regression => "REGRESSION",
        Verdict::Unsure => "unsure",
        Verdict::Slower => "slower",
        Verdict::Faster => "faster",
        Verdict::Noise => "noise",
        Verdict::TooSmall => "too small",
    };
    format!("{verdict}{}", if zone.by_median { "†" } else { "" })
}

pub fn interval(zone: &Change) -> Option<String> {
    let interval = zone.interval?;
    Some(format!("{} to {}", signed_percent(interval.low), signed_percent(interval.high)))
}

pub fn change_of_calls(zone: &Change) -> String {
    let [before, after] = zone.calls.map(calls);
    if before == after { after } else { format!("{before} → {after}") }
}

fn unmatched(title: &'static str, zones: &[UnmatchedZone], top: usize) -> Table {
    let row = |zone: &UnmatchedZone| {
        let mut cells = vec![units::time(zone.ns as u64), calls(zone.calls)];
        cells.extend(place_cells(&zone.place));
        cells
    };
    let rest = Rest::of(zones.iter().skip(top).map(|zone| zone.ns as u64));
    Table {
        title,
        fields: vec![Field::Time, Field::Calls, Field::Zone, Field::Place],
        rows: zones.iter().take(top).map(row).collect(),
        rest: describe_rest(rest, &units::time(rest.amount)),
    }
}

pub fn describe_rest(rest: Rest, times: &str) -> Option<String> {
    (!rest.is_empty()).then(|| format!("and {} more (other: {times})", units::count(rest.count)))
}

fn place_cells(place: &Place) -> [String; 2] {
    [&place.name, &place.file_and_line()].map(|text| brief(text))
}

pub fn calls(mean: f64) -> String {
    units::count(mean.round() as u64)
}
