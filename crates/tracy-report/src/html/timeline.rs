//! The timeline, as data for the script that draws it.
//!
//! Each row is a flat list of three numbers for a slice: its start after the start of the one before, its duration,
//! and its label or frame number. A merged slice has the negative of its count there.

use maud::{Markup, html};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::names::brief;
use super::report::Report;
use super::scale::letter;
use super::shown_events::occurrences;
use super::slowest;
use super::widgets::prose;
use crate::model::timeline::{Content, Label, Slice, Track, TrackKind};
use crate::model::{Heat, Subject};
use crate::{units, wording};

/// Beyond these, zones go by their cost centre's name, and then by none.
const LABEL_BYTES: usize = 500_000;
const CENTRE_BYTES: usize = 300_000;
/// What overlaps without nesting gets a further row, up to this many.
const MAX_ROWS: usize = 64;

pub fn view(report: &Report) -> Option<Markup> {
    let profile = report.profile;
    let timeline = &profile.timeline;
    let labels = Labels::choose(report);
    let mut messages = FxHashMap::<Option<u64>, Vec<_>>::default();
    for message in &report.events.messages {
        let has_track =
            timeline.tracks.iter().any(|track| track.kind == TrackKind::Thread(message.thread_id));
        let row = [message.time_ns, message.severity as u64, message.position];
        messages.entry(has_track.then_some(message.thread_id)).or_default().push(row);
    }
    let mut tracks: Vec<_> = timeline
        .tracks
        .iter()
        .map(|track| track_json(report, track, &labels, &mut messages))
        .collect();
    tracks.extend(
        messages.remove(&None).map(
            |rows| json!({"name": "Messages", "kind": "messages", "rows": [], "messages": rows}),
        ),
    );
    if tracks.is_empty() {
        return None;
    }
    let from_ns = profile.filter.from_ns.unwrap_or(0);
    let detailed: Vec<_> = timeline.detailed.iter().map(|times| [times.start, times.end]).collect();
    let data = json!({
        "from": from_ns, "to": from_ns.saturating_add(profile.duration_ns.max(1)),
        "tracks": tracks, "labels": labels.rows, "places": labels.places, "detailed": detailed,
    });
    Some(html! {
        noscript { p.note { "The timeline needs JavaScript." } }
        (notes(report, &labels))
        div.timeline {
            div.bar-above {
                div.tools {
                    input type="search" placeholder="Highlight zones" aria-label="Highlight zones by name or text";
                    button data-zoom="0.5" aria-label="Zoom in" { "+" }
                    button data-zoom="2" aria-label="Zoom out" { "−" }
                    button data-zoom="Infinity" { "All" }
                    span.muted.span {}
                }
                p.readout role="status" {}
                canvas.axis aria-hidden="true" {}
            }
            div.tracks tabindex="0" role="application" aria-label="Timeline" aria-describedby="timeline-keys" {}
            div.tip hidden {}
        }
        p.muted.keys #timeline-keys {
            "Drag to pan, and use the wheel or two fingers to zoom. Choose a zone to see its source. Keys: "
            kbd { "+" } " " kbd { "−" } " zoom, " kbd { "←" } " " kbd { "→" } " pan, " kbd { "0" } " all, "
            kbd { "N" } " " kbd { "P" } " next and previous zone, " kbd { "↑" } " " kbd { "↓" } " row, " kbd { "Enter" } " open."
        }
        div #timeline-data hidden { (data) }
    })
}

fn notes(report: &Report, labels: &Labels) -> Markup {
    let timeline = &report.profile.timeline;
    let merged = timeline.merged_count();
    let messages = report.profile.messages.count() - report.events.messages.len() as u64;
    html! { p.muted {
        @if merged == 0 && timeline.other_tracks == 0 { "Every zone and frame is here. " }
        @if merged > 0 {
            "To keep this page small, " (units::count(merged)) " short zones and frames are merged into grey boxes. "
            @if !timeline.detailed.is_empty() { "There is full detail around the slowest occurrences, where the axis is underlined. " }
            (prose("A report with `--from` and `--to` has more of that range. "))
        }
        @if timeline.other_tracks > 0 { (units::counted(timeline.other_tracks, "track")) " with fewer zones are left out. " }
        @if messages > 0 { (units::counted(messages, "message")) " are left out. " }
        @if labels.is_cut { "The shortest zones have lost their own names and texts. " }
        (prose("`cargo tracy view` opens the whole trace in Tracy's viewer."))
    } }
}

