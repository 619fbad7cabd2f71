//! A comparison's tables, as text and Markdown share them.

use super::change::{Change, Verdict};
use super::comparison::Comparison;
use super::member::Member;
use super::rules::Per;
use super::statistics::Interval;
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
    ByCall,
    Base,
    New,
    Time,
    Calls,
    /// With its title.
    Name(&'static str),
    Place,
    Cause,
}

impl Field {
    pub fn title(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::Change => "change",
            Self::Interval => "interval",
            Self::ByCall => "by one call",
            Self::Base => "base",
            Self::New => "new",
            Self::Time => "time",
            Self::Calls => "calls",
            Self::Name(noun) => noun,
            Self::Place => "place",
            Self::Cause => "mostly",
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Verdict | Self::Name(_) | Self::Place | Self::Cause)
    }
}

/// How much of a file's path a place has.
#[derive(Clone, Copy, PartialEq)]
pub enum Places {
    FileNames,
    /// Where it is known.
    FromProject,
}

pub struct Table {
    pub title: String,
    /// The member of a suite that it is about.
    pub member: Option<String>,
    pub fields: Vec<Field>,
    /// Each has a cell for each field.
    pub rows: Vec<Vec<String>>,
    /// Says what the rows that are left out add up to.
    pub rest: Option<String>,
}

/// Makes the tables of one member.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub comparison: &'a Comparison,
    pub member: &'a Member,
    pub places: Places,
}

impl Comparison {
    /// At most `top` members, though all with regressions, and a line about the others.
    pub(super) fn shown_members(&self, top: usize) -> (&[Member], Option<String>) {
        let failed = self.members.iter().filter(|member| member.has(Verdict::Regression)).count();
        let (shown, rest) = self.members.split_at(top.max(failed).max(1).min(self.members.len()));
        (shown, (!rest.is_empty()).then(|| more_members(rest.len())))
    }
}

pub fn more_members(count: usize) -> String {
    format!("and {} more of the suite", units::count(count as u64))
}

