//! Adds to a profile all that is about single frames, zones and requests.

use std::io;

use tracy_trace::LocationId;
use tracy_trace::spans::without_field_styles;

use super::events::Events;
use super::fields::{self, Census};
use super::inside::Inspector;
use super::notable::{Found, Notable};
use super::slow_zones::{self, NotableZones};
use super::timeline::{self, Sources};
use super::window::overlap;
use super::{groups, slow_frames};
use crate::model::{Extent, Occurrence, Options, Profile, Spike};

/// A spike is named if it lost at least one part in this many of what the worst did, or if it is the longest.
const SPIKE_PARTS: u64 = 10;
/// Requests that no one asked for are found only in a run that is quick to read back.
const MAX_ZONES_TO_GROUP_UNASKED: u64 = 1_000_000;

pub struct Notables {
    pub zones: Notable,
    pub gpu: Notable,
}

pub fn add(
    profile: &mut Profile,
    options: &Options,
    sources: Sources,
    notables: Notables,
    locations: impl Iterator<Item = LocationId>,
) -> io::Result<()> {
    let events = sources.events;
    let zones = NotableZones::new(notables.zones, &events.positions.new, &profile.zones.centres)?;
    zones.list(&mut profile.zones.centres, events, |zone| events.occurrence(zone));
    let on_gpu = |zone: Found| {
        let thread = sources.gpu.timelines.get(zone.thread as usize).map(|one| one.name.clone());
        Occurrence {
            thread_id: None,
            thread: thread.unwrap_or_default(),
            ..events.occurrence(zone)
        }
    };
    let gpu = NotableZones::new(notables.gpu, &sources.gpu_positions.new, &profile.gpu.centres)?;
    gpu.list(&mut profile.gpu.centres, events, on_gpu);

    // Each kind gets a budget of its own, so that none goes without.
    let inspector = || Inspector::new(events, options);
    let mut for_frames = inspector();
    let mut explained = Vec::new();
    for (position, set) in profile.frames.iter_mut().enumerate() {
        let (spikes, times) =
            slow_frames::add_slowest(set, position, sources.frames, &mut for_frames)?;
        let is_new =
            |spike: &Spike| !explained.iter().any(|times| overlap(times, &spike.longest.times()));
        profile.spikes.extend(spikes.into_iter().filter(is_new));
        explained.extend(times);
    }
    zones.look_into(&mut profile.zones.centres, options, &mut inspector())?;
    profile.spikes.extend(slow_zones::spikes(&profile.zones.centres, explained));
    let most_lost_ns = profile.spikes.iter().map(|spike| spike.lost_ns).max().unwrap_or(0);
    let longest_ns = profile.spikes.iter().map(|spike| spike.longest.duration_ns).max();
    profile.spikes.retain(|spike| {
        spike.lost_ns >= most_lost_ns / SPIKE_PARTS || Some(spike.longest.duration_ns) == longest_ns
    });
    if let Some(text) = &options.search {
        profile.matches = zones.search(text, &profile.zones.centres, &mut inspector())?;
    }

    let census = census(profile, events, locations);
    profile.fields = census.fields();
    profile.request_field = census.best();
    let is_small = events.join.log.zone_count() <= MAX_ZONES_TO_GROUP_UNASKED;
    let unasked = profile.request_field.as_ref().filter(|field| is_small && fields::is_id(field));
    if let Some(field) = options.group_by.as_ref().or(unasked) {
        profile.groups = Some(groups::by_field(field, options, &mut inspector())?);
    }
    if options.extent == Extent::Timeline {
        profile.timeline = timeline::build(profile, sources)?;
    }
    Ok(())
}

/// The fields in the locations' names, and in the names and texts of the slowest zones.
fn census(
    profile: &Profile,
    events: &Events,
    locations: impl Iterator<Item = LocationId>,
) -> Census {
    let mut census = Census::default();
    // Bevy's fields name its systems and plugins, and no requests.
    let has_own_fields = |centre: usize| !profile.zones.centres[centre].is_bevys();
    for location in locations.filter(|&id| events.positions.of(id).is_some_and(has_own_fields)) {
        census.add(&without_field_styles(&events.names.place(location).name), "");
    }
    let centres = profile.zones.centres.iter().enumerate().filter(|&(at, _)| has_own_fields(at));
    for zone in centres.flat_map(|(_, centre)| &centre.slowest.occurrences) {
        census.add(&zone.name, &zone.text);
    }
    census
}
