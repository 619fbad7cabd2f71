//! The zones that wait to be written, and writing them.

use std::io;

use tracy_trace::records::{ZoneEnd, ZoneExtra, ZoneStart, ZoneTotals};
use tracy_trace::{List, StackId, StringId, ZoneEdge};

use super::details::Details;
use super::edges::{self, Edge, Outcome};
use crate::handles::ThreadHandle;
use crate::sink::Sink;
use crate::spool::{Rows, Scratch, Spool, TapeReader, Tapes, row};
use crate::tables::strings::Strings;

// Both are sorted as the starts on the tapes are, so each start that needs a row takes the next.
row! {
    pub struct ExtraRow sorted by (thread, place) {
        thread: u32,
        place: u64,
        stack: StackId,
        text: StringId,
        name: StringId,
        color: u32,
    }
}

row! {
    pub struct LateRow sorted by (thread, place) {
        thread: u32,
        place: u64,
        children: u32,
        has_extra: bool,
    }
}

impl ExtraRow {
    pub fn new(thread: ThreadHandle, place: u64, details: &Details, strings: &mut Strings) -> Self {
        let text = details.text.as_ref().map(|text| strings.text(text)).unwrap_or_default();
        let name = details.name.as_ref().map(|name| strings.text(name)).unwrap_or_default();
        Self { thread: thread.0, place, stack: details.stack, text, name, color: details.color }
    }
}

impl LateRow {
    pub fn new(thread: ThreadHandle, place: u64, outcome: Outcome) -> Self {
        Self { thread: thread.0, place, children: outcome.children, has_extra: outcome.has_extra }
    }
}

pub struct Listed {
    /// By thread.
    pub tapes: Tapes,
    pub extras: Spool<ExtraRow>,
    /// The outcomes that are not on the tapes.
    pub late: Spool<LateRow>,
    pub count: u64,
    pub with_children: u64,
}

#[derive(Clone, Copy)]
pub struct ZoneCounts {
    pub all: u64,
    pub top_level: u32,
}

impl Listed {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            tapes: Tapes::new(scratch),
            extras: Spool::new(scratch),
            late: Spool::new(scratch),
            count: 0,
            with_children: 0,
        }
    }

    /// Writes what precedes the threads, and returns what writes each thread's zones.
    pub fn write_extras_and_totals(self, out: &mut Sink) -> io::Result<ZonesByThread> {
        out.list(List::ZoneExtras, self.extras.len() + 1)?;
        out.write(ZoneExtra::default())?;
        for ExtraRow { stack, text, name, color, .. } in self.extras.into_rows() {
            out.write(ZoneExtra { stack, text, name, color })?;
        }
        out.write(ZoneTotals { zones: self.count, zones_with_children: self.with_children })?;
        Ok(ZonesByThread { tapes: self.tapes.into_reader(), late: self.late.into_rows(), extra: 0 })
    }
}

pub struct ZonesByThread {
    tapes: TapeReader,
    late: Rows<LateRow>,
    /// The position of the last extra that a zone took.
    extra: u32,
}

impl ZonesByThread {
    /// Threads must be written in order.
    #[inline(never)]
    pub fn write(&mut self, thread: ThreadHandle, out: &mut Sink) -> io::Result<()> {
        let mut time = 0i64;
        let mut last_extra = self.extra;
        while let mut bytes @ [_, ..] = self.tapes.next_piece(thread.index())? {
            out.write_zones(
                #[inline(always)]
                || {
                    let (edge, pause) = edges::read(&mut bytes)?;
                    time = time.wrapping_add(pause);
                    let Edge::Start { location, outcome } = edge else {
                        return Some(ZoneEdge::End(ZoneEnd { time }));
                    };
                    let Outcome { children, has_extra } =
                        outcome.unwrap_or_else(|| next_outcome(&mut self.late));
                    last_extra += u32::from(has_extra);
                    let extra = if has_extra { last_extra } else { 0 };
                    let start = ZoneStart { location, time, extra, children };
                    let Some(duration) = edges::read_short_end(&mut bytes) else {
                        return Some(ZoneEdge::Start(start));
                    };
                    time = time.wrapping_add(duration);
                    Some(ZoneEdge::Leaf(start, ZoneEnd { time }))
                },
            )?;
        }
        self.extra = last_extra;
        Ok(())
    }
}

/// Rows are missing only after a failure of the scratch folder, which fails the saving too.
#[cold]
fn next_outcome(late: &mut Rows<LateRow>) -> Outcome {
    let row = late.next();
    Outcome {
        children: row.map_or(0, |row| row.children),
        has_extra: row.is_some_and(|row| row.has_extra),
    }
}
