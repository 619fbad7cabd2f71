//! Sums frame times, and keeps the slowest frames.

use tracy_trace::{Names, records};

use super::series::SeriesBuilder;
use super::window::{Window, elapsed};
use crate::model::{FrameSet, SlowFrame};

const MAX_SLOWEST: usize = 5;

#[derive(Default)]
pub struct Frames {
    sets: Vec<PendingSet>,
    /// How many more marks are the client's own. The last of them is where the program's time begins.
    start_up_marks: u8,
    last_mark: Option<i64>,
    number: u64,
}

#[derive(Default)]
struct PendingSet {
    /// Strings come later in the file.
    name_address: u64,
    set: FrameSet,
    series: SeriesBuilder,
}

impl Frames {
    pub fn begin_set(&mut self, set: &records::FrameSet, header: &records::Header) {
        self.start_up_marks = if self.sets.is_empty() { 2 + u8::from(header.on_demand) } else { 0 };
        self.last_mark = None;
        self.number = 0;
        self.sets.push(PendingSet { name_address: set.name, ..PendingSet::default() });
    }

    pub fn is_in_start_up(&self) -> bool {
        self.start_up_marks > 0
    }

    pub fn mark(&mut self, time: i64, window: &mut Window) {
        match self.last_mark.replace(time) {
            _ if self.is_in_start_up() => self.start_up_marks -= 1,
            Some(start) => self.span(start, time, window),
            None => _ = window.observe(time),
        }
    }

    /// A frame counts whole, in the range in which its last moment lies.
    pub fn span(&mut self, start: i64, end: i64, window: &mut Window) {
        self.number += 1;
        let Some(PendingSet { set, series, .. }) = self.sets.last_mut() else { return };
        window.observe(start.max(end));
        if end < 0 || !window.contains(start.max(end - 1)) {
            return;
        }
        if set.numbers.is_empty() {
            set.numbers.start = self.number;
        }
        set.numbers.end = self.number + 1;
        let duration = elapsed(start, end);
        set.total_ns = set.total_ns.saturating_add(duration);
        set.durations.add(duration);
        series.add(self.number - set.numbers.start, duration as f64);
        let rank = set.slowest.partition_point(|frame| frame.duration_ns >= duration);
        if rank < MAX_SLOWEST {
            let start_ns = window.since_origin(start);
            set.slowest
                .insert(rank, SlowFrame { number: self.number, start_ns, duration_ns: duration });
            set.slowest.truncate(MAX_SLOWEST);
        }
    }

    pub fn finish(self, names: &Names) -> Vec<FrameSet> {
        let name =
            |address| if address == 0 { "Frame".into() } else { names.at_address(address).into() };
        let sets = self.sets.into_iter().filter(|pending| !pending.set.slowest.is_empty());
        sets.map(|PendingSet { name_address, set, series }| FrameSet {
            name: name(name_address),
            series: series.finish(set.numbers.end - set.numbers.start),
            ..set
        })
        .collect()
    }
}