fn track_json(
    report: &Report,
    track: &Track,
    labels: &Labels,
    messages: &mut FxHashMap<Option<u64>, Vec<[u64; 3]>>,
) -> Value {
    let mut row = json!({"name": brief(&track.name), "rows": rows(&track.slices, labels)});
    match track.kind {
        TrackKind::Frames(position) => {
            let subject = Subject::Frames(position);
            let cards = occurrences(report.profile, subject).filter_map(|frame| {
                Some((
                    frame.number?.to_string(),
                    Value::from(slowest::card_id(report, subject, frame)?),
                ))
            });
            row["kind"] = "frames".into();
            row["cards"] = cards.collect();
            row["median"] = report.profile.frames[position].durations.quantile(0.5).into();
        }
        TrackKind::Thread(id) => {
            row["kind"] = "thread".into();
            row["id"] = id.to_string().into();
            row["messages"] = json!(messages.remove(&Some(id)));
        }
        TrackKind::Gpu => row["kind"] = "gpu".into(),
    }
    row
}

fn rows(slices: &[Slice], labels: &Labels) -> Vec<Vec<i64>> {
    #[derive(Clone, Default)]
    struct Row {
        numbers: Vec<i64>,
        last_start: u64,
        end: u64,
    }
    let mut rows = vec![Row::default(); MAX_ROWS];
    for slice in slices {
        let is_free = |&at: &usize| rows[at].end <= slice.start_ns;
        let position = (slice.depth as usize..MAX_ROWS).find(is_free).unwrap_or(MAX_ROWS - 1);
        let row = &mut rows[position];
        let content = match slice.content {
            Content::Zone(label) => labels.positions[label] as i64,
            Content::Frame(number) => number as i64,
            Content::Merged(count) => -(count as i64),
        };
        row.numbers.extend([
            slice.start_ns.wrapping_sub(row.last_start) as i64,
            slice.duration_ns as i64,
            content,
        ]);
        row.last_start = slice.start_ns;
        row.end = row.end.max(slice.start_ns.saturating_add(slice.duration_ns));
    }
    rows.into_iter().map(|row| row.numbers).filter(|numbers| !numbers.is_empty()).collect()
}

/// The labels that fit, which are those of the longest zones.
struct Labels {
    /// A name, a text and a position in `places`. The first stands for those that found no room.
    rows: Vec<Value>,
    /// For each cost centre: its address and its place as text, if it has a source.
    places: Vec<Value>,
    /// For each of the timeline's labels, its position in `rows`.
    positions: Vec<usize>,
    is_cut: bool,
}

impl Labels {
    fn choose(report: &Report) -> Self {
        let timeline = &report.profile.timeline;
        let mut longest = vec![0; timeline.labels.len()];
        for slice in timeline.tracks.iter().flat_map(|track| &track.slices) {
            if let Content::Zone(label) = slice.content {
                longest[label] = slice.duration_ns.max(longest[label]);
            }
        }
        let mut order: Vec<usize> = (0..longest.len()).collect();
        order.sort_by_key(|&label| std::cmp::Reverse(longest[label]));
        let mut labels = Self {
            rows: vec![json!(["(other)", "", 0])],
            places: vec![json!([])],
            positions: vec![0; order.len()],
            is_cut: false,
        };
        // For each cost centre, its positions in `rows` and in `places`.
        let mut centres = FxHashMap::default();
        let mut label_bytes = 0;
        let mut centre_bytes = 0;
        for position in order {
            let label = &timeline.labels[position];
            let (plain, place) = *(centres.entry((label.centre, label.is_gpu)))
                .or_insert_with(|| labels.add_centre(report, label, &mut centre_bytes));
            let row = json!([brief(&label.name), brief(&wording::one_line(&label.text)), place]);
            labels.positions[position] = if row == labels.rows[plain] {
                plain
            } else if label_bytes <= LABEL_BYTES {
                label_bytes += bytes_on_page(&row);
                labels.rows.push(row);
                labels.rows.len() - 1
            } else {
                labels.is_cut = true;
                plain
            };
        }
        labels
    }

    fn add_centre(&mut self, report: &Report, label: &Label, bytes: &mut usize) -> (usize, usize) {
        let profile = report.profile;
        let (costs, heat) =
            if label.is_gpu { (&profile.gpu, Heat::Gpu) } else { (&profile.zones, Heat::Zones) };
        let Some(centre) =
            label.centre.map(|at| &costs.centres[at]).filter(|_| *bytes <= CENTRE_BYTES)
        else {
            return (0, 0);
        };
        let place = centre.file_line().map_or(json!([]), |place| {
            let address =
                report.target(heat, place).map(|id| format!("#{id}?heat={}", letter(heat)));
            json!([address, report.short_place(place)])
        });
        let row = json!([brief(&centre.name), "", self.places.len()]);
        *bytes += bytes_on_page(&row) + bytes_on_page(&place);
        self.places.push(place);
        self.rows.push(row);
        (self.rows.len() - 1, self.places.len() - 1)
    }
}

fn bytes_on_page(value: &Value) -> usize {
    html! { (value) }.0.len()
}
