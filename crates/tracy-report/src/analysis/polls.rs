//! Tells the zones that are polls of an async function from those that are calls.

use crate::model::{Polls, Profile};
use crate::source::Source;

/// How far below an attribute its function may begin.
const MAX_ATTRIBUTE_LINES: u32 = 30;

pub fn mark(profile: &mut Profile) {
    let may_be_async = |source: &Source| {
        (1..=source.line_count()).any(|number| {
            ["async", "instrument("].iter().any(|word| source.line(number).contains(word))
        })
    };
    let mut async_files = vec![None; profile.files.len()];
    for centre in &mut profile.zones.centres {
        let file = centre.file_index.and_then(|at| Some((at, profile.files[at].source.as_ref()?)));
        centre.polls = match file {
            _ if centre.latency.is_some() => Polls::Yes,
            // `tracing-tracy` gives its zones no function.
            _ if !centre.function.is_empty()
                || !centre.file.ends_with(".rs")
                || centre.is_bevys() =>
            {
                Polls::No
            }
            None => Polls::Maybe,
            Some((at, source)) if *async_files[at].get_or_insert_with(|| may_be_async(source)) => {
                of_span(source, centre.line)
            }
            Some(_) => Polls::No,
        };
    }
}

/// A trace does not say whether a `tracing` span is on a future, but the source often does.
fn of_span(source: &Source, number: u32) -> Polls {
    let line = source.line(number).trim_start();
    if line.contains(".instrument(")
        || source.line(number.saturating_sub(1)).trim_end().ends_with(".instrument(")
    {
        return Polls::Yes;
    }
    if line.contains(".entered()") || line.contains(".in_scope(") {
        return Polls::No;
    }
    let below = (number..number.saturating_add(MAX_ATTRIBUTE_LINES))
        .map(|number| source.line(number).trim_start());
    let signature =
        below.filter(|line| !line.starts_with("//")).find_map(|line| line.split_once("fn "));
    match signature.filter(|_| line.starts_with("#[")) {
        Some((before, _)) if before.contains("async ") => Polls::Yes,
        Some(_) => Polls::No,
        None => Polls::Maybe,
    }
}
