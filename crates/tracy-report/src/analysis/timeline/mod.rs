//! Reduces a run to a timeline that a page has room for.
//!
//! A small run is kept whole. Of a large one, the longest zones are kept, and all those around the slowest
//! occurrences. What lies between them is merged into slices that say how many zones they stand for.

mod labels;
mod listed;
mod margins;
mod threads;

use std::io;
use std::ops::Range;

use super::centres::Positions;
use super::events::Events;
use super::frames::Frames;
use super::gpu_log::GpuLog;
use super::zone_log::LoggedZone;
use crate::model::timeline::{Content, Timeline, Track, TrackKind};
use crate::model::{Occurrence, Profile, Rest, Subject};
use labels::Labels;
use listed::{Item, Listed};

const MAX_FRAME_TRACKS: usize = 8;
const MAX_GPU_TRACKS: usize = 32;
const MAX_FOCUSES: usize = 150;

/// What the timeline is made from, besides the profile.
pub struct Sources<'a> {
    pub events: &'a Events<'a>,
    pub frames: &'a Frames,
    pub gpu: &'a GpuLog,
    pub gpu_positions: &'a Positions,
    /// The log's long zones, and the least duration from which on it has them all.
    pub long_zones: Vec<LoggedZone>,
    pub long_ns: u64,
}

pub fn build(profile: &Profile, sources: Sources) -> io::Result<Timeline> {
    let Sources { events, frames, gpu, gpu_positions, long_zones, long_ns } = sources;
    let focuses: Vec<_> = focuses(profile).map(|times| events.window.in_trace(times)).collect();
    let mut timeline = Timeline::default();
    let mut labels = Labels::default();
    let listed =
        |track_count| Listed::new(events.window, &focuses, profile.duration_ns, track_count);

    let sets = &frames.sets[..frames.sets.len().min(MAX_FRAME_TRACKS)];
    timeline.other_tracks += (frames.sets.len() - sets.len()) as u64;
    for (position, set) in sets.iter().enumerate() {
        let get = |row| {
            let frame = frames.get(row)?;
            Ok(Item { times: frame.start..frame.end, depth: 0, payload: frame.number })
        };
        let slices = listed(sets.len()).slices(set.rows.clone(), get, Content::Frame)?;
        let name = profile.frames[position].name.clone();
        timeline.tracks.push(Track { kind: TrackKind::Frames(position), name, slices });
    }

    let threads = threads::Threads::new(events, long_ns, profile.duration_ns);
    threads.add_to(&mut timeline, long_zones, &focuses, &mut labels)?;

    let used: Vec<_> = gpu.timelines.iter().filter(|one| !one.rows.is_empty()).collect();
    let (shown, rest) =
        Rest::keep_largest(&used, MAX_GPU_TRACKS, |one| one.rows.end - one.rows.start);
    timeline.other_tracks += rest.count;
    for one in &shown {
        let get = |row| {
            let zone = gpu.get(row)?;
            Ok(Item { times: zone.start..zone.end, depth: zone.payload, payload: zone.location })
        };
        let content = |location| Content::Zone(labels.of_gpu_zone(location, events, gpu_positions));
        let slices = listed(shown.len()).slices(one.rows.clone(), get, content)?;
        timeline.tracks.push(Track { kind: TrackKind::Gpu, name: one.name.clone(), slices });
    }
    timeline.labels = labels.all;
    Ok(timeline)
}

/// The times to keep in full, most wanted first: the spikes, and then the slowest of each kind, the
/// second slowest, and so on.
fn focuses(profile: &Profile) -> impl Iterator<Item = Range<u64>> {
    let mut ranked: Vec<(usize, Range<u64>)> = Vec::new();
    let mut add = |rank, occurrence: &Occurrence| ranked.push((rank, occurrence.times()));
    profile.spikes.iter().for_each(|spike| add(0, &spike.longest));
    profile.detailed_groups().enumerate().for_each(|(rank, whole)| add(rank / 2, whole));
    for subject in profile.subjects().into_iter().take(MAX_FOCUSES) {
        let is_frame = matches!(subject, Subject::Frames(_));
        for (rank, occurrence) in profile.slowest_of(subject).1.occurrences.iter().enumerate() {
            add(if is_frame { 0 } else { rank }, occurrence);
        }
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().take(MAX_FOCUSES).map(|(_, times)| times)
}
