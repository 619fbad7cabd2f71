//! The slowest frames and zones: the spikes, a list of all that have any, and a view for each.

use maud::{Markup, html};

use super::names::brief;
use super::occurrence::{card, heat_of_part};
use super::report::Report;
use super::shown_events::occurrences;
use super::table::{self, Column};
use super::widgets::{prose, timeline_link};
use crate::model::{Heat, Occurrence, Subject};
use crate::{units, wording};

const ROWS_PER_PAGE: usize = 100;
const COLUMNS: [Column; 5] = [
    ("Name", "A set of frames, or a cost centre"),
    ("#Longest", "The duration of its slowest occurrence"),
    ("#Typical", "The duration of one that is near the median"),
    ("#Ratio", "How many times as long the slowest took"),
    ("Why", "What explains at least half of the difference"),
];

fn view_id(subject: Subject) -> String {
    match subject {
        Subject::Frames(position) => format!("of{position}"),
        Subject::Zones(position) => format!("oz{position}"),
        Subject::Gpu(position) => format!("og{position}"),
    }
}

/// The id of an occurrence's card, if it has one.
pub fn card_id(report: &Report, subject: Subject, occurrence: &Occurrence) -> Option<String> {
    let is_it = |other: &Occurrence| {
        (other.number, other.start_ns) == (occurrence.number, occurrence.start_ns)
    };
    let rank = occurrences(report.profile, subject)
        .position(is_it)
        .filter(|_| report.events.has(subject))?;
    Some(format!("{}-{rank}", view_id(subject)))
}

/// Text that leads to a subject's view, if it has one.
pub fn link(report: &Report, subject: Subject, text: &str) -> Markup {
    html! { @if report.events.has(subject) { a href={ "#" (view_id(subject)) } { (text) } } @else { (text) } }
}

fn heat_of(subject: Subject) -> Heat {
    if matches!(subject, Subject::Gpu(_)) { Heat::Gpu } else { Heat::Zones }
}

/// For the overview and the list.
pub fn spikes(report: &Report) -> Markup {
    let profile = report.profile;
    html! { @if !profile.spikes.is_empty() { h2 { "Spikes" } } @for spike in &profile.spikes {
        @let longest = &spike.longest;
        div.spike {
            p { (prose(&wording::spike(profile, spike))) }
            p.actions {
                @if let Some(id) = card_id(report, spike.subject, longest) { a href={ "#" (id) } { "What ran inside" } }
                (timeline_link(longest.times(), "Open in the timeline"))
                @if let Some(place) = wording::place_of_cause(profile, longest) {
                    (report.place(longest.cause().map_or(Heat::Zones, heat_of_part), place))
                }
            }
        }
    } }
}

pub fn index(report: &Report) -> Option<Markup> {
    let profile = report.profile;
    let rows = html! { @for &subject in &report.events.subjects {
        @let (name, slowest) = profile.slowest_of(subject);
        @if let Some(longest) = slowest.occurrences.first() { tr {
            td.name {
                span { (link(report, subject, &brief(name))) }
                @match subject {
                    Subject::Frames(_) => { " " span.tag { "frames" } }
                    Subject::Gpu(_) => { " " span.tag { "GPU" } }
                    Subject::Zones(_) => {}
                }
                @if let Some(place) = profile.centre_of(subject).and_then(|centre| centre.file_line()) { " " (report.place(heat_of(subject), place)) }
            }
            (table::time(longest.duration_ns))
            @if let Some(typical) = slowest.typical {
                @let ratio = typical.ratio(longest);
                (table::time(typical.duration_ns)) (table::number((ratio * 10.0) as u64, units::ratio(ratio) + "×"))
            } @else { @for _ in 0..2 { td.n data-v="-1" title="There is no other to compare with" { "–" } } }
            td.name { (brief(&wording::short_reason(longest))) }
        } }
    } };
    let left_out = profile.subjects().len() - report.events.subjects.len();
    (!report.events.subjects.is_empty()).then(|| html! {
        p.muted { "Single frames and zones. Those that lost the most time against a typical one come first. Choose a name to see what ran inside its slowest few." }
        (table::with_tools("names", &COLUMNS, None, ROWS_PER_PAGE, html! {}, rows))
        @if left_out > 0 { p.rest.muted { (units::count(left_out as u64)) " more are not on this page. " (prose("`report --slowest NAME` shows any.")) } }
    })
}

pub fn views(report: &Report) -> Markup {
    let profile = report.profile;
    html! { @for &subject in &report.events.subjects {
        @let (name, slowest) = profile.slowest_of(subject);
        @let centre = profile.centre_of(subject);
        section.view id=(view_id(subject)) data-tab="slowest" tabindex="-1" {
            div.title {
                h1 { "Slowest of " (brief(name)) }
                a href="#slowest" { "← All" }
            }
            p.muted {
                @if let Some(place) = centre.and_then(|centre| centre.file_line()) { (report.place(heat_of(subject), place)) " · " }
                @if let Some(typical) = slowest.typical {
                    @let times = typical.start_ns..typical.start_ns.saturating_add(typical.duration_ns);
                    (timeline_link(times, "A typical one")) " took " (units::time(typical.duration_ns)) ". "
                } @else { "There is no other to compare with. " }
                @if centre.is_none() { "A frame holds the zones of all threads, so their times can add up to more than its own." }
                @if centre.is_some_and(|centre| centre.counts_polls()) { "These are polls of an async function, not calls." }
            }
            @for (rank, occurrence) in occurrences(profile, subject).enumerate() {
                (card(report, &format!("{}-{rank}", view_id(subject)), occurrence, slowest.typical))
            }
        }
    } }
}
