//! Frame marks and frame images.

use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::records::{Frame, FrameImage, FrameSet, FrameSpan, ImageDictionary};
use tracy_trace::{List, MAX_BLOB_BYTES};

use crate::faults::{Fault, Faults};
use crate::handles::Label;
use crate::sink::Sink;
use crate::spool::{Blobs, Scratch, Spool, row};
use crate::tables::labels::Labels;
use crate::time::NO_TIME;

const NO_IMAGE: i32 = -1;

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
    /// How many frames the builder marked itself.
    initial_count: u64,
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
}

/// Whether a frame's end found its start.
#[derive(PartialEq)]
pub enum FrameEnd {
    Handled,
    NotStarted,
}

impl Frames {
    /// The main set opens with a frame at each of `initial_times`.
    pub fn new(scratch: &Scratch, initial_times: &[i64]) -> Self {
        let main = Set { name: Label::DEFAULT, kind: SetKind::Marks, count: 0, open_since: None };
        let mut frames = Self {
            sets: vec![main],
            by_name: FxHashMap::from_iter([(Label::DEFAULT, 0)]),
            rows: Spool::new(scratch),
            initial_count: initial_times.len() as u64,
        };
        initial_times.iter().for_each(|&time| frames.add(0, time, NO_TIME));
        frames
    }

    /// Whether the program marked no frame itself.
    pub fn is_empty(&self) -> bool {
        self.rows.len() == self.initial_count
    }

    /// The set's position, unless it is of the other kind.
    fn set(&mut self, name: Label, kind: SetKind, faults: &mut Faults) -> Option<usize> {
        let position = *self.by_name.entry(name).or_insert_with(|| {
            self.sets.push(Set { name, kind, count: 0, open_since: None });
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
        if let Some(set) = self.set(name, SetKind::Marks, faults) {
            self.add(set, time, NO_TIME);
        }
    }

    pub fn start(&mut self, name: Label, time: i64, faults: &mut Faults) {
        let Some(set) = self.set(name, SetKind::Spans, faults) else { return };
        if let Some(start) = self.sets[set].open_since.replace(time) {
            faults.note(Fault::UnmatchedFrame);
            self.add(set, start, time.max(start));
        }
    }

    pub fn end(&mut self, name: Label, time: i64, faults: &mut Faults) -> FrameEnd {
        let Some(set) = self.set(name, SetKind::Spans, faults) else { return FrameEnd::Handled };
        let Some(start) = self.sets[set].open_since.take() else { return FrameEnd::NotStarted };
        self.add(set, start, time.max(start));
        FrameEnd::Handled
    }

    /// Stores the frames that never ended, and joins the sets that have the same name.
    pub fn finish(&mut self, labels: &Labels) {
        for set in 0..self.sets.len() {
            if let Some(start) = self.sets[set].open_since.take() {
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
    }

    pub fn write(self, images: &Images, out: &mut impl Sink) -> io::Result<()> {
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

/// Screenshots of the main set's frames.
pub struct Images {
    by_frame: FxHashMap<u64, i32>,
    /// In the order of `pixels`, and without their own.
    shapes: Vec<FrameImage>,
    pixels: Blobs,
}

impl Images {
    pub fn new(scratch: &Scratch) -> Self {
        Self { by_frame: FxHashMap::default(), shapes: Vec::new(), pixels: Blobs::new(scratch) }
    }

    pub fn add(&mut self, frame: u64, image: FrameImage, faults: &mut Faults) {
        let expected_bytes = usize::from(image.width) * usize::from(image.height) / 2;
        let fits = (1..=MAX_BLOB_BYTES as usize).contains(&expected_bytes);
        if !fits || image.pixels.len() != expected_bytes || self.by_frame.contains_key(&frame) {
            return faults.note(Fault::StrayFrameImage);
        }
        let position = self.pixels.push(&image.pixels);
        self.by_frame.insert(frame, position as i32);
        self.shapes.push(FrameImage { pixels: Vec::new(), ..image });
    }

    fn position_for(&self, frame: u64) -> i32 {
        self.by_frame.get(&frame).copied().unwrap_or(NO_IMAGE)
    }

    pub fn write(self, out: &mut impl Sink) -> io::Result<()> {
        out.write(ImageDictionary::default())?;
        out.list(List::FrameImages, self.pixels.len())?;
        let mut shapes = self.shapes.into_iter();
        self.pixels.for_each(|pixels| {
            out.write(FrameImage { pixels, ..shapes.next().unwrap_or_default() })
        })
    }
}
