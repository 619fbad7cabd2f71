//! A comparison as one self-contained page.

use std::io::{self, Write};

use maud::{Markup, html};

use super::comparison::Comparison;
use super::significance::{Change, Verdict};
use super::tables::{calls, change_of_calls, describe_rest, interval, verdict};
use super::zone::UnmatchedZone;
use crate::Escaped;
use crate::html::table::{self, Column};
use crate::html::{brief, page, prose};
use crate::model::{Place, Rest};
use crate::units::{self, counted, signed_percent};

const MAX_ROWS: usize = 1000;
const ROWS_PER_PAGE: usize = 100;

const ZONE: Column = ("Zone", "Its name, and where it is declared");
const CHANGE_COLUMNS: [Column; 8] = [
    ZONE,
    ("Verdict", "Whether the change is more than noise"),
    ("#Added", "Self time per run, on the new side less that in the base"),
    ("#Change", "The same as a share of the base's"),
    ("#Interval", "Where the true change lies"),
    ("#Base", "Self time per run"),
    ("#New", "Self time per run"),
    ("#Calls", "How often it ran, per run"),
];
const UNMATCHED_COLUMNS: [Column; 3] =
    [ZONE, ("#Time", "Self time per run"), ("#Calls", "How often it ran, per run")];

/// What got the most time that the base did not spend.
enum Lead<'a> {
    Slower(&'a Change),
    New(&'a UnmatchedZone),
}

impl Comparison {
    /// Writes one self-contained page.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let [base, new] = self.names.each_ref().map(|name| brief(name));
        let title = format!("From {base} to {new}");
        let lead = self.lead();
        let added = self.unmatched("New zones", &self.added);
        let is_led_by_new = matches!(lead, Some(Lead::New(_)));
        let body = html! { main.diff { section.view #overview tabindex="-1" {
            h1 { (title) }
            dl.figures { @for (side, label) in ["Base", "New"].into_iter().enumerate() {
                div { dt { (label) ": " (counted(self.runs[side] as u64, "run")) " of " (brief(&self.programs[side])) } dd { (brief(&self.names[side])) } }
            } }
            @if let Some(lead) = lead { div.spike { p { strong { "Largest added cost: " } (lead.describe()) } } }
            p.worse[!self.regressions().is_empty()] { strong { (self.conclusion()) } }
            @for warning in self.warnings() { p.warning { (Escaped(&warning.message)) } }
            @if is_led_by_new { (added) }
            (self.changes())
            @if !is_led_by_new { (added) }
            (self.unmatched("Vanished zones", &self.removed))
            p.rest.muted { (prose(&self.method())) }
        } } };
        out.write_all(page(&title, body, "").0.as_bytes())
    }

    fn is_too_small(&self, zone: &UnmatchedZone) -> bool {
        zone.ns < self.rules.min_share * self.together.ns[0]
    }

    fn lead(&self) -> Option<Lead<'_>> {
        let is_slower = |zone: &&Change| {
            matches!(zone.verdict, Verdict::Regression | Verdict::Unsure | Verdict::Slower)
        };
        let slower =
            self.zones.iter().filter(is_slower).max_by(|a, b| added_ns(a).total_cmp(&added_ns(b)));
        let slower_ns = slower.map_or(0.0, added_ns);
        // A marker that was put around old work, or a new name for it, adds no cost. New work also counts in the
        // zone around it, which must not hide it.
        let adds_most = |zone: &&UnmatchedZone| {
            !self.is_too_small(zone)
                && zone.ns >= self.most_own_growth_ns.min(slower_ns)
                && zone.ns / 2.0 <= self.growth_ns.max(slower_ns)
        };
        self.added.first().filter(adds_most).map(Lead::New).or(slower.map(Lead::Slower))
    }

    fn changes(&self) -> Markup {
        let has_intervals = self.together.interval.is_some();
        let mut columns = CHANGE_COLUMNS.to_vec();
        columns.retain(|&(heading, _)| has_intervals || heading != "#Interval");
        let (small, mut judged): (Vec<_>, Vec<_>) =
            self.zones.iter().partition(|zone| zone.verdict == Verdict::TooSmall);
        if self.zones.len() > 1 {
            judged.insert(judged.len().min(MAX_ROWS - 1), &self.together);
        }
        let table = |label: &str, zones: &[&Change]| {
            let [base, new] = [0, 1]
                .map(|side| Rest::of(zones.iter().skip(MAX_ROWS).map(|zone| zone.ns[side] as u64)));
            let times = format!("from {} to {}", units::time(base.amount), units::time(new.amount));
            let rows = html! { @for zone in zones.iter().take(MAX_ROWS) { (change_row(zone, has_intervals)) } };
            html! {
                (table::with_tools(label, &columns, None, ROWS_PER_PAGE, html! {}, rows))
                @if let Some(rest) = describe_rest(base, &times) { p.rest.muted { (rest) } }
            }
        };
        section("Zones on both sides", &judged, &small, table)
    }

    fn unmatched(&self, title: &str, zones: &[UnmatchedZone]) -> Markup {
        let (small, large): (Vec<_>, Vec<_>) =
            zones.iter().partition(|zone| self.is_too_small(zone));
        let table = |label: &str, zones: &[&UnmatchedZone]| {
            let rest = Rest::of(zones.iter().skip(MAX_ROWS).map(|zone| zone.ns as u64));
            let rows = html! { @for zone in zones.iter().take(MAX_ROWS) { tr {
                (name(&zone.place))
                (number("Time", zone.ns, units::time(zone.ns as u64)))
                (number("Calls", zone.calls, calls(zone.calls)))
            } } };
            html! {
                (table::sortable(label, &UNMATCHED_COLUMNS, 1, ROWS_PER_PAGE, rows))
                @if let Some(rest) = describe_rest(rest, &units::time(rest.amount)) { p.rest.muted { (rest) } }
            }
        };
        section(title, &large, &small, table)
    }
}