impl Tables<'_> {
    /// Those that are not empty, each with the first `top` zones.
    pub fn all(self, top: usize) -> Vec<Table> {
        let member = self.member;
        let nouns = format!("{}s", member.measure.noun());
        let mut tables = vec![
            self.changes(top),
            self.of_rows(wholes_title(member).into(), &Vec::from_iter(&member.wholes), top),
            self.unmatched(format!("New {nouns}"), &member.added, top),
            self.unmatched(format!("Vanished {nouns}"), &member.removed, top),
        ];
        tables.retain(|table| !table.rows.is_empty() || table.rest.is_some());
        tables
    }

    pub fn regressions(self, top: usize) -> Table {
        let rows: Vec<_> = self.member.with_verdict(Verdict::Regression).collect();
        let title = match rows.first() {
            Some(row) if self.member.is_whole(row) => wholes_title(self.member).into(),
            _ => format!("Regressions, in {}", self.member.measure.describe()),
        };
        self.of_rows(title, &rows, top)
    }

    fn changes(self, top: usize) -> Table {
        let member = self.member;
        // A function with a sample or two is mostly the loader's, and says nothing.
        let is_listed =
            |zone: &&Change| member.measure.is_of_zones() || zone.verdict != Verdict::TooSmall;
        let top = member.zones.iter().take(top).take_while(is_listed).count();
        let mut rows: Vec<_> = member.zones.iter().take(top).collect();
        rows.extend((member.zones.len() > 1).then_some(&member.together));
        let mut title = changes_title(member);
        if self.comparison.is_suite() {
            title += &format!(", in {}", member.measure.describe());
        }
        Table {
            rest: rest_of_changes(member, member.zones.iter().skip(top)),
            ..self.of_rows(title, &rows, usize::MAX)
        }
    }

    fn of_rows(self, title: String, rows: &[&Change], top: usize) -> Table {
        let (shown, rest) = rows.split_at(top.min(rows.len()));
        let fields = [
            Field::Verdict,
            Field::Change,
            Field::Interval,
            Field::ByCall,
            Field::Base,
            Field::New,
            Field::Calls,
            Field::Name(self.member.measure.noun()),
            Field::Place,
            Field::Cause,
        ];
        let rest = describe_rest(Rest::of(rest.iter().map(|_| 0)), "");
        Table { rest, ..self.table(title, &fields, shown, |row, field| self.cell(row, field)) }
    }

    fn cell(self, zone: &Change, field: Field) -> String {
        let time = |side: usize| compared_time(self.member, zone, side);
        match field {
            Field::Verdict => verdict(zone),
            Field::Change => signed_percent(zone.change),
            Field::Interval => zone.interval.map(interval).unwrap_or_default(),
            Field::ByCall => by_call(zone),
            Field::Base => time(0),
            Field::New | Field::Time => time(1),
            Field::Calls
                if zone.calls != [0.0; 2]
                    || self.member.measure.is_of_zones() && !self.member.is_whole(zone) =>
            {
                change_of_calls(zone)
            }
            Field::Calls => String::new(),
            Field::Name(_) => brief(&zone.places[1].name),
            Field::Place => self.place(&zone.places[1], &zone.path),
            Field::Cause => zone.cause(brief).unwrap_or_default(),
        }
    }

    fn unmatched(self, mut title: String, zones: &[UnmatchedZone], top: usize) -> Table {
        let measure = self.member.measure;
        // Which of the smallest functions have a sample is chance.
        let is_listed = |zone: &UnmatchedZone| {
            measure.is_of_zones()
                || !self.member.is_too_small(zone, self.comparison.rules.min_share)
        };
        let listed = zones.partition_point(is_listed);
        let zones = if listed == 0 { &[] } else { zones };
        let top = top.min(listed);
        if measure.per == Per::Call {
            title += ", per run";
        }
        let cell = |zone: &UnmatchedZone, field| match field {
            Field::Time => units::time(zone.ns as u64),
            Field::Calls if measure.is_of_zones() => calls(zone.calls),
            Field::Name(_) => brief(&zone.place.name),
            Field::Place => self.place(&zone.place, &zone.path),
            _ => String::new(),
        };
        let fields = [Field::Time, Field::Calls, Field::Name(measure.noun()), Field::Place];
        let rest = Rest::of(zones.iter().skip(top).map(|zone| zone.ns as u64));
        let shown = &zones[..top];
        Table {
            rest: describe_rest(rest, &units::time(rest.amount)),
            ..self.table(title, &fields, shown, cell)
        }
    }

    /// A column with no text in any row is left out.
    fn table<T>(
        self,
        title: String,
        fields: &[Field],
        rows: &[T],
        cell: impl Fn(&T, Field) -> String,
    ) -> Table {
        let mut fields = fields.to_vec();
        fields.retain(|&field| rows.iter().any(|row| !cell(row, field).is_empty()));
        Table {
            title,
            member: self.comparison.is_suite().then(|| brief(&self.member.name)),
            rows: rows
                .iter()
                .map(|row| fields.iter().map(|&field| cell(row, field)).collect())
                .collect(),
            fields,
            rest: None,
        }
    }

    fn place(self, place: &Place, path: &str) -> String {
        let is_in_project = !path.is_empty() && !crate::analysis::is_absolute(path);
        if self.places == Places::FromProject && is_in_project {
            brief(&format!("{path}:{}", place.line))
        } else {
            brief(&place.file_and_line())
        }
    }
}

pub fn changes_title(member: &Member) -> String {
    format!("{}s on both sides", member.measure.capital_noun())
}

pub fn wholes_title(member: &Member) -> &'static str {
    if member.measure.per == Per::Call {
        "Whole calls, with the zones inside them"
    } else {
        "Duration, with waiting"
    }
}

/// Times of single calls do not add up.
pub fn rest_of_changes<'a>(
    member: &Member,
    zones: impl Iterator<Item = &'a Change> + Clone,
) -> Option<String> {
    let [base, new] = [0, 1].map(|side| Rest::of(zones.clone().map(|zone| zone.ns[side] as u64)));
    let per_run = if member.measure.per == Per::Call { " per run" } else { "" };
    describe_rest(
        base,
        &format!("from {} to {}{per_run}", units::time(base.amount), units::time(new.amount)),
    )
}

pub fn compared_time(member: &Member, zone: &Change, side: usize) -> String {
    if member.has_times(zone) { units::fine_time(zone.compared_ns()[side]) } else { String::new() }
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
    format!("{verdict}{}", zone.by_call.map_or("", |(call, _)| call.mark()))
}

pub fn interval(interval: Interval) -> String {
    format!("{} to {}", signed_percent(interval.low), signed_percent(interval.high))
}

/// The interval of the call that has decided.
pub fn by_call(zone: &Change) -> String {
    zone.by_call.and_then(|(_, estimate)| estimate.interval).map(interval).unwrap_or_default()
}

pub fn change_of_calls(zone: &Change) -> String {
    let [before, after] = zone.calls.map(calls);
    if before == after { after } else { format!("{before} → {after}") }
}

pub fn describe_rest(rest: Rest, times: &str) -> Option<String> {
    let other = if times.is_empty() { String::new() } else { format!(" (other: {times})") };
    (!rest.is_empty()).then(|| format!("and {} more{other}", units::count(rest.count)))
}

pub fn calls(mean: f64) -> String {
    units::count(mean.round() as u64)
}
