//! Frame marks. A frame that ends within the range is kept whole.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::List;
use tracy_trace::part::FramesBefore;
use tracy_trace::records::{Frame, FrameSet, FrameSpan};

use super::images::{Images, NO_IMAGE};
use crate::faults::{Fault, Faults};
use crate::handles::Label;
use crate::sink::Sink;
use crate::spool::{Scratch, Spool, row};
use crate::tables::labels::Labels;
use crate::time::{ALL_TIME, NO_TIME, reaches_into};

row! {
    struct FrameRow sorted by (set, start) {
        set: u32,
        start: i64,
        end: i64,
    }
}

pub struct Frames {
    /// The main set is the first.
    sets: Vec<Set>,
    by_name: FxHashMap<Label, usize>,
    rows: Spool<FrameRow>,
    /// The builder's own marks, with which the main set opens.
    initial_times: Vec<i64>,
    range: Range<i64>,
    /// Those that the source has left out itself, by set.
    skipped: FxHashMap<Label, u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum SetKind {
    /// Each frame lasts until the next.
    Marks,
    /// Each frame has an end of its own.
    Spans,
}

struct Set {
    name: Label,
    kind: SetKind,
    count: u64,
    open_since: Option<i64>,
    /// How many marks or whole frames came before the range.
    early_count: u64,
    /// The last of those marks, at which the first frame of the range starts.
    early_mark: Option<i64>,
}

impl Set {
    fn new(name: Label, kind: SetKind) -> Self {
        Self { name, kind, count: 0, open_since: None, early_count: 0, early_mark: None }
    }
}

/// Whether a frame's end found its start.
#[derive(PartialEq)]
pub enum FrameEnd {
    Handled,
    NotStarted,
}

impl Frames {
    /// The main set opens with a frame at each of `initial_times`.
    pub fn new(scratch: &Scratch, initial_times: Vec<i64>, range: Range<i64>) -> Self {
        Self {
            sets: vec![Set::new(Label::DEFAULT, SetKind::Marks)],
            by_name: FxHashMap::from_iter([(Label::DEFAULT, 0)]),
            rows: Spool::new(scratch),
            initial_times,
            range,
            skipped: FxHashMap::default(),
        }
    }

    /// Whether the program marked no frame itself. Ask before [`Self::finish`].
    pub fn is_empty(&self) -> bool {
        self.rows.len() == 0
    }

    /// Whether the main set opens as that of an on-demand client does. Tracy's viewer then begins at its third mark.
    pub fn has_late_start(&self) -> bool {
        self.initial_times.len() > 2
    }

    pub fn skip(&mut self, name: Label, count: u64) {
        let skipped = self.skipped.entry(name).or_default();
        *skipped = skipped.saturating_add(count);
    }

    /// The set's position, unless it is of the other kind.
    fn set(&mut self, name: Label, kind: SetKind, faults: &mut Faults) -> Option<usize> {
        let position = *self.by_name.entry(name).or_insert_with(|| {
            self.sets.push(Set::new(name, kind));
            self.sets.len() - 1
        });
        if self.sets[position].kind != kind {
            faults.note(Fault::UnmatchedFrame);
            return None;
        }
        Some(position)
    }

    fn add(&mut self, set: usize, start: i64, end: i64) {
        self.sets[set].count += 1;
        self.rows.push(FrameRow { set: set as u32, start, end });
    }

    pub fn mark(&mut self, name: Label, time: i64, faults: &mut Faults) {
        let Some(set) = self.set(name, SetKind::Marks, faults) else { return };
        if self.range.start > 0 && time <= self.range.start {
            let set = &mut self.sets[set];
            set.early_count += 1;
            set.early_mark = set.early_mark.max(Some(time));
        } else if time <= self.range.end {
            self.add(set, time, NO_TIME);
        }
    }

    fn add_span(&mut self, set: usize, start: i64, end: i64) {
        if reaches_into(&self.range, start, end) {
            self.add(set, start, if end > self.range.end { NO_TIME } else { end });
        } else if start < self.range.start {
            self.sets[set].early_count += 1;
        }
    }

