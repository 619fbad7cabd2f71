//! A comparison as one self-contained page.

use std::io::{self, Write};

use maud::{Markup, html};

use super::change::{Change, Verdict};
use super::comparison::Comparison;
use super::member::Member;
use super::tables::{self, calls, change_of_calls, describe_rest};
use super::zone::UnmatchedZone;
use crate::Escaped;
use crate::html::table;
use crate::html::{brief, page, prose};
use crate::model::{Place, Rest};
use crate::units::{self, counted, signed_percent};

const MAX_ROWS: usize = 1000;
const MAX_MEMBERS: usize = 100;
const ROWS_PER_PAGE: usize = 100;
const NAME_MEANING: &str = "Its name, and where it is declared";

/// What got the most time that the base did not spend.
#[derive(Clone, Copy)]
enum Lead<'a> {
    Slower(&'a Change),
    New(&'a UnmatchedZone),
}

/// The part of the page about one program.
struct Section<'a> {
    member: &'a Member,
    min_share: f64,
}

impl Comparison {
    /// Writes one self-contained page.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let [base, new] = self.names.each_ref().map(|name| brief(name));
        let title = format!("From {base} to {new}");
        let (members, rest) = self.shown_members(MAX_MEMBERS);
        let sections = Vec::from_iter(
            members.iter().map(|member| Section { member, min_share: self.rules.min_share }),
        );
        let lead = sections
            .iter()
            .filter_map(Section::lead)
            .max_by(|a, b| a.added_ns().total_cmp(&b.added_ns()));
        let program = |side: usize| match &self.members[..] {
            [only] => brief(&only.programs[side]),
            all => counted(all.len() as u64, "executable"),
        };
        let body = html! { main.diff { section.view #overview tabindex="-1" {
            h1 { (title) }
            dl.figures { @for (side, label) in ["Base", "New"].into_iter().enumerate() {
                div { dt { (label) ": " (self.describe_runs(side)) " of " (program(side)) } dd { (brief(&self.names[side])) } }
            } }
            @if let Some(lead) = lead { div.spike { p { strong { "Largest added cost: " } (lead.describe()) } } }
            p.worse[!self.regressions().is_empty()] { strong { (self.conclusion()) } }
            @for warning in self.warnings() { p.warning { (Escaped(&warning.message)) } }
            @for section in &sections {
                @if self.is_suite() {
                    h2 { code { (brief(&section.member.name)) } ", in " (section.member.measure.describe()) }
                }
                (section.tables())
            }
            @if let Some(rest) = rest { p.rest.muted { (rest) } }
            p.rest.muted { (prose(&self.method())) }
        } } };
        out.write_all(page(&title, body, "").0.as_bytes())
    }
}

impl<'a> Section<'a> {
    fn tables(&self) -> Markup {
        let member = self.member;
        let nouns = format!("{}s", member.measure.noun());
        let added = self.unmatched(&format!("New {nouns}"), &member.added);
        let is_led_by_new = matches!(self.lead(), Some(Lead::New(_)));
        let (small, mut judged): (Vec<_>, Vec<_>) =
            member.zones.iter().partition(|zone| zone.verdict == Verdict::TooSmall);
        if member.zones.len() > 1 {
            judged.insert(judged.len().min(MAX_ROWS - 1), &member.together);
        }
        let changes = |label: &str, zones: &[&Change]| self.changes(label, zones);
        html! {
            @if is_led_by_new { (added) }
            (self.folding(&tables::changes_title(member), &judged, &small, changes))
            (self.folding(tables::wholes_title(member), &Vec::from_iter(&member.wholes), &[], changes))
            @if !is_led_by_new { (added) }
            (self.unmatched(&format!("Vanished {nouns}"), &member.removed))
        }
    }

    fn is_too_small(&self, zone: &UnmatchedZone) -> bool {
        self.member.is_too_small(zone, self.min_share)
    }

