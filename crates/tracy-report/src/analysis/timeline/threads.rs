//! The tracks of threads, which come from the log of zones.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use super::labels::Labels;
use super::margins::{MARGIN_PARTS, with_margin};
use crate::analysis::cursor::Cursor;
use crate::analysis::events::Events;
use crate::analysis::join::LoggedThread;
use crate::analysis::longest::Longest;
use crate::analysis::window::elapsed;
use crate::analysis::zone_log::LoggedZone;
use crate::model::Rest;
use crate::model::timeline::{Content, Slice, Timeline, Track, TrackKind};

const MAX_THREADS: usize = 200;
/// Deeper zones are merged.
const MAX_DEPTH: u32 = 48;
/// A run with no more zones than this is kept whole.
const MAX_WHOLE_ZONES: usize = 100_000;
/// Of a larger one, this many of the longest are kept, if finding them takes no more than reading the next.
const MAX_LONGEST_ZONES: usize = 20_000;
const MAX_ZONES_TO_RANK: u64 = 2_000_000;
/// How many zones are kept around one slow occurrence and around all, and how many are read for that.
const MAX_ZONES_OF_FOCUS: usize = 10_000;
const MAX_ZONES_IN_MARGINS: u64 = 3_000;
const MAX_FOCUS_ZONES: usize = 40_000;
const MAX_ZONES_TO_READ: u64 = 500_000;
/// Into how many merged slices the run is cut on one thread, and on all together.
const MAX_MERGED_OF_THREAD: u64 = 1_500;
const MAX_MERGED: u64 = 20_000;

/// By ordinal, which is the order of threads and then of starts.
type Kept = BTreeMap<u64, LoggedZone>;

pub struct Threads<'a> {
    events: &'a Events<'a>,
    shown: Vec<&'a LoggedThread>,
    rest: Rest,
    /// Every zone of this duration or more is among the log's long ones.
    long_ns: u64,
    /// How long a merged slice may get.
    merged_ns: u64,
}

impl<'a> Threads<'a> {
    pub fn new(events: &'a Events<'a>, long_ns: u64, duration_ns: u64) -> Self {
        let zone_count =
            |thread: &&LoggedThread| thread.track.ordinals.end - thread.track.ordinals.start;
        let all: Vec<_> =
            events.join.threads.iter().filter(|thread| zone_count(thread) > 0).collect();
        let (shown, rest) = Rest::keep_largest(&all, MAX_THREADS, zone_count);
        let slices = MAX_MERGED_OF_THREAD.min(MAX_MERGED / shown.len().max(1) as u64);
        let shown = shown.into_iter().copied().collect();
        Self { events, shown, rest, long_ns, merged_ns: duration_ns / slices + 1 }
    }

    pub fn add_to(
        &self,
        timeline: &mut Timeline,
        long_zones: Vec<LoggedZone>,
        focuses: &[Range<i64>],
        labels: &mut Labels,
    ) -> io::Result<()> {
        let window = self.events.window;
        let mut kept: Kept = long_zones.into_iter().map(|zone| (zone.ordinal, zone)).collect();
        if !self.keep_longest(&mut kept)? {
            let detailed = self.keep_focuses(&mut kept, focuses)?.into_iter();
            timeline.detailed = detailed
                .map(|times| window.since_origin(times.start)..window.since_origin(times.end))
                .collect();
        }
        for thread in &self.shown {
            let slices = self.slices(thread, &kept, labels)?;
            if !slices.is_empty() {
                let name = self.events.names.thread(thread.id).into();
                timeline.tracks.push(Track { kind: TrackKind::Thread(thread.id), name, slices });
            }
        }
        timeline.other_tracks += self.rest.count;
        Ok(())
    }

    /// About how many zones touch `times`.
    fn cost(&self, times: &Range<i64>) -> io::Result<u64> {
        self.shown
            .iter()
            .map(|thread| self.events.join.log.zones_around(&thread.track, times))
            .sum()
    }

    /// At most `limit` of the longest zones that touch `times`, and whether those are all.
    fn longest_in(&self, times: &Range<i64>, limit: usize) -> io::Result<(Vec<LoggedZone>, bool)> {
        let log = &self.events.join.log;
        let mut longest = Longest::new(limit, 0);
        for thread in self.shown.iter().filter(|thread| thread.is_active(times)) {
            // Those that the walk cuts off are long ones.
            Cursor::new(log, &thread.track)?.walk(log, times.clone(), self.long_ns, |zone| {
                if zone.depth < MAX_DEPTH {
                    longest.offer(elapsed(zone.start, zone.end), zone);
                }
            })?;
        }
        let (floor, zones) = longest.take();
        Ok((zones, floor == 0))
    }

    /// An occurrence with as much on either side as there is room for.
    fn narrowed(&self, times: &Range<i64>) -> io::Result<Range<i64>> {
        let least = self.cost(times)?;
        let mut margin = elapsed(times.start, times.end) / MARGIN_PARTS + 1;
        loop {
            let wider = with_margin(times, margin);
            if margin == 0 || self.cost(&wider)?.saturating_sub(least) <= MAX_ZONES_IN_MARGINS {
                return Ok(wider);
            }
            margin /= 4;
        }
    }

