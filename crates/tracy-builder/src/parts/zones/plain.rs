//! The zones that need no care, which are nearly all of a large recording.

use tracy_trace::LocationId;

use super::edges::{self, Outcome};
use super::timelines::{OpenZone, Timeline, Zones};
use crate::handles::{LocationHandle, ThreadHandle};
use crate::spool::Tape;
use crate::tables::locations::Locations;
use crate::time::MAX_TIME;

/// Takes one thread's zones several times as fast as [`Builder`](crate::Builder) does, by keeping its state in
/// registers. For anything unusual a method changes nothing and returns false, and the builder must take that event.
pub struct PlainZones<'a> {
    open: &'a mut Vec<OpenZone>,
    /// Open zones up to this depth may have details.
    detailed_depth: usize,
    buffer: &'a mut [u8],
    spilled: u64,
    /// Times from this one on are unusual.
    until: i64,
    locations: &'a mut Locations,
    progress: Progress,
}

#[derive(Clone, Copy)]
struct Progress {
    used: usize,
    time: i64,
    children: u32,
    count: u64,
    with_children: u64,
}

impl Zones {
    #[inline(always)]
    pub fn with_plain(
        &mut self,
        thread: ThreadHandle,
        locations: &mut Locations,
        take: impl FnOnce(&mut PlainZones),
    ) {
        let timeline = &mut self.timelines[thread.index()];
        let Timeline { latest, written, children, plain_until, .. } = *timeline;
        if latest != written {
            return;
        }
        let Tape { buffer, used, spilled } = self.listed.tapes.get_mut(thread.index());
        let mut plain = PlainZones {
            open: &mut timeline.open,
            detailed_depth: timeline.details.last().map_or(0, |&(depth, _)| depth + 1),
            buffer,
            spilled: *spilled,
            until: plain_until.min(MAX_TIME),
            locations,
            progress: Progress { used: *used, time: latest, children, count: 0, with_children: 0 },
        };
        take(&mut plain);
        let progress = plain.progress;
        *used = progress.used;
        timeline.latest = progress.time;
        timeline.written = progress.time;
        timeline.children = progress.children;
        timeline.zone_count += progress.count;
        self.listed.count += progress.count;
        self.listed.with_children += progress.with_children;
    }
}

impl PlainZones<'_> {
    /// Like [`Builder::zone_begin`](crate::Builder::zone_begin).
    #[inline(always)]
    pub fn begin(&mut self, tag: u32, time: i64, location: &LocationHandle) -> bool {
        !location.is_folded() && self.begin_at(tag, time, location.id)
    }

    /// The same for a location that was declared with this key.
    #[inline(always)]
    pub fn begin_declared(&mut self, tag: u32, time: i64, key: u64) -> bool {
        let Some(location) = self.locations.find_fixed_again(key) else { return false };
        self.begin_at(tag, time, location)
    }

    #[inline(always)]
    fn begin_at(&mut self, tag: u32, time: i64, location: LocationId) -> bool {
        let progress = &mut self.progress;
        let time = time.max(progress.time);
        let Some(room) = room(self.buffer, progress.used) else { return false };
        if time >= self.until || self.open.len() == self.open.capacity() {
            return false;
        }
        let place = self.spilled + progress.used as u64;
        self.open.push(OpenZone { place, siblings: progress.children + 1, tag, location });
        self.locations.count_zone(location);
        progress.used += edges::write_start(room, time - progress.time, location);
        progress.time = time;
        progress.children = 0;
        progress.count += 1;
        true
    }

    /// Like [`Builder::zone_end`](crate::Builder::zone_end).
    #[inline(always)]
    pub fn end(&mut self, tag: u32, time: i64) -> bool {
        let progress = &mut self.progress;
        let time = time.max(progress.time);
        let Some(&zone) = self.open.last() else { return false };
        if time >= self.until || zone.tag != tag || self.open.len() <= self.detailed_depth {
            return false;
        }
        let Some((written, free)) = self.buffer.split_at_mut_checked(progress.used) else {
            return false;
        };
        let Some(room) = free.first_chunk_mut() else { return false };
        let Some(start) = zone.place.checked_sub(self.spilled) else { return false };
        let outcome = Outcome { children: progress.children, has_extra: false };
        if !edges::write_outcome(written.get_mut(start as usize..).unwrap_or_default(), outcome) {
            return false;
        }
        self.open.pop();
        progress.used += edges::write_end(room, time - progress.time);
        progress.time = time;
        progress.with_children += u64::from(progress.children > 0);
        progress.children = zone.siblings;
        true
    }
}

#[inline(always)]
fn room(buffer: &mut [u8], used: usize) -> Option<&mut [u8; edges::MAX_BYTES]> {
    buffer.get_mut(used..)?.first_chunk_mut()
}
