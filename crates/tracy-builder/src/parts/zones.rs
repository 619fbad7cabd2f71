//! CPU zones. Nearly all events of a large trace come through `begin` and `end`.
//!
//! The file lists a thread's zones by their starts, each with its number of children. So a zone gets its
//! row when it begins, and the row is updated when it ends.
//!
//! A zone that begins before the range gets its row only if it is still open when its thread reaches the range.

use std::io;
use std::ops::Range;

use tracy_trace::records::{ZoneEnd, ZoneExtra, ZoneStart, ZoneTotals};
use tracy_trace::{List, LocationId, StackId, StringId};

use super::nesting::Nesting;
use crate::faults::{Fault, Faults};
use crate::handles::{LocationHandle, ThreadHandle, ZoneRef};
use crate::sink::Sink;
use crate::spool::{Pair, RowId, Scratch, Spool, UpdatableSpool, UpdatedRows, row};
use crate::tables::locations::Locations;
use crate::tables::strings::Strings;
use crate::time::{MAX_TIME, NO_TIME};

/// How far below the innermost zone a tag is looked for.
const MAX_SEARCH_DEPTH: usize = 256;
/// Texts added to one zone beyond this are dropped, so that a loop that adds them stays bounded.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// The row of a zone that lies outside the range, as far as is known.
const UNLISTED: RowId = RowId::MAX;

row! {
    struct StartRow {
        time: i64,
        location: LocationId,
    }
}

row! {
    struct EndRow {
        time: i64,
        /// A position among the extras, where 0 is the blank one.
        extra: u32,
        children: u32,
    }
}

row! {
    // Each has a position of its own, so nothing else decides the order.
    struct ExtraRow sorted by (position, position) {
        position: u32,
        stack: StackId,
        text: StringId,
        name: StringId,
        color: u32,
    }
}

pub struct Zones {
    /// Grouped by thread.
    rows: UpdatableSpool<StartRow, EndRow>,
    extras: Spool<ExtraRow>,
    /// By thread.
    timelines: Vec<Timeline>,
    with_children: u64,
    range: Range<i64>,
    /// The true times of the zones that were cut at its edges, each with its thread and its depth.
    pub cuts: Vec<(ThreadHandle, usize, i64)>,
}

#[derive(Default)]
struct Timeline {
    open: Vec<OpenZone>,
    /// Tracy's viewer needs a thread's times never to go back, which those of different cores can.
    latest: i64,
    counts: ZoneCounts,
    /// Events from this time on need a closer look. It is the range's end, once the thread has reached the range.
    plain_until: i64,
    /// Until then, the starts of the open zones.
    early_starts: Vec<i64>,
}

#[derive(Clone, Copy, Default)]
pub struct ZoneCounts {
    pub all: u64,
    pub top_level: u32,
}

struct OpenZone {
    row: RowId,
    children: u32,
    tag: u32,
    location: LocationId,
    details: Option<Box<Details>>,
}

#[derive(Default)]
pub struct Details {
    pub stack: StackId,
    pub name: Option<Box<[u8]>>,
    pub color: u32,
    text: Option<Vec<u8>>,
}

/// The zones that never ended.
pub struct Unended {
    pub count: usize,
    /// Of the innermost one on the thread that crashed, or else on the one that has the most.
    pub location: LocationId,
}

impl Details {
    pub fn add_text(&mut self, line: &[u8]) {
        match &mut self.text {
            Some(text) if text.len() >= MAX_TEXT_BYTES => {}
            Some(text) => {
                text.push(b'\n');
                text.extend_from_slice(line);
            }
            None => self.text = Some(line.to_vec()),
        }
    }

    #[cold]
    fn named(name: &[u8]) -> Box<Self> {
        Box::new(Self { name: Some(name.into()), ..Self::default() })
    }
}

impl Timeline {
    #[inline(always)]
    fn advance(&mut self, time: i64) -> i64 {
        self.latest = self.latest.max(time.min(MAX_TIME));
        self.latest
    }

