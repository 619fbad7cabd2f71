//! The open zones of each thread, and all that can happen to one.
//!
//! A zone that begins before the range is listed only if it is still open when its thread reaches the range.

use std::ops::Range;

use tracy_trace::LocationId;

use super::details::Details;
use super::edges::{self, Outcome};
use super::write::{ExtraRow, LateRow, Listed, ZoneCounts};
use crate::faults::{Fault, Faults};
use crate::handles::{LocationHandle, ThreadHandle, ZoneRef};
use crate::spool::Scratch;
use crate::tables::locations::Locations;
use crate::tables::strings::Strings;
use crate::time::{MAX_TIME, NO_TIME};

/// How far below the innermost zone a tag is looked for.
const MAX_SEARCH_DEPTH: usize = 256;

/// The place of a zone that lies outside the range, as far as is known.
const UNLISTED: u64 = u64::MAX;

pub struct Zones {
    pub(super) listed: Listed,
    /// By thread.
    pub(super) timelines: Vec<Timeline>,
    range: Range<i64>,
    /// The true times of the zones that were cut at its edges, each with its thread and its depth.
    pub cuts: Vec<(ThreadHandle, usize, i64)>,
}

#[derive(Default)]
pub struct Timeline {
    pub open: Vec<OpenZone>,
    /// Of the open zones that have any, by their depth.
    pub details: Vec<(usize, Details)>,
    /// Tracy's viewer needs a thread's times never to go back, which those of different cores can.
    pub latest: i64,
    /// The time of the last edge on its tape.
    pub written: i64,
    pub zone_count: u64,
    /// The zones so far in the innermost listed zone, or outside any.
    pub children: u32,
    /// Events from this time on need a closer look. It is the range's end, once the thread has reached the range.
    pub plain_until: i64,
    /// Until then, the starts of the open zones.
    early_starts: Vec<i64>,
}

#[derive(Clone, Copy)]
pub struct OpenZone {
    /// Of its start, on the tape.
    pub place: u64,
    /// What [`Timeline::children`] goes back to at its end.
    pub siblings: u32,
    pub tag: u32,
    pub location: LocationId,
}

/// The zones that never ended.
pub struct Unended {
    pub count: usize,
    /// Of the innermost one on the thread that crashed, or else on the one that has the most.
    pub location: LocationId,
}

impl Timeline {
    fn advance(&mut self, time: i64) -> i64 {
        self.latest = self.latest.max(time.min(MAX_TIME));
        self.latest
    }

    fn pause_until(&mut self, time: i64) -> i64 {
        time - std::mem::replace(&mut self.written, time)
    }

    fn depth_of(&self, tag: u32) -> Option<usize> {
        let mut innermost_first = self.open.iter().rev().take(MAX_SEARCH_DEPTH);
        let steps = innermost_first.position(|zone| zone.tag == tag)?;
        Some(self.open.len() - 1 - steps)
    }

    fn details_at(&mut self, depth: usize) -> &mut Details {
        let position = self.details.partition_point(|&(other, _)| other < depth);
        if self.details.get(position).is_none_or(|&(other, _)| other != depth) {
            self.details.insert(position, (depth, Details::default()));
        }
        &mut self.details[position].1
    }
}

impl Zones {
    pub fn new(scratch: &Scratch, range: Range<i64>) -> Self {
        Self { listed: Listed::new(scratch), timelines: Vec::new(), range, cuts: Vec::new() }
    }

    pub fn add_thread(&mut self) {
        let plain_until = if self.range.start > 0 { 0 } else { self.range.end };
        self.timelines.push(Timeline { plain_until, ..Timeline::default() });
        self.listed.tapes.add();
    }

    pub fn count(&self) -> u64 {
        self.listed.count
    }

    pub fn latest_time(&self) -> i64 {
        self.timelines.iter().map(|timeline| timeline.latest).max().unwrap_or(0)
    }

    pub fn begin(
        &mut self,
        zone: ZoneRef,
        time: i64,
        location: &LocationHandle,
        locations: &mut Locations,
    ) {
        let timeline = &mut self.timelines[zone.thread.index()];
        let time = timeline.advance(time);
        if time < self.range.start {
            timeline.early_starts.truncate(timeline.open.len());
            timeline.early_starts.push(time);
        } else {
            self.enter_range(zone.thread, locations);
        }
        let mut open =
            OpenZone { place: UNLISTED, siblings: 0, tag: zone.tag, location: location.id };
        if self.range.contains(&time) {
            open = self.list(zone.thread, open, time, locations);
        }
        let timeline = &mut self.timelines[zone.thread.index()];
        if let Some(name) = &location.folded_name {
            timeline.details_at(timeline.open.len()).name = Some(name.clone());
        }
        timeline.open.push(open);
    }

    /// Writes the start of a zone that begins inside the listed ones.
    fn list(
        &mut self,
        thread: ThreadHandle,
        zone: OpenZone,
        time: i64,
        locations: &mut Locations,
    ) -> OpenZone {
        let timeline = &mut self.timelines[thread.index()];
        locations.count_zone(zone.location);
        timeline.zone_count += 1;
        self.listed.count += 1;
        let pause = timeline.pause_until(time);
        let write = |out: &mut _| edges::write_start(out, pause, zone.location);
        let place = self.listed.tapes.append(thread.index(), write);
        OpenZone { place, siblings: std::mem::take(&mut timeline.children) + 1, ..zone }
    }