    fn lead(&self) -> Option<Lead<'a>> {
        let member = self.member;
        let losses =
            member.zones.iter().filter(|zone| zone.verdict.is_loss() && zone.added_ns() > 0.0);
        let slower = losses.max_by(|a, b| a.added_ns().total_cmp(&b.added_ns()));
        let slower_ns = slower.map_or(0.0, Change::added_ns);
        // A marker that was put around old work, or a new name for it, adds no cost. New work also counts in the
        // zone around it, which must not hide it.
        let adds_most = |zone: &&UnmatchedZone| {
            !self.is_too_small(zone)
                && zone.ns >= member.most_own_growth_ns.min(slower_ns)
                && zone.ns / 2.0 <= member.growth_ns.max(slower_ns)
        };
        member.added.first().filter(adds_most).map(Lead::New).or(slower.map(Lead::Slower))
    }

    fn changes(&self, label: &str, zones: &[&Change]) -> Markup {
        let member = self.member;
        let has_intervals = zones.iter().any(|zone| zone.interval.is_some());
        let has_calls_deciding = zones.iter().any(|zone| zone.by_call.is_some());
        let has_calls = zones.iter().any(|zone| zone.calls != [0.0; 2]);
        let noun = member.measure.capital_noun();
        let time = format!("Its {}", member.measure.describe());
        let columns = [
            (true, (&*noun, NAME_MEANING)),
            (true, ("Verdict", "Whether the change is more than noise")),
            (true, ("#Added", "The time on the new side, less that in the base")),
            (true, ("#Change", "The same as a share of the base's")),
            (has_intervals, ("#Interval", "Where the true change lies")),
            (
                has_calls_deciding,
                (
                    "#By one call",
                    "The same by the median or the fastest call, where that has decided",
                ),
            ),
            (true, ("#Base", &*time)),
            (true, ("#New", &*time)),
            (has_calls, ("#Calls", "How often it ran, per run")),
        ];
        let columns = Vec::from_iter(
            columns.into_iter().filter(|(is_shown, _)| *is_shown).map(|(_, column)| column),
        );
        let rows = html! { @for zone in zones.iter().take(MAX_ROWS) { tr {
            @let class = class_of(zone.verdict);
            @let times = zone.compared_ns().map(|ns| if member.has_times(zone) { ns } else { 0.0 });
            @let added = times[1] - times[0];
            @let added_text = format!("{}{}", if added < 0.0 { "-" } else { "+" }, units::fine_time(added.abs()));
            (name(&zone.places[1], zone.cause(brief)))
            td data-label="Verdict" { span class=(class) { (tables::verdict(zone)) } }
            (number("Added", added, if member.has_times(zone) { added_text } else { String::new() }))
            td.n data-label="Change" data-v=(zone.change) { span class=(class) { (signed_percent(zone.change)) } }
            @if has_intervals { (number("Interval", zone.interval.map_or(0.0, |one| one.low), zone.interval.map(tables::interval).unwrap_or_default())) }
            @if has_calls_deciding { (number("By one call", zone.by_call.map_or(0.0, |(_, one)| one.change), tables::by_call(zone))) }
            @for (side, label) in ["Base", "New"].into_iter().enumerate() { (number(label, times[side], tables::compared_time(member, zone, side))) }
            @if has_calls { (number("Calls", zone.calls[1], change_of_calls(zone))) }
        } } };
        html! {
            (table::with_tools(label, &columns, None, ROWS_PER_PAGE, html! {}, rows))
            @if let Some(rest) = tables::rest_of_changes(member, zones.iter().copied().skip(MAX_ROWS)) { p.rest.muted { (rest) } }
        }
    }

    fn unmatched(&self, title: &str, zones: &[UnmatchedZone]) -> Markup {
        let has_calls = self.member.measure.is_of_zones();
        let noun = self.member.measure.capital_noun();
        let mut columns = vec![(&*noun, NAME_MEANING), ("#Time", "Its own time per run")];
        columns.extend(has_calls.then_some(("#Calls", "How often it ran, per run")));
        let (small, large): (Vec<_>, Vec<_>) =
            zones.iter().partition(|zone| self.is_too_small(zone));
        let table = |label: &str, zones: &[&UnmatchedZone]| {
            let rest = Rest::of(zones.iter().skip(MAX_ROWS).map(|zone| zone.ns as u64));
            let rows = html! { @for zone in zones.iter().take(MAX_ROWS) { tr {
                (name(&zone.place, None))
                (number("Time", zone.ns, units::time(zone.ns as u64)))
                @if has_calls { (number("Calls", zone.calls, calls(zone.calls))) }
            } } };
            html! {
                (table::sortable(label, &columns, 1, ROWS_PER_PAGE, rows))
                @if let Some(rest) = describe_rest(rest, &units::time(rest.amount)) { p.rest.muted { (rest) } }
            }
        };
        self.folding(title, &large, &small, table)
    }

    /// A table of the `large` zones, and folded away, one of the `small`.
    fn folding<T>(
        &self,
        title: &str,
        large: &[T],
        small: &[T],
        table: impl Fn(&str, &[T]) -> Markup,
    ) -> Markup {
        let noun = self.member.measure.noun();
        html! {
            @if !large.is_empty() || !small.is_empty() { h2 { (title) } }
            @if !large.is_empty() { (table(&title.to_lowercase(), large)) }
            @if !small.is_empty() {
                details { summary { (counted(small.len() as u64, noun)) " too small to judge" } (table(&format!("small {noun}s"), small)) }
            }
        }
    }
}

impl Lead<'_> {
    fn added_ns(self) -> f64 {
        match self {
            Self::Slower(zone) => zone.added_ns(),
            Self::New(zone) => zone.ns,
        }
    }

    fn describe(self) -> Markup {
        let (place, figures) = match self {
            Self::New(zone) => {
                (&zone.place, format!("is new, and takes {} per run.", units::time(zone.ns as u64)))
            }
            Self::Slower(zone) => {
                let [base, new] = zone.compared_ns();
                let added = units::fine_time(new - base);
                let per = if zone.call_ns.is_some() { "call" } else { "run" };
                let calls = match zone.calls.map(calls) {
                    [before, after] if before == after => String::new(),
                    [before, after] => format!(", in {after} calls where there were {before}"),
                };
                (
                    &zone.places[1],
                    format!(
                        "takes {added} more per {per} ({}{calls}).",
                        signed_percent(zone.change)
                    ),
                )
            }
        };
        html! { code { (brief(&place.name)) } @if !place.file.is_empty() { " at " (brief(&place.file_and_line())) } " " (figures) }
    }
}

fn class_of(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Regression | Verdict::Slower => "worse",
        Verdict::Faster => "better",
        Verdict::Unsure => "",
        Verdict::Noise | Verdict::TooSmall => "muted",
    }
}

fn name(place: &Place, cause: Option<String>) -> Markup {
    html! { td.name {
        span { (brief(&place.name)) } " " span.place.muted { (brief(&place.file_and_line())) }
        @if let Some(cause) = cause { " " span.muted { "mostly " (cause) } }
    } }
}

/// A narrow page has no columns, and shows the label beside the number.
fn number(label: &str, value: f64, shown: String) -> Markup {
    html! { td.n data-label=(label) data-v=(value) { (shown) } }
}
