use tracy_trace::{Names, records};

use super::series::SeriesBuilder;
use super::{Window, elapsed};
use crate::model::FrameSet;

const SLOWEST_KEPT: usize = 5;

#[derive(Default)]
pub struct Frames {
    /// With the address of each one's name, since strings come later in the file.
    sets: Vec<(u64, FrameSet, SeriesBuilder)>,
    /// How many more marks are the client's own. The last of them is where the program's time begins.
    start_up_marks: u8,
    last_mark: Option<i64>,
    number: u64,
}

impl Frames {
    pub fn begin_set(&mut self, set: &records::FrameSet, on_demand: bool) {
        self.start_up_marks = if self.sets.is_empty() { 2 + u8::from(on_demand) } else { 0 };
        (self.last_mark, self.number) = (None, 0);
        self.sets.push((set.name, FrameSet::default(), SeriesBuilder::default()));
    }

    pub fn is_in_start_up(&self) -> bool {
        self.start_up_marks > 0
    }

    pub fn mark(&mut self, time: i64, window: &mut Window) {
        match self.last_mark.replace(time) {
            _ if self.is_in_start_up() => self.start_up_marks -= 1,
            Some(start) => self.span(start, time, window),
            None => {}
        }
    }

    pub fn span(&mut self, start: i64, end: i64, window: &mut Window) {
        self.number += 1;
        let Some((_, set, series)) = self.sets.last_mut().filter(|_| end >= 0 && window.admit(end))
        else {
            return;
        };
        let duration = elapsed(start, end);
        set.total_ns = set.total_ns.saturating_add(duration);
        set.durations.add(duration);
        series.add(self.number - 1, duration as f64);
        let rank = set.slowest.partition_point(|&(.., slower)| slower >= duration);
        if rank < SLOWEST_KEPT {
            set.slowest.insert(rank, (self.number, window.since_origin(start), duration));
            set.slowest.truncate(SLOWEST_KEPT);
        }
    }

    pub fn finish(self, names: &Names) -> Vec<FrameSet> {
        let name =
            |address| if address == 0 { "Frame".into() } else { names.at_address(address).into() };
        let sets = self.sets.into_iter().filter(|(_, set, _)| !set.slowest.is_empty());
        sets.map(|(address, set, series)| FrameSet {
            name: name(address),
            series: series.finish().0,
            ..set
        })
        .collect()
    }
}