    pub fn start(&mut self, name: Label, time: i64, faults: &mut Faults) {
        let Some(set) = self.set(name, SetKind::Spans, faults) else { return };
        if let Some(start) = self.sets[set].open_since.replace(time) {
            faults.note(Fault::UnmatchedFrame);
            self.add_span(set, start, time.max(start));
        }
    }

    pub fn end(&mut self, name: Label, time: i64, faults: &mut Faults) -> FrameEnd {
        let Some(set) = self.set(name, SetKind::Spans, faults) else { return FrameEnd::Handled };
        let Some(start) = self.sets[set].open_since.take() else { return FrameEnd::NotStarted };
        self.add_span(set, start, time.max(start));
        FrameEnd::Handled
    }

    /// Opens the main set. If frames were left out, the third mark is the start of the first that is kept.
    fn add_initial_marks(&mut self, images: &mut Images) {
        let Set { count, early_count, early_mark, .. } = self.sets[0];
        let run_start = self.initial_times.iter().copied().max().unwrap_or(0);
        let first_image = self.initial_times.len() as u64 + early_count - 1;
        if self.range.start > run_start {
            let start =
                if count > 0 { early_mark.unwrap_or(0).max(run_start) } else { self.range.start };
            self.initial_times.truncate(2);
            self.initial_times.push(start);
        }
        if self.range != ALL_TIME {
            images.keep(first_image..first_image + count + 1, self.initial_times.len() as u64 - 1);
        }
        for time in self.initial_times.clone() {
            self.add(0, time, NO_TIME);
        }
    }

    /// Stores the frames at the edges, and joins the sets that have the same name.
    pub fn finish(&mut self, labels: &Labels, images: &mut Images) -> Vec<FramesBefore> {
        self.add_initial_marks(images);
        for set in 1..self.sets.len() {
            if let Some(start) = self.sets[set].open_since.take() {
                self.add_span(set, start, NO_TIME);
            }
            if let Some(start) = self.sets[set].early_mark.filter(|_| self.sets[set].count > 0) {
                self.sets[set].early_count -= 1;
                self.add(set, start, NO_TIME);
            }
        }
        let names = self.sets.iter().map(|set| (set.name != Label::DEFAULT).then_some(set.name));
        let mut targets = labels.first_with_same_text(names);
        for (set, target) in targets.iter_mut().enumerate() {
            if self.sets[*target].kind != self.sets[set].kind {
                *target = set;
            }
            let count = std::mem::take(&mut self.sets[set].count);
            self.sets[*target].count += count;
        }
        if targets.iter().copied().ne(0..targets.len()) {
            self.rows.rewrite(|row| FrameRow { set: targets[row.set as usize] as u32, ..row });
        }
        let before = |set: &Set| {
            let count = set.early_count.saturating_add(*self.skipped.get(&set.name).unwrap_or(&0));
            (count > 0 && set.count > 0).then_some(FramesBefore { set: set.name.0, count })
        };
        self.sets.iter().filter_map(before).collect()
    }

    pub fn write(self, images: &Images, out: &mut Sink) -> io::Result<()> {
        let mut rows = self.rows.into_rows();
        let used_sets = || (0..).zip(&self.sets).filter(|(_, set)| set.count > 0);
        out.list(List::FrameSets, used_sets().count() as u64)?;
        for (position, set) in used_sets() {
            out.write(FrameSet { name: set.name.0, continuous: set.kind == SetKind::Marks })?;
            out.list(List::Frames, set.count)?;
            let mut number = 0;
            while let Some(FrameRow { start, end, .. }) = rows.next_in(position) {
                let image = if position == 0 { images.position_for(number) } else { NO_IMAGE };
                match set.kind {
                    SetKind::Marks => out.write(Frame { start, image })?,
                    SetKind::Spans => out.write(FrameSpan { start, end, image })?,
                }
                number += 1;
            }
        }
        Ok(())
    }
}
