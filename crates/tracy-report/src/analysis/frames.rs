//! Sums frame times, and keeps every frame in a temporary file.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::{Names, Table, records};

use super::series::SeriesBuilder;
use super::window::{Window, elapsed};
use crate::model::{FrameSet, MAX_CHARTS, Rest, Series};

#[derive(Default)]
pub struct Frames {
    pub sets: Vec<PendingSet>,
    /// A [`Frame`] in each row.
    rows: Table<4>,
    /// How many more marks are the client's own. The last of them is where the program's time begins.
    start_up_marks: u8,
    last_mark: Option<i64>,
    /// The rows of each set that has lost its first frames to a crop, and how many it has lost.
    numbers_before: Vec<(Range<u64>, u64)>,
    number: u64,
}

#[derive(Default)]
pub struct PendingSet {
    /// Strings come later in the file.
    name_address: u64,
    pub set: FrameSet,
    /// Positions in `Frames::rows`.
    pub rows: Range<u64>,
}

#[derive(Clone, Copy)]
pub struct Frame {
    /// Counted from 1.
    pub number: u64,
    pub start: i64,
    pub end: i64,
    /// For a zone that serves as the frame, its ordinal in the log.
    pub zone: Option<u64>,
}

impl Frame {
    pub fn duration_ns(&self) -> u64 {
        elapsed(self.start, self.end)
    }
}

impl Frames {
    pub fn begin_set(&mut self, set: &records::FrameSet, header: &records::Header) {
        self.start_up_marks = if self.sets.is_empty() { 2 + u8::from(header.on_demand) } else { 0 };
        self.push_set(PendingSet { name_address: set.name, ..PendingSet::default() });
    }

    /// Begins a set whose frames are the zones of this name.
    pub fn begin_zone_set(&mut self, name: String) {
        let set = FrameSet { name, is_zone: true, ..FrameSet::default() };
        self.push_set(PendingSet { set, ..PendingSet::default() });
    }

    fn push_set(&mut self, set: PendingSet) {
        self.last_mark = None;
        self.number = 0;
        self.sets.push(PendingSet { rows: self.rows.count()..self.rows.count(), ..set });
    }

    pub fn is_in_start_up(&self) -> bool {
        self.start_up_marks > 0
    }

    pub fn has_any(&self) -> bool {
        self.sets.iter().any(|set| !set.rows.is_empty())
    }

    pub fn mark(&mut self, time: i64, window: &mut Window) {
        match self.last_mark.replace(time) {
            _ if self.is_in_start_up() => self.start_up_marks -= 1,
            Some(start) => self.span(start, time, window),
            None => _ = window.observe(time),
        }
    }

    pub fn span(&mut self, start: i64, end: i64, window: &mut Window) {
        window.observe(start.max(end));
        self.add(start, end, None, window);
    }

    /// A frame counts whole, in the range in which its last moment lies.
    pub fn add(&mut self, start: i64, end: i64, zone: Option<u64>, window: &Window) {
        self.number += 1;
        let Some(PendingSet { set, rows, .. }) = self.sets.last_mut() else { return };
        if end < 0 || !window.holds_end_of(start, end) {
            return;
        }
        let duration = elapsed(start, end);
        set.total_ns = set.total_ns.saturating_add(duration);
        set.durations.add(duration);
        self.rows.push([self.number as i64, start, end, zone.map_or(-1, |ordinal| ordinal as i64)]);
        rows.end += 1;
    }

    /// Makes frames keep the numbers that they had in the whole run.
    pub fn number_on(&mut self, frames_before: &FxHashMap<u64, u64>) {
        let marked = self.sets.iter().filter(|pending| !pending.set.is_zone);
        let before = |pending: &PendingSet| {
            Some((pending.rows.clone(), *frames_before.get(&pending.name_address)?))
        };
        self.numbers_before = marked.filter_map(before).collect();
    }

    pub fn get(&self, row: u64) -> io::Result<Frame> {
        let set = self
            .numbers_before
            .get(self.numbers_before.partition_point(|(rows, _)| rows.end <= row));
        let before = set.filter(|(rows, _)| rows.contains(&row)).map_or(0, |&(_, count)| count);
        let [number, start, end, zone] = self.rows.get(row)?;
        Ok(Frame {
            number: before.saturating_add(number as u64),
            start,
            end,
            zone: zone.try_into().ok(),
        })
    }

    fn series(&self, rows: Range<u64>, window: &Window, duration_ns: u64) -> Series {
        let mut series = SeriesBuilder::default();
        for frame in rows.map_while(|row| self.get(row).ok()) {
            series.add_numbered(
                window.since_start(frame.start),
                frame.duration_ns() as f64,
                frame.number,
            );
        }
        series.finish(duration_ns)
    }

    /// Returns the sets that have frames, a zone's first. From then on, `sets` has the same ones.
    pub fn finish(&mut self, names: &Names, window: &Window, duration_ns: u64) -> Vec<FrameSet> {
        self.sets.retain(|pending| !pending.rows.is_empty());
        self.sets.sort_by_key(|pending| !pending.set.is_zone);
        let named = |pending: &mut PendingSet| {
            let set = std::mem::take(&mut pending.set);
            let name = match pending.name_address {
                _ if set.is_zone => set.name,
                0 => "Frame".into(),
                address => names.at_address(address).into(),
            };
            FrameSet { name, ..set }
        };
        let mut sets: Vec<_> = self.sets.iter_mut().map(named).collect();
        let positions: Vec<usize> = (0..sets.len()).collect();
        let (charted, _) = Rest::keep_largest(&positions, MAX_CHARTS, |&at| sets[at].total_ns);
        for &position in charted {
            sets[position].series =
                self.series(self.sets[position].rows.clone(), window, duration_ns);
        }
        sets
    }
}
