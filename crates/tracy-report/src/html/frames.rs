//! Frame times, and the slowest frames.

use maud::{Markup, html};

use super::names::brief;
use super::report::Report;
use super::widgets::{figures, rest_note, timeline_link};
use super::{charts, slowest, table};
use crate::model::{FrameSet, MAX_CHARTS, Rest, Subject};
use crate::{units, wording};

pub fn view(report: &Report) -> Option<Markup> {
    let all: Vec<_> = report.profile.frames.iter().enumerate().collect();
    let (sets, rest) = Rest::keep_largest(&all, MAX_CHARTS, |(_, set)| set.total_ns);
    (!sets.is_empty()).then(|| {
        html! {
            @for &(position, set) in sets {
                @let durations = &set.durations;
                @let count = durations.count();
                h2 { (brief(&set.name)) }
                @if set.is_zone { p.muted { "Each zone of this name is a frame." } }
                (figures(&[
                    ("Frames", units::count(count)),
                    ("Mean", units::time(set.total_ns / count.max(1))),
                    ("Median", units::time(durations.quantile(0.5))),
                    ("p99", units::time(durations.quantile(0.99))),
                    ("Max", units::time(durations.max())),
                ]))
                (charts::frame_times(report.profile, &set.series))
                @if !set.slowest.occurrences.is_empty() { (slowest_frames(report, Subject::Frames(position), set)) }
            }
            (rest_note(rest, "frame set", &units::time(rest.amount)))
        }
    })
}

fn slowest_frames(report: &Report, subject: Subject, set: &FrameSet) -> Markup {
    table::plain(
        &["#Slowest frame", "#At", "#Took", "Why"],
        html! { @for frame in &set.slowest.occurrences {
            @let number = units::count(frame.number.unwrap_or_default());
            tr {
                td.n { @if let Some(id) = slowest::card_id(report, subject, frame) { a href={ "#" (id) } { (number) } } @else { (number) } }
                td.n { (timeline_link(frame.times(), &units::start(frame.start_ns))) }
                (table::time(frame.duration_ns))
                td.name { @if report.profile.has_zones { (brief(&wording::short_reason(frame))) } }
            }
        } },
    )
}
