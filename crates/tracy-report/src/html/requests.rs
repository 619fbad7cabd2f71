//! Zones that share a field's value, as requests.

use maud::{Markup, html};

use super::names::{brief, html_len};
use super::occurrence::card;
use super::report::Report;
use super::table::{self, Column};
use super::widgets::{prose, timeline_link};
use crate::model::{Group, Groups, Rest};
use crate::{units, wording};

const ROWS_PER_PAGE: usize = 10;
const ROWS_IN_OVERVIEW: usize = 3;
const TABLE_BYTES: usize = 200_000;
/// The markup of a row, without its texts.
const ROW_BYTES: usize = 400;

const COLUMNS: [Column; 6] = [
    ("Request", "The full name of its first zone"),
    ("#Latency", "From its first zone's start to its last one's end"),
    ("#Busy", "The time inside its zones"),
    ("#Zones", "How many zones have its value. An async function has one for each poll"),
    ("#At", "When it began"),
    (
        "Why",
        "For the longest ten: what explains at least half of the difference from a typical one",
    ),
];

fn groups<'a>(report: &Report<'a>) -> Option<&'a Groups> {
    report.profile.groups.as_ref().filter(|groups| !groups.longest.is_empty())
}

/// A request's name holds its value, unless the fields are in its text.
fn name(group: &Group, field: &str) -> String {
    let name = &group.whole.name;
    if name.ends_with('}') { name.clone() } else { format!("{name} {field}={}", group.value) }
}

fn rows(groups: &Groups, count: usize) -> Markup {
    let longest = groups.longest[0].whole.duration_ns;
    html! { @for (rank, group) in groups.longest.iter().enumerate().take(count) {
        @let whole = &group.whole;
        @let name = brief(&name(group, &groups.field));
        tr {
            td.name { @if whole.detail.is_some() { a href={ "#requests-" (rank) } { (name) } } @else { (name) } }
            (table::bar(whole.duration_ns, longest, units::time(whole.duration_ns)))
            (table::time(group.busy_ns))
            (table::count(group.zone_count))
            td.n data-v=(whole.start_ns) { (timeline_link(whole.times(), &units::start(whole.start_ns))) }
            td.name { (brief(&wording::short_reason(whole))) }
        }
    } }
}

/// For the overview.
pub fn longest(report: &Report) -> Markup {
    html! {
        @if let Some(groups) = groups(report) {
            h2 { "Longest requests" }
            p.muted { "Zones with the same " code { (brief(&groups.field)) } " are one request. " a href="#requests" { "See more" } }
            div.requests { (table::plain(&COLUMNS.map(|(heading, _)| heading), rows(groups, ROWS_IN_OVERVIEW))) }
        } @else if let Some(hint) = wording::grouping_hint(report.profile) { p.note { (prose(&hint)) } }
    }
}

pub fn view(report: &Report) -> Option<Markup> {
    let groups = groups(report)?;
    let mut bytes = 0;
    let fits = |group: &&Group| {
        bytes += ROW_BYTES + html_len(&name(group, &groups.field));
        bytes <= TABLE_BYTES
    };
    let count = groups.longest.iter().take_while(fits).count();
    let mut rest = Rest::of(groups.longest[count..].iter().map(|group| group.whole.duration_ns));
    rest.add(groups.rest);
    Some(html! {
        p.muted {
            "Zones with the same " code { (brief(&groups.field)) } " are one request. "
            @if let Some(typical) = groups.typical { "A typical one took " (units::time(typical.duration_ns)) ". " }
            (prose("`report --group-by FIELD` takes another field."))
        }
        div.requests { (table::sortable("requests", &COLUMNS, 1, ROWS_PER_PAGE, rows(groups, count))) }
        @if !rest.is_empty() {
            p.rest.muted { (rest.label("request")) ": latency " (units::time(rest.amount)) ". " (prose("`report --filter FIELD=VALUE` shows any, and `--format json` with `--group-by` lists more.")) }
        }
        @for (rank, group) in groups.longest.iter().enumerate().filter(|(_, group)| group.whole.detail.is_some()) {
            (card(report, &format!("requests-{rank}"), &group.whole, groups.typical))
        }
    })
}
