//! Tells the zones that are polls of an async function from those that are calls.

use crate::model::{Centre, Profile};
use crate::source::Source;

/// How far below an attribute its function may begin.
const MAX_ATTRIBUTE_LINES: u32 = 30;

pub fn mark(profile: &mut Profile) {
    for centre in &mut profile.zones.centres {
        let source = centre.file_index.and_then(|file| profile.files[file].source.as_ref());
        centre.counts_polls =
            centre.latency.is_some() || source.is_some_and(|source| is_async_span(centre, source));
    }
}

/// A trace does not say whether a `tracing` span is on a future, but the source does.
fn is_async_span(centre: &Centre, source: &Source) -> bool {
    let line = source.line(centre.line);
    if !centre.is_span() || line.contains(".instrument(") {
        return centre.is_span();
    }
    let below = centre.line..centre.line.saturating_add(MAX_ATTRIBUTE_LINES);
    let mut code =
        below.map(|number| source.line(number).trim_start()).filter(|line| !line.starts_with("//"));
    line.contains("instrument")
        && code
            .find_map(|line| line.split_once("fn "))
            .is_some_and(|(before, _)| before.contains("async "))
}
