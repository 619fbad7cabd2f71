//! CPU zones. Nearly all events of a large recording come through `begin` and `end`.

use std::io;

use tracy_trace::records::{ZoneEnd, ZoneExtra, ZoneStart};
use tracy_trace::{List, LocationId, StackId, StringId};

use super::faults::Fault;
use super::{Context, Out};
use crate::spool::{AmendedRows, Ledger, Scratch, Spool};

/// How far below the innermost zone an end or a text is looked for.
const DEEPEST_SEARCH: usize = 256;
/// Texts added to one zone beyond this are dropped, so that a loop that adds them stays bounded.
const LONGEST_TEXT: usize = 1 << 20;
const NEVER_ENDED: i64 = -1;

pub struct Zones {
    /// Track, ticket, start, location; then end, extra, children.
    rows: Ledger<7, 3>,
    /// 0, position, stack, text, name, colour.
    extras: Spool<6>,
    with_children: u64,
}

/// One track's zones.
#[derive(Default)]
pub struct Timeline {
    open: Vec<OpenZone>,
    /// Tracy's viewer needs a track's times never to go back, which those of different cores can.
    latest: i64,
    /// The client's id for the zone that the next event is about; 0 if it sends none.
    next_id: u32,
    pub zones: u64,
    pub top_level: u32,
}

struct OpenZone {
    ticket: i64,
    children: u32,
    id: u32,
    location: LocationId,
    details: Option<Box<Details>>,
}

#[derive(Default)]
pub struct Details {
    pub stack: StackId,
    pub name: Option<Vec<u8>>,
    pub color: u32,
    text: Option<Vec<u8>>,
}

impl Timeline {
    pub fn expect_id(&mut self, id: u32) {
        self.next_id = id;
    }

    #[inline(always)]
    fn advance(&mut self, time: i64) -> i64 {
        self.latest = self.latest.max(time);
        self.latest
    }

    /// The depth of the open zone that the current event is about.
    #[inline(always)]
    fn subject(&mut self) -> Option<usize> {
        let id = std::mem::take(&mut self.next_id);
        let from_innermost =
            self.open.iter().rev().take(DEEPEST_SEARCH).position(|zone| zone.id == id)?;
        Some(self.open.len() - 1 - from_innermost)
    }
}

impl Zones {
    pub fn new(scratch: &Scratch) -> Self {
        Self { rows: Ledger::new(scratch), extras: Spool::new(scratch), with_children: 0 }
    }

    pub fn count(&self) -> u64 {
        self.rows.next_ticket() as u64
    }

    #[inline(always)]
    pub fn begin(
        &mut self,
        context: &mut Context,
        time: i64,
        location: LocationId,
        details: Option<Box<Details>>,
    ) {
        let track = context.current_track();
        context.locations.count_zone(location);
        let timeline = &mut context.threads.tracks[track].timeline;
        timeline.zones += 1;
        match timeline.open.last_mut() {
            Some(parent) => parent.children += 1,
            None => timeline.top_level += 1,
        }
        let (ticket, id) = (self.rows.next_ticket(), std::mem::take(&mut timeline.next_id));
        self.rows.push([
            track as i64,
            ticket,
            timeline.advance(time),
            location.0.into(),
            NEVER_ENDED,
            0,
            0,
        ]);
        timeline.open.push(OpenZone { ticket, children: 0, id, location, details });
    }

    #[inline(always)]
    pub fn end(&mut self, context: &mut Context, time: i64) {
        let track = context.current_track();
        let timeline = &mut context.threads.tracks[track].timeline;
        let time = timeline.advance(time);
        let id = timeline.next_id;
        match timeline.open.pop_if(|innermost| innermost.id == id) {
            Some(zone) => {
                timeline.next_id = 0;
                self.close(context, track, zone, time);
            }
            None => self.end_out_of_order(context, track, time),
        }
    }

    #[cold]
    fn end_out_of_order(&mut self, context: &mut Context, track: usize, time: i64) {
        let timeline = &mut context.threads.tracks[track].timeline;
        let Some(depth) = timeline.subject() else {
            return context.faults.note(Fault::StrayZoneEvent);
        };
        let ended = timeline.open.split_off(depth);
        context.faults.note_at(Fault::MisnestedZone, ended[0].location);
        ended.into_iter().for_each(|zone| self.close(context, track, zone, time));
    }

