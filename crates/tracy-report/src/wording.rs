//! Sentences about occurrences, which the terminal and the page share. Backticks mark names.

use crate::model::{
    Centre, FileLine, Occurrence, Part, PartKind, Polls, Profile, Spike, Stretch, Subject,
};
use crate::units;

/// Ratios that are this near each other are given as one.
const LIKE_RATIOS: f64 = 1.25;
const MAX_TEXT_CHARS: usize = 60;

pub const POLLS: &str = "an async function is one zone each time that it is polled, so its count and its \
    durations are those of polls, not of calls, and leave out the time in between.";
const SPANS: &str = "A `tracing` span is one zone each time that it is entered. On an async function \
    that is each poll, so there the count and the durations are not those of calls.";
const OTHER_SPANS: &str = "Other `tracing` spans may be on async functions too.";

/// What to say about spans that may be polls, beside [`POLLS`] for those that are.
pub fn spans_note<'a>(centres: impl Iterator<Item = &'a Centre> + Clone) -> Option<&'static str> {
    let has = |polls| centres.clone().any(|centre| centre.polls == polls);
    has(Polls::Maybe).then(|| if has(Polls::Yes) { OTHER_SPANS } else { SPANS })
}

/// "2 of 300 frames took 40 times the median, in `load texture`", and which they are.
pub fn spike(profile: &Profile, spike: &Spike) -> String {
    let Spike { subject, count, total, ratios: [least, most], ref longest, .. } = *spike;
    let (name, _) = profile.slowest_of(subject);
    let things = match subject {
        Subject::Frames(at) if name == "Frame" || profile.frames[at].is_zone => "frames".into(),
        Subject::Frames(_) => format!("`{name}` frames"),
        _ if profile.centre_of(subject).is_some_and(|centre| centre.counts_polls()) => {
            format!("polls of `{name}`")
        }
        _ => format!("`{name}` zones"),
    };
    let ratio = match [least, most].map(units::ratio) {
        _ if most <= least * LIKE_RATIOS => units::ratio(least.midpoint(most)),
        [least, most] => format!("{least} to {most}"),
    };
    let ratio = if longest.is_cut { format!("at least {ratio}") } else { ratio };
    let start = if spike.is_at_least { "At least " } else { "" };
    let sentence = format!(
        "{start}{} of {} {things} took {ratio} times the median",
        units::count(count),
        units::count(total)
    );
    let cause = reason(profile, longest).or_else(|| {
        (longest.detail.is_some() && profile.has_zones)
            .then(|| "with no one zone as the cause".into())
    });
    let cause = cause.map(|cause| format!(", {cause}")).unwrap_or_default();
    let which = match longest.number {
        Some(number) => Some(format!("frame {number}")),
        None if longest.name == name && longest.text.is_empty() => None,
        None => Some(full_name(&longest.name, &longest.text)),
    };
    let took = units::time(longest.duration_ns);
    let list = frame_list(spike);
    match which {
        Some(which) if count == 1 => format!("{sentence}{cause}: {which}, with {took}."),
        None if count == 1 => format!("{sentence}{cause}: {took}."),
        _ if spike.has_one_cause => format!("{sentence}{cause}{list}. The longest took {took}."),
        Some(which) => format!("{sentence}{list}. The longest, {which}, took {took}{cause}."),
        None => format!("{sentence}. The longest took {took}{cause}."),
    }
}

/// ": frames 137 and 274", or nothing for zones.
fn frame_list(spike: &Spike) -> String {
    let mut words: Vec<_> = spike.numbers.iter().map(u64::to_string).collect();
    let last = match spike.count - words.len() as u64 {
        _ if words.is_empty() => return String::new(),
        0 => words.pop().unwrap_or_default(),
        more => format!("{} more", units::count(more)),
    };
    format!(": frames {} and {last}", words.join(", "))
}

/// "in `load texture` (rock.png) at game.cpp:88, mostly waiting".
fn reason(profile: &Profile, occurrence: &Occurrence) -> Option<String> {
    let cause = occurrence.cause()?;
    let what = match cause.kind {
        PartKind::BetweenPolls => return Some(short_reason(occurrence)),
        PartKind::NoZone if !profile.has_zones => None,
        PartKind::NoZone => Some("outside any zone".into()),
        _ if cause.centre() == occurrence.centre && cause.count == 1 => {
            Some("in its own code".into())
        }
        _ => Some(format!("in {}", full_name(&cause.name, &cause.text))),
    };
    let place = place_of_cause(profile, occurrence)
        .map(|place| format!("at {}", profile.path_and_line(place)));
    let thread = cause.other_thread.as_ref().map(|thread| format!("on the thread `{thread}`"));
    let place = [what, place, thread].into_iter().flatten().collect::<Vec<_>>().join(" ");
    match (place.is_empty(), cause.is_mostly_waiting()) {
        (true, is_waiting) => is_waiting.then(|| "mostly waiting".into()),
        (false, true) => Some(place + ", mostly waiting"),
        (false, false) => Some(place),
    }
}

