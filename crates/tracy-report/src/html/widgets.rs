//! Small pieces that several views show.

use std::ops::Range;

use maud::{Markup, html};
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use crate::Escaped;
use crate::model::{Profile, Rest};

const NO_SAMPLES_IN_PART: &str =
    "This part of the trace has no samples, so time is known by zone but not by line.";
const NO_SAMPLES_IN_SNAPSHOT: &str =
    "A snapshot of timings has no samples, so time is known by zone but not by line.";

/// `None` if there are samples.
pub fn why_no_samples(profile: &Profile) -> Option<Markup> {
    if profile.sample_count > 0 {
        return None;
    }
    let stored = profile.warnings.iter().find(|warning| warning.code == NO_SAMPLES_WARNING);
    Some(prose(match stored {
        Some(warning) => &warning.message,
        None if profile.is_snapshot() => NO_SAMPLES_IN_SNAPSHOT,
        None if !profile.has_zones() => "This part of the trace has no samples.",
        None => NO_SAMPLES_IN_PART,
    }))
}

/// Text in which backticks mark code.
pub fn prose(text: &str) -> Markup {
    html! { @for (position, piece) in text.split('`').enumerate() {
        @if position % 2 == 1 { code { (Escaped(piece)) } } @else { (Escaped(piece)) }
    } }
}

/// Says what a list leaves out, if anything. `amount` is their sum in words.
pub fn rest_note(rest: Rest, noun: &str, amount: &str) -> Markup {
    html! { @if !rest.is_empty() {
        p.rest.muted { (rest.label(noun)) ": " (amount) ". " code { "--format json" } " lists them." }
    } }
}

/// A link to a stretch of time in the timeline, which marks it and shows a little on either side.
pub fn timeline_link(times: Range<u64>, text: &str) -> Markup {
    html! { a href="#timeline" data-query={ "mark=" (times.start) "-" (times.end) } { (text) } }
}

/// A row of figures, each under its label.
pub fn figures(all: &[(&str, String)]) -> Markup {
    html! { dl.figures { @for (label, value) in all { div { dt { (label) } dd { (value) } } } } }
}
