//! The card of one frame, zone or request: what ran inside it, beside a typical one.

use maud::{Markup, html};

use super::messages;
use super::names::brief;
use super::report::Report;
use super::table;
use super::widgets::{prose, timeline_link};
use crate::model::{Detail, Heat, Occurrence, Part, PartKind, Stretch};
use crate::{units, wording};

pub fn card(
    report: &Report,
    id: &str,
    occurrence: &Occurrence,
    typical: Option<Stretch>,
) -> Markup {
    let facts = wording::facts(occurrence, typical);
    html! {
        article.occurrence id=(id) tabindex="-1" {
            div.title {
                h2 { (brief(&wording::title(occurrence))) }
                (timeline_link(occurrence.times(), "Open in the timeline"))
            }
            @if !occurrence.text.is_empty() { p { code { (brief(&wording::one_line(&occurrence.text))) } } }
            p { strong { (facts[0]) } span.muted { @for fact in &facts[1..] { " · " (brief(fact)) } } }
            @if let Some(detail) = &occurrence.detail {
                @if report.profile.has_zones && !detail.parts.is_empty() { (parts(report, detail)) }
                @if !detail.lines.is_empty() { (lines(report, detail)) }
                @if !detail.messages.is_empty() { (messages::inside(detail)) }
            } @else if occurrence.thread_id.is_some() || occurrence.number.is_some() {
                p.muted { (prose("What ran inside it is not on this page. `report --slowest NAME` shows that.")) }
            }
        }
    }
}

fn parts(report: &Report, detail: &Detail) -> Markup {
    let parts = &detail.parts;
    let has_typical = parts.iter().any(|part| part.typical_ns.is_some());
    let has_waiting = parts.iter().any(|part| part.waiting_ns.is_some());
    let greatest =
        parts.iter().map(|part| part.self_ns.max(part.typical_ns.unwrap_or(0))).max().unwrap_or(0);
    let headings = [
        ("Inside", true),
        ("#Self", true),
        ("#In a typical one", has_typical),
        ("#Waiting", has_waiting),
        ("#Count", true),
    ];
    let headings: Vec<_> = headings
        .into_iter()
        .filter_map(|(heading, is_shown)| is_shown.then_some(heading))
        .collect();
    table::plain(
        &headings,
        html! { @for (rank, part) in parts.iter().enumerate() {
            tr.cause[rank == 0 && detail.has_cause && has_typical] {
                (name(report, part))
                (table::bar(part.self_ns, greatest, units::time(part.self_ns)))
                @if let Some(ns) = part.typical_ns { (table::bar(ns, greatest, units::time(ns))) }
                @if has_waiting { (table::optional_time(part.waiting_ns)) }
                td.n { @if part.kind != PartKind::NoZone { (units::count(part.count)) } }
            }
        } },
    )
}

/// The heat that shows a part's time.
pub fn heat_of_part(part: &Part) -> Heat {
    match part.place {
        None => Heat::Samples,
        Some(_) if part.kind == PartKind::BetweenPolls => Heat::Zones,
        Some(_) if part.is_mostly_waiting() => Heat::Waiting,
        Some(_) => Heat::Zones,
    }
}

fn name(report: &Report, part: &Part) -> Markup {
    let place = part.place.and_then(|at| report.profile.zones.centres[at].file_line());
    html! { td.name {
        span.muted[part.centre().is_none()] { (brief(&part.name)) }
        @if !part.text.is_empty() { " " code.text { (brief(&wording::one_line(&part.text))) } }
        @if let Some(thread) = &part.other_thread { small.muted { " on " (brief(thread)) } }
        @if let Some(place) = place { " " (report.place(heat_of_part(part), place)) }
    } }
}

fn lines(report: &Report, detail: &Detail) -> Markup {
    let rest = detail.other_lines;
    table::plain(
        &["#Sampled", "Place", "Source"],
        html! {
            @for &(line, ns) in &detail.lines {
                tr { (table::time(ns)) td.fit { (report.place(Heat::Samples, line)) } td.excerpt { (report.excerpt(line)) } }
            }
            @if !rest.is_empty() { tr.muted { (table::time(rest.amount)) td colspan="2" { (rest.label("line")) } } }
        },
    )
}