/// The line of the zone that made it slow, or outside any zone, the line that ran.
pub fn place_of_cause(profile: &Profile, occurrence: &Occurrence) -> Option<FileLine> {
    match occurrence.cause()?.centre() {
        Some(centre) => profile.zones.centres[centre].file_line(),
        None => occurrence.detail.as_ref()?.hot_line,
    }
}

/// For a table's cell: "busy in render".
pub fn short_reason(occurrence: &Occurrence) -> String {
    let Some(cause @ Part { name, text, .. }) = occurrence.cause() else { return String::new() };
    let state = match cause.waiting_ns {
        _ if cause.is_mostly_waiting() => "waiting ",
        Some(_) => "busy ",
        None => "",
    };
    let on = cause.other_thread.as_ref().map(|thread| format!(", on {thread}")).unwrap_or_default();
    match cause.kind {
        PartKind::BetweenPolls => format!("waiting between polls, {text}"),
        PartKind::NoZone => format!("{state}outside any zone"),
        _ if *name == occurrence.name && occurrence.number.is_none() => {
            format!("{state}in its own code")
        }
        _ if text.is_empty() => format!("{state}in {name}{on}"),
        _ => format!("{state}in {name} ({}){on}", first_words(text)),
    }
}

fn full_name(name: &str, text: &str) -> String {
    if text.is_empty() { format!("`{name}`") } else { format!("`{name}` ({})", first_words(text)) }
}

fn first_words(text: &str) -> String {
    let text = one_line(text);
    match text.char_indices().nth(MAX_TEXT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// A zone's texts are a line each.
pub fn one_line(text: &str) -> String {
    text.trim_end().replace('\n', "; ")
}

/// `Frame 137`, or a zone's full name.
pub fn title(occurrence: &Occurrence) -> String {
    match occurrence.number {
        Some(number) if occurrence.name == "Frame" => format!("Frame {number}"),
        Some(number) => format!("Frame {number} ({})", occurrence.name),
        None => occurrence.name.clone(),
    }
}

/// "82.1 ms, 50 times a typical one", and when, where and how much of it was waiting.
pub fn facts(occurrence: &Occurrence, typical: Option<Stretch>) -> Vec<String> {
    let cut = if occurrence.is_cut { " (only a part of it)" } else { "" };
    let mut facts = vec![format!("{}{cut}", units::time(occurrence.duration_ns))];
    facts.extend(typical.map(|typical| match &*units::ratio(typical.ratio(occurrence)) {
        "1" => "as long as a typical one".into(),
        ratio => format!("{ratio} times a typical one"),
    }));
    let waiting_ns = occurrence.detail.as_ref().and_then(|detail| detail.waiting_ns);
    facts.extend(waiting_ns.map(|ns| format!("{} waiting", units::time(ns))));
    let on = if occurrence.thread.is_empty() { "" } else { " on " };
    facts.push(format!("at {}{on}{}", units::start(occurrence.start_ns), occurrence.thread));
    facts
}

/// Suggests `--group-by`, if zones have a field that varies.
pub fn grouping_hint(profile: &Profile) -> Option<String> {
    let field = profile.request_field.as_ref()?;
    let longest = profile.groups.as_ref().and_then(|groups| groups.longest.first()).map(|group| {
        let why = Some(short_reason(&group.whole))
            .filter(|why| !why.is_empty())
            .map(|why| format!(", {why}"));
        let took = units::time(group.whole.duration_ns);
        format!(
            " The longest, `{field}={}`, took {took}{}.",
            first_words(&group.value),
            why.unwrap_or_default()
        )
    });
    Some(format!(
        "Zones have the field `{field}`. `report TRACE --group-by {field}` joins the zones with one value into a \
         request, with its latency and its busy time.{}",
        longest.unwrap_or_default()
    ))
}

/// Says how to get lines for allocations, if they have none.
pub fn stacks_hint(profile: &Profile) -> Option<&'static str> {
    profile.pools.iter().any(|pool| pool.lacks_stacks()).then_some(
        "Allocations without a call stack are charged to the zone around them. For their own lines, use \
         `with_stack` on the allocator or the pool, or in C and C++ define `TRACY_CALLSTACK`.",
    )
}