    /// Lists the zones that began before the range, as if they began with it.
    fn enter_range(&mut self, thread: ThreadHandle, locations: &mut Locations) {
        let timeline = &mut self.timelines[thread.index()];
        if std::mem::replace(&mut timeline.plain_until, self.range.end) == self.range.end {
            return;
        }
        for (depth, zone) in std::mem::take(&mut timeline.open).into_iter().enumerate() {
            let zone = self.list(thread, zone, self.range.start, locations);
            let timeline = &mut self.timelines[thread.index()];
            timeline.open.push(zone);
            self.cuts.push((thread, depth, timeline.early_starts[depth]));
        }
    }

    /// Ends a zone, together with all that are still open inside it.
    pub fn end(
        &mut self,
        zone: ZoneRef,
        time: i64,
        locations: &mut Locations,
        strings: &mut Strings,
        faults: &mut Faults,
    ) {
        let time = self.timelines[zone.thread.index()].advance(time);
        if time > self.range.start {
            self.enter_range(zone.thread, locations);
        }
        let timeline = &self.timelines[zone.thread.index()];
        let Some(depth) = timeline.depth_of(zone.tag) else {
            return faults.note(Fault::StrayZoneEvent);
        };
        if depth + 1 < timeline.open.len() {
            faults.note_at(Fault::MisnestedZone, timeline.open[depth].location);
        }
        self.close_from(zone.thread, depth, time, strings);
    }

    pub fn cut_open(&mut self, locations: &mut Locations, strings: &mut Strings) {
        for thread in (0..self.timelines.len() as u32).map(ThreadHandle) {
            self.enter_range(thread, locations);
            self.close_from(thread, 0, MAX_TIME, strings);
        }
    }

    /// Closes the zone at `depth`, and those inside it.
    fn close_from(&mut self, thread: ThreadHandle, depth: usize, time: i64, strings: &mut Strings) {
        for depth in (depth..self.timelines[thread.index()].open.len()).rev() {
            let timeline = &mut self.timelines[thread.index()];
            let zone = timeline.open.remove(depth);
            let details = timeline.details.pop_if(|(other, _)| *other == depth);
            if zone.place == UNLISTED {
                continue;
            }
            if time > self.range.end {
                self.cuts.push((thread, depth, time));
            }
            if let Some((_, details)) = &details {
                self.listed.extras.push(ExtraRow::new(thread, zone.place, details, strings));
            }
            self.close(thread, zone, time.min(self.range.end), details.is_some());
        }
    }

    fn close(&mut self, thread: ThreadHandle, zone: OpenZone, time: i64, has_extra: bool) {
        let Listed { tapes, late, with_children, .. } = &mut self.listed;
        let timeline = &mut self.timelines[thread.index()];
        let children = std::mem::replace(&mut timeline.children, zone.siblings);
        *with_children += u64::from(children > 0);
        let outcome = Outcome { children, has_extra };
        let start = tapes.buffered_mut(thread.index(), zone.place);
        if !start.is_some_and(|start| edges::write_outcome(start, outcome)) {
            late.push(LateRow::new(thread, zone.place, outcome));
        }
        let pause = timeline.pause_until(time);
        tapes.append(thread.index(), |out| edges::write_end(out, pause));
    }

    pub fn details(&mut self, zone: ZoneRef, faults: &mut Faults) -> Option<&mut Details> {
        let timeline = &mut self.timelines[zone.thread.index()];
        let Some(depth) = timeline.depth_of(zone.tag) else {
            faults.note(Fault::StrayZoneEvent);
            return None;
        };
        Some(timeline.details_at(depth))
    }

    /// Stores the zones that never ended.
    pub fn finish(
        &mut self,
        crashed: Option<ThreadHandle>,
        locations: &mut Locations,
        strings: &mut Strings,
    ) -> Option<Unended> {
        for thread in (0..self.timelines.len() as u32).map(ThreadHandle) {
            self.enter_range(thread, locations);
            let Timeline { open, details, .. } = &mut self.timelines[thread.index()];
            open.retain(|zone| zone.place != UNLISTED);
            details.retain(|&(depth, _)| depth < open.len());
        }
        let count = self.timelines.iter().map(|timeline| timeline.open.len()).sum();
        let with_any = self.timelines.iter().enumerate().filter(|(_, one)| !one.open.is_empty());
        let crashed = crashed.map(ThreadHandle::index);
        let named =
            with_any.rev().max_by_key(|&(index, one)| (Some(index) == crashed, one.open.len()));
        let innermost = named.and_then(|(_, timeline)| timeline.open.last());
        let unended = innermost.map(|zone| Unended { count, location: zone.location });
        for index in 0..self.timelines.len() {
            self.close_from(ThreadHandle(index as u32), 0, NO_TIME, strings);
        }
        unended
    }

    /// After [`Self::finish`]: all that is listed, and each thread's counts.
    pub fn into_listed(self) -> (Listed, Vec<ZoneCounts>) {
        let counts = |one: &Timeline| ZoneCounts { all: one.zone_count, top_level: one.children };
        (self.listed, self.timelines.iter().map(counts).collect())
    }
}