    #[inline(always)]
    fn close(&mut self, context: &mut Context, track: usize, zone: OpenZone, end: i64) {
        let extra = zone.details.map_or(0, |details| self.add_extra(context, &details));
        self.with_children += u64::from(zone.children > 0);
        self.rows.amend(track as i64, zone.ticket, [end, extra, zone.children.into()]);
    }

    #[inline(never)]
    fn add_extra(&mut self, context: &mut Context, details: &Details) -> i64 {
        let mut pool =
            |text: &Option<Vec<u8>>| text.as_ref().map_or(0, |text| context.text(text).0.into());
        let position = self.extras.len() as i64 + 1;
        let (text, name) = (pool(&details.text), pool(&details.name));
        self.extras.push([0, position, details.stack.0.into(), text, name, details.color.into()]);
        position
    }

    /// Changes the details of the zone that the current event is about.
    pub fn annotate(context: &mut Context, change: impl FnOnce(&mut Details)) {
        let track = context.current_track();
        let timeline = &mut context.threads.tracks[track].timeline;
        match timeline.subject() {
            Some(depth) => change(timeline.open[depth].details.get_or_insert_default()),
            None => context.faults.note(Fault::StrayZoneEvent),
        }
    }

    pub fn add_text(context: &mut Context, line: &[u8]) {
        Self::annotate(context, |details| match &mut details.text {
            Some(text) if text.len() >= LONGEST_TEXT => {}
            Some(text) => text.extend([b"\n", line].into_iter().flatten()),
            empty => *empty = Some(line.to_vec()),
        });
    }

    /// Files the zones that never ended. Returns how many there are, and the location of one.
    pub fn settle(&mut self, context: &mut Context) -> Option<(usize, LocationId)> {
        let mut left_open = None;
        for track in 0..context.threads.tracks.len() {
            for zone in
                std::mem::take(&mut context.threads.tracks[track].timeline.open).into_iter().rev()
            {
                left_open.get_or_insert((0, zone.location)).0 += 1;
                self.close(context, track, zone, NEVER_ENDED);
            }
        }
        left_open
    }

    /// Writes the extras, and returns what writes the timelines and how many zones have children.
    pub fn write_extras(self, out: &mut Out) -> io::Result<(Timelines, u64)> {
        out.list(List::ZoneExtras, self.extras.len() + 1)?;
        out.write(ZoneExtra::default())?;
        let mut extras = self.extras.into_rows();
        while let Some(row) = extras.next() {
            let [_, _, stack, text, name, color] = row.map(|column| column as u32);
            out.write(ZoneExtra {
                stack: StackId(stack),
                text: StringId(text),
                name: StringId(name),
                color,
            })?;
        }
        Ok((Timelines(self.rows.into_rows()), self.with_children))
    }
}

pub struct Timelines(AmendedRows<7, 3>);

impl Timelines {
    /// Tracks must be written in order.
    pub fn write(&mut self, track: usize, out: &mut Out) -> io::Result<()> {
        let mut parents = Parents::default();
        while let Some([_, _, time, location, end, extra, children]) = self.0.next_in(track as i64)
        {
            let location = LocationId(location as i16);
            out.write(ZoneStart {
                location,
                time,
                extra: extra as u32,
                children: children as u32,
            })?;
            parents.after_start(children, ZoneEnd { time: end }, |end| out.write(end))?;
        }
        Ok(())
    }
}

/// Puts the ends back between zones that are listed by their start.
pub struct Parents<End>(Vec<(i64, End)>);

impl<End> Default for Parents<End> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<End> Parents<End> {
    #[inline(always)]
    pub fn after_start(
        &mut self,
        children: i64,
        end: End,
        mut write: impl FnMut(End) -> io::Result<()>,
    ) -> io::Result<()> {
        if children > 0 {
            self.0.push((children, end));
            return Ok(());
        }
        write(end)?;
        while let Some((_, end)) = self.0.pop_if(|(children_left, _)| {
            *children_left -= 1;
            *children_left == 0
        }) {
            write(end)?;
        }
        Ok(())
    }
}
