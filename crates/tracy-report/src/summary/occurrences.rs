//! The JSON report's single frames, zones, requests and messages.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::model::{Group, Message, OTHER, Occurrence, Part, Profile, Slowest, Stretch};

/// A list whose items are made as they are written, since there can be very many.
pub struct Lazy<'a>(Box<dyn Fn() -> Box<dyn Iterator<Item = Value> + 'a> + 'a>);

impl<'a> Lazy<'a> {
    pub fn new<I: Iterator<Item = Value> + 'a>(items: impl Fn() -> I + 'a) -> Self {
        Self(Box::new(move || Box::new(items())))
    }
}

impl Serialize for Lazy<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

#[derive(Serialize)]
pub struct SlowestFields<'a> {
    typical: Option<Value>,
    slowest: Lazy<'a>,
}

impl<'a> SlowestFields<'a> {
    pub fn new(profile: &'a Profile, slowest: &'a Slowest) -> Self {
        let rows = move || slowest.occurrences.iter().map(move |one| occurrence(profile, one));
        Self { typical: slowest.typical.map(stretch), slowest: Lazy::new(rows) }
    }
}

fn stretch(stretch: Stretch) -> Value {
    json!({"start_ns": stretch.start_ns, "duration_ns": stretch.duration_ns})
}

fn unless_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn occurrence(profile: &Profile, occurrence: &Occurrence) -> Value {
    let mut row = common_fields(profile, occurrence);
    row["duration_ns"] = occurrence.duration_ns.into();
    row["name"] = (*occurrence.name).into();
    row["is_cut"] = occurrence.is_cut.into();
    if let Some(number) = occurrence.number {
        row["number"] = number.into();
    }
    row
}

pub fn group(profile: &Profile, group: &Group) -> Value {
    let whole = &group.whole;
    let mut row = common_fields(profile, whole);
    row["name"] = (**whole.centre.map_or(&whole.name, |at| &profile.zones.centres[at].name)).into();
    row["value"] = (*group.value).into();
    row["latency_ns"] = whole.duration_ns.into();
    row["busy_ns"] = group.busy_ns.into();
    row["zone_count"] = group.zone_count.into();
    row
}

fn common_fields(profile: &Profile, occurrence: &Occurrence) -> Value {
    let detail = occurrence.detail.as_deref();
    let lines = detail.map(|detail| {
        let lines = detail.lines.iter().map(|&(place, ns)| {
            json!({"file": profile.files[place.file].path, "line": place.line, "self_ns": ns})
        });
        let rest = detail.other_lines;
        let other = (!rest.is_empty())
            .then(|| json!({"file": OTHER, "line": null, "self_ns": rest.amount}));
        lines.chain(other).collect::<Value>()
    });
    json!({
        "start_ns": occurrence.start_ns,
        "thread": unless_empty(&occurrence.thread), "thread_id": occurrence.thread_id,
        "text": unless_empty(&occurrence.text),
        "waiting_ns": detail.and_then(|detail| detail.waiting_ns),
        "cause": occurrence.cause().map(|part| &part.name),
        "inside": detail.map(|detail| detail.parts.iter().map(|one| part(profile, one)).collect::<Value>()),
        "lines": lines,
        "messages": detail.map(|detail| detail.messages.iter().map(message).collect::<Value>()),
        "message_count": detail.map(|detail| detail.message_count),
    })
}

fn part(profile: &Profile, part: &Part) -> Value {
    let centre = part.place.map(|position| &profile.zones.centres[position]);
    json!({
        "name": part.name, "text": unless_empty(&part.text), "thread": part.other_thread,
        "file": centre.map(|centre| &centre.file), "line": centre.map(|centre| centre.line),
        "count": part.count, "self_ns": part.self_ns, "waiting_ns": part.waiting_ns,
        "typical_self_ns": part.typical_ns,
    })
}

pub fn message(message: &Message) -> Value {
    json!({
        "time_ns": message.time_ns, "thread": message.thread, "thread_id": message.thread_id,
        "severity": message.severity_name(), "text": message.text,
    })
}

pub fn spikes(profile: &Profile) -> Vec<Value> {
    let spikes = profile.spikes.iter().map(|spike| {
        json!({
            "kind": if profile.centre_of(spike.subject).is_some() { "zone" } else { "frame" },
            "name": profile.slowest_of(spike.subject).0,
            "count": spike.count, "is_lower_bound": spike.is_at_least,
            "message": crate::wording::spike(profile, spike),
            "longest": occurrence(profile, &spike.longest),
        })
    });
    spikes.collect()
}