    /// Gives a row to a zone that begins inside the open ones.
    #[inline(always)]
    fn list(
        &mut self,
        thread: ThreadHandle,
        start: StartRow,
        rows: &mut UpdatableSpool<StartRow, EndRow>,
        locations: &mut Locations,
    ) -> RowId {
        locations.count_zone(start.location);
        self.counts.all += 1;
        match self.open.last_mut() {
            Some(parent) => parent.children += 1,
            None => self.counts.top_level += 1,
        }
        rows.push(thread.0.into(), start, EndRow { time: NO_TIME, extra: 0, children: 0 })
    }

    fn depth_of(&self, tag: u32) -> Option<usize> {
        let mut innermost_first = self.open.iter().rev().take(MAX_SEARCH_DEPTH);
        let steps = innermost_first.position(|zone| zone.tag == tag)?;
        Some(self.open.len() - 1 - steps)
    }
}

impl Zones {
    pub fn new(scratch: &Scratch, range: Range<i64>) -> Self {
        Self {
            rows: UpdatableSpool::new(scratch),
            extras: Spool::new(scratch),
            timelines: Vec::new(),
            with_children: 0,
            range,
            cuts: Vec::new(),
        }
    }

    pub fn add_thread(&mut self) {
        let plain_until = if self.range.start > 0 { 0 } else { self.range.end };
        self.timelines.push(Timeline { plain_until, ..Timeline::default() });
    }

    pub fn count(&self) -> u64 {
        self.rows.len()
    }