impl Lead<'_> {
    fn describe(&self) -> Markup {
        let (place, figures) = match self {
            Self::New(zone) => {
                (&zone.place, format!("is new, and takes {} per run.", units::time(zone.ns as u64)))
            }
            Self::Slower(zone) => {
                let added = units::time(added_ns(zone) as u64);
                let calls = match zone.calls.map(calls) {
                    [before, after] if before == after => String::new(),
                    [before, after] => format!(", in {after} calls where there were {before}"),
                };
                (
                    &zone.places[1],
                    format!("takes {added} more per run ({}{calls}).", signed_percent(zone.change)),
                )
            }
        };
        html! { code { (brief(&place.name)) } @if !place.file.is_empty() { " at " (brief(&place.file_and_line())) } " " (figures) }
    }
}

/// A table of the `large` zones, and folded away, one of the `small`.
fn section<T>(
    title: &str,
    large: &[T],
    small: &[T],
    table: impl Fn(&str, &[T]) -> Markup,
) -> Markup {
    html! {
        @if !large.is_empty() || !small.is_empty() { h2 { (title) } }
        @if !large.is_empty() { (table(&title.to_lowercase(), large)) }
        @if !small.is_empty() {
            details { summary { (counted(small.len() as u64, "zone")) " too small to judge" } (table("small zones", small)) }
        }
    }
}

fn added_ns(zone: &Change) -> f64 {
    zone.ns[1] - zone.ns[0]
}

fn change_row(zone: &Change, has_intervals: bool) -> Markup {
    let class = match zone.verdict {
        Verdict::Regression | Verdict::Slower => "worse",
        Verdict::Faster => "better",
        Verdict::Unsure => "",
        Verdict::Noise | Verdict::TooSmall => "muted",
    };
    let added = added_ns(zone);
    let added_text =
        format!("{}{}", if added < 0.0 { "-" } else { "+" }, units::time(added.abs() as u64));
    html! { tr {
        (name(&zone.places[1]))
        td data-label="Verdict" { span class=(class) { (verdict(zone)) } }
        (number("Added", added, added_text))
        td.n data-label="Change" data-v=(zone.change.min(f64::MAX)) { span class=(class) { (signed_percent(zone.change)) } }
        @if has_intervals { (number("Interval", zone.interval.map_or(0.0, |interval| interval.low), interval(zone).unwrap_or_default())) }
        @for (label, ns) in ["Base", "New"].into_iter().zip(zone.ns) { (number(label, ns, units::time(ns as u64))) }
        (number("Calls", zone.calls[1], change_of_calls(zone)))
    } }
}

fn name(place: &Place) -> Markup {
    html! { td.name { span { (brief(&place.name)) } " " span.place.muted { (brief(&place.file_and_line())) } } }
}

/// A narrow page has no columns, and shows the label beside the number.
fn number(label: &str, value: f64, shown: String) -> Markup {
    html! { td.n data-label=(label) data-v=(value) { (shown) } }
}
