//! Small pieces that several views show.

use maud::{Markup, html};
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use crate::Escaped;
use crate::model::Profile;

/// Function names up to this length are shown whole.
const MAX_FUNCTION_BYTES: usize = 48;
const NO_SAMPLES_IN_TRACE: &str = "There are no samples, so time is known by zone but not by line. The \
    program was too brief, or its client did not sample; `cargo tracy doctor` says what a machine needs.";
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
        None => NO_SAMPLES_IN_TRACE,
    }))
}

/// Text in which backticks mark code.
pub fn prose(text: &str) -> Markup {
    html! { @for (position, piece) in text.split('`').enumerate() {
        @if position % 2 == 1 { code { (Escaped(piece)) } } @else { (Escaped(piece)) }
    } }
}

/// A long function name without its template arguments and parameters.
pub fn short_function(name: &str) -> String {
    if name.len() <= MAX_FUNCTION_BYTES {
        return name.into();
    }
    let mut short = String::new();
    let mut depth = 0usize;
    for c in name.chars() {
        // A bracket that opens a Rust path, as in `<T as Trait>::method`, holds what matters.
        let opens = matches!(c, '<' | '(')
            && (depth > 0
                || short.ends_with(|last: char| last.is_alphanumeric() || "_>".contains(last)));
        match (depth, c) {
            (0, _) if opens => short.extend([c, '…']),
            (0, _) | (1, '>' | ')') => short.push(c),
            _ => {}
        }
        depth = if opens { depth + 1 } else { depth.saturating_sub(matches!(c, '>' | ')').into()) };
    }
    short
}

/// A row of figures, each under its label.
pub fn figures(all: &[(&str, String)]) -> Markup {
    html! { dl.figures { @for (label, value) in all { div { dt { (label) } dd { (value) } } } } }
}