    pub fn latest_time(&self) -> i64 {
        self.timelines.iter().map(|timeline| timeline.latest).max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn begin(
        &mut self,
        zone: ZoneRef,
        time: i64,
        location: &LocationHandle,
        locations: &mut Locations,
    ) {
        let timeline = &mut self.timelines[zone.thread.index()];
        let start = StartRow { time: timeline.advance(time), location: location.id };
        let row = if start.time < timeline.plain_until {
            timeline.list(zone.thread, start, &mut self.rows, locations)
        } else {
            self.begin_near_edge(zone.thread, start, locations)
        };
        self.timelines[zone.thread.index()].open.push(OpenZone {
            row,
            children: 0,
            tag: zone.tag,
            location: location.id,
            details: location.folded_name.as_deref().map(Details::named),
        });
    }

    #[inline(never)]
    fn begin_near_edge(
        &mut self,
        thread: ThreadHandle,
        start: StartRow,
        locations: &mut Locations,
    ) -> RowId {
        if start.time < self.range.start {
            let timeline = &mut self.timelines[thread.index()];
            timeline.early_starts.truncate(timeline.open.len());
            timeline.early_starts.push(start.time);
            return UNLISTED;
        }
        self.enter_range(thread, locations);
        if start.time >= self.range.end {
            return UNLISTED;
        }
        self.timelines[thread.index()].list(thread, start, &mut self.rows, locations)
    }

    /// Lists the zones that began before the range, as if they began with it.
    fn enter_range(&mut self, thread: ThreadHandle, locations: &mut Locations) {
        let timeline = &mut self.timelines[thread.index()];
        if std::mem::replace(&mut timeline.plain_until, self.range.end) == self.range.end {
            return;
        }
        for (depth, zone) in std::mem::take(&mut timeline.open).into_iter().enumerate() {
            let start = StartRow { time: self.range.start, location: zone.location };
            let row = timeline.list(thread, start, &mut self.rows, locations);
            timeline.open.push(OpenZone { row, ..zone });
            self.cuts.push((thread, depth, timeline.early_starts[depth]));
        }
    }

    #[inline(always)]
    pub fn end(
        &mut self,
        zone: ZoneRef,
        time: i64,
        locations: &mut Locations,
        strings: &mut Strings,
        faults: &mut Faults,
    ) {
        let timeline = &mut self.timelines[zone.thread.index()];
        let time = timeline.advance(time);
        let is_plain = time < timeline.plain_until;
        match timeline.open.pop_if(|innermost| is_plain && innermost.tag == zone.tag) {
            Some(open) => self.close(zone.thread, open, time, strings),
            None => self.end_with_care(zone, time, locations, strings, faults),
        }
    }

    /// Ends a zone outside the range, or together with all that are still open inside it.
    #[inline(never)]
    fn end_with_care(
        &mut self,
        zone: ZoneRef,
        time: i64,
        locations: &mut Locations,
        strings: &mut Strings,
        faults: &mut Faults,
    ) {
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

    /// Closes the zone at `depth`, and those inside it.
    fn close_from(&mut self, thread: ThreadHandle, depth: usize, time: i64, strings: &mut Strings) {
        for depth in (depth..self.timelines[thread.index()].open.len()).rev() {
            let zone = self.timelines[thread.index()].open.remove(depth);
            if zone.row == UNLISTED {
                continue;
            }
            if time > self.range.end {
                self.cuts.push((thread, depth, time));
            }
            self.close(thread, zone, time.min(self.range.end), strings);
        }
    }

    pub fn cut_open(&mut self, locations: &mut Locations, strings: &mut Strings) {
        for thread in (0..self.timelines.len() as u32).map(ThreadHandle) {
            self.enter_range(thread, locations);
            self.close_from(thread, 0, MAX_TIME, strings);
        }
    }

    #[inline(always)]
    fn close(&mut self, thread: ThreadHandle, zone: OpenZone, time: i64, strings: &mut Strings) {
        let extra = zone.details.map_or(0, |details| self.add_extra(&details, strings));
        self.with_children += u64::from(zone.children > 0);
        let end = EndRow { time, extra, children: zone.children };
        self.rows.update(thread.0.into(), zone.row, end);
    }

    #[inline(never)]
    fn add_extra(&mut self, details: &Details, strings: &mut Strings) -> u32 {
        let text = details.text.as_ref().map(|text| strings.text(text)).unwrap_or_default();
        let name = details.name.as_ref().map(|name| strings.text(name)).unwrap_or_default();
        let position = self.extras.len() as u32 + 1;
        let Details { stack, color, .. } = *details;
        self.extras.push(ExtraRow { position, stack, text, name, color });
        position
    }

    pub fn details(&mut self, zone: ZoneRef, faults: &mut Faults) -> Option<&mut Details> {
        let timeline = &mut self.timelines[zone.thread.index()];
        let Some(depth) = timeline.depth_of(zone.tag) else {
            faults.note(Fault::StrayZoneEvent);
            return None;
        };
        Some(timeline.open[depth].details.get_or_insert_default())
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
            self.timelines[thread.index()].open.retain(|zone| zone.row != UNLISTED);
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

    /// Writes what precedes the threads, and returns what writes each thread's zones.
    pub fn write_extras_and_totals(self, out: &mut impl Sink) -> io::Result<ZonesByThread> {
        out.list(List::ZoneExtras, self.extras.len() + 1)?;
        out.write(ZoneExtra::default())?;
        for ExtraRow { stack, text, name, color, .. } in self.extras.into_rows() {
            out.write(ZoneExtra { stack, text, name, color })?;
        }
        out.write(ZoneTotals { zones: self.rows.len(), zones_with_children: self.with_children })?;
        Ok(ZonesByThread { rows: self.rows.into_rows(), timelines: self.timelines })
    }
}

pub struct ZonesByThread {
    rows: UpdatedRows<StartRow, EndRow>,
    timelines: Vec<Timeline>,
}

impl ZonesByThread {
    pub fn counts(&self, thread: ThreadHandle) -> ZoneCounts {
        self.timelines[thread.index()].counts
    }

    /// Threads must be written in order.
    #[inline(never)]
    pub fn write(&mut self, thread: ThreadHandle, out: &mut impl Sink) -> io::Result<()> {
        let mut nesting = Nesting::new();
        while let Some(Pair { start, end }) = self.rows.next_in(thread.0.into()) {
            out.zone_start(ZoneStart {
                location: start.location,
                time: start.time,
                extra: end.extra,
                children: end.children,
            })?;
            nesting.after_start(end.children, end.time, |time| out.zone_end(ZoneEnd { time }))?;
        }
        Ok(())
    }
}