    /// Returns whether it kept all.
    fn keep_longest(&self, kept: &mut Kept) -> io::Result<bool> {
        let times = self.events.window.from..self.events.window.to;
        if self.cost(&times)? > MAX_ZONES_TO_RANK {
            return Ok(false);
        }
        let (mut zones, is_whole) = self.longest_in(&times, MAX_WHOLE_ZONES)?;
        if !is_whole {
            let mut fewer = Longest::new(MAX_LONGEST_ZONES, 0);
            zones.into_iter().for_each(|zone| fewer.offer(elapsed(zone.start, zone.end), zone));
            (_, zones) = fewer.take();
        }
        kept.extend(zones.into_iter().map(|zone| (zone.ordinal, zone)));
        Ok(is_whole)
    }

    /// Returns the focuses of which it kept all.
    fn keep_focuses(&self, kept: &mut Kept, focuses: &[Range<i64>]) -> io::Result<Vec<Range<i64>>> {
        let most = kept.len() + MAX_FOCUS_ZONES;
        let mut budget = MAX_ZONES_TO_READ;
        let mut whole: Vec<Range<i64>> = Vec::new();
        for times in focuses {
            let times = &self.narrowed(times)?;
            if kept.len() >= most
                || whole.iter().any(|other| other.start <= times.start && times.end <= other.end)
            {
                continue;
            }
            let Some(left) = budget.checked_sub(self.cost(times)?) else { continue };
            budget = left;
            let (zones, is_whole) = self.longest_in(times, MAX_ZONES_OF_FOCUS)?;
            // A long occurrence must not take the room of the short ones after it.
            if is_whole || kept.len() + zones.len() + MAX_FOCUS_ZONES / 2 <= most {
                kept.extend(zones.into_iter().map(|zone| (zone.ordinal, zone)));
            }
            whole.extend(is_whole.then(|| times.clone()));
        }
        Ok(whole)
    }

    fn slices(
        &self,
        thread: &LoggedThread,
        kept: &Kept,
        labels: &mut Labels,
    ) -> io::Result<Vec<Slice>> {
        let Events { join, window, .. } = self.events;
        let log = &join.log;
        let mut cursor = Cursor::new(log, &thread.track)?;
        cursor.seek(log, window.to)?;
        let after_last = cursor.started;
        cursor.seek(log, window.from)?;
        let mut merger = Merger {
            threads: self,
            next: cursor.started,
            cursor,
            around: Vec::new(),
            slices: Vec::new(),
        };
        for (_, &zone) in kept.range(thread.track.ordinals.clone()) {
            let end = if zone.end < 0 { log.end_of(&thread.track) } else { zone.end };
            if zone.depth < MAX_DEPTH && window.clip(zone.start, end).is_some() {
                merger.merge_until(zone.ordinal, zone.start)?;
                let label = labels.of_zone(zone.location, zone.extra, self.events);
                merger.add(LoggedZone { end, ..zone }, label);
            }
        }
        merger.merge_until(after_last, i64::MAX)?;
        Ok(merger.slices)
    }
}

/// Makes one thread's slices, in order.
struct Merger<'a> {
    threads: &'a Threads<'a>,
    cursor: Cursor,
    /// The ordinal of the first zone that no slice has yet.
    next: u64,
    /// The kept zones that may hold it, outermost first.
    around: Vec<LoggedZone>,
    slices: Vec<Slice>,
}

impl Merger<'_> {
    fn push(&mut self, times: Range<i64>, depth: u32, content: Content) {
        let window = self.threads.events.window;
        let start_ns = window.since_origin(times.start.max(window.from));
        let duration_ns = window.since_origin(times.end.min(window.to)).saturating_sub(start_ns);
        self.slices.push(Slice { start_ns, duration_ns, depth, content });
    }

    fn add(&mut self, zone: LoggedZone, label: usize) {
        self.push(zone.start..zone.end, zone.depth, Content::Zone(label));
        self.next = self.next.max(zone.ordinal + 1);
        while self.around.pop_if(|outer| outer.depth >= zone.depth).is_some() {}
        self.around.push(zone);
    }

    /// Merges the zones before the one with this ordinal, which starts at `time`. Their number comes from the
    /// ordinals, so most of them are never read.
    fn merge_until(&mut self, ordinal: u64, time: i64) -> io::Result<()> {
        let log = &self.threads.events.join.log;
        while self.next < ordinal {
            self.cursor.seek_zone(log, self.next)?;
            let start = self.cursor.time;
            while self.around.pop_if(|outer| outer.end <= start).is_some() {}
            let (depth, outer_end) =
                self.around.last().map_or((0, i64::MAX), |outer| (outer.depth + 1, outer.end));
            let limit =
                start.saturating_add_unsigned(self.threads.merged_ns).min(outer_end).min(time);
            self.cursor.seek(log, limit.max(start.saturating_add(1)))?;
            let after = self.cursor.started.clamp(self.next + 1, ordinal);
            let end = if self.cursor.depth > depth { limit } else { self.cursor.time };
            self.push(start..end, depth, Content::Merged(after - self.next));
            self.next = after;
        }
        Ok(())
    }
}
