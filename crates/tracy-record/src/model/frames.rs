//! Frame marks and frame images.

use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::List;
use tracy_trace::records::{Frame, FrameImage, FrameSet, FrameSpan, ImageDictionary};

use super::faults::Fault;
use super::{Context, Out};
use crate::spool::{Blobs, Scratch, Spool};
use crate::wire::Fields;
use crate::wire::queries::Query;
use crate::wire::welcome::Welcome;

/// No name lies in kernel space, so Tracy numbers the displays' frame sets from here.
const FIRST_VSYNC_NAME: u64 = 1 << 63;

pub struct Frames {
    sets: Vec<Set>,
    by_name: FxHashMap<u64, usize>,
    vsync_names: FxHashMap<u32, u64>,
    /// Set, start, end.
    rows: Spool<3>,
    images: Blobs,
    image_of_frame: FxHashMap<u64, i32>,
    on_demand: bool,
    frames_before: u64,
}

struct Set {
    name: u64,
    continuous: bool,
    count: u64,
    open_since: Option<i64>,
}

impl Frames {
    pub fn new(scratch: &Scratch, welcome: &Welcome, context: &mut Context) -> Self {
        let mut frames = Self {
            sets: Vec::new(),
            by_name: FxHashMap::default(),
            vsync_names: FxHashMap::default(),
            rows: Spool::new(scratch),
            images: Blobs::new(scratch),
            image_of_frame: FxHashMap::default(),
            on_demand: welcome.on_demand,
            frames_before: welcome.frames_before,
        };
        context.strings.invent(0, "Frame");
        let connection = welcome.on_demand.then_some(welcome.connection_ticks);
        for ticks in [welcome.start_ticks, welcome.ready_ticks].into_iter().chain(connection) {
            let time = context.clock.absolute(ticks);
            frames.mark(context, 0, time);
        }
        frames
    }

    /// Whether the program marked any frame itself.
    pub fn any(&self) -> bool {
        self.rows.len() > 2 + u64::from(self.on_demand)
    }

    /// The set's position, unless it is of the other kind.
    fn set(&mut self, context: &mut Context, name: u64, continuous: bool) -> Option<usize> {
        let position = *self.by_name.entry(name).or_insert_with(|| {
            context.want_string(Query::FrameName, name);
            self.sets.push(Set { name, continuous, count: 0, open_since: None });
            self.sets.len() - 1
        });
        if self.sets[position].continuous != continuous {
            context.faults.note(Fault::UnmatchedFrame);
            return None;
        }
        Some(position)
    }

    fn add(&mut self, set: usize, start: i64, end: i64) {
        self.sets[set].count += 1;
        self.rows.push([set as i64, start, end]);
    }

    pub fn mark(&mut self, context: &mut Context, name: u64, time: i64) {
        if let Some(set) = self.set(context, name, true) {
            self.add(set, time, -1);
        }
    }

    pub fn start(&mut self, context: &mut Context, name: u64, time: i64) {
        let Some(set) = self.set(context, name, false) else { return };
        if let Some(start) = self.sets[set].open_since.replace(time) {
            context.faults.note(Fault::UnmatchedFrame);
            self.add(set, start, time.max(start));
        }
    }

    pub fn end(&mut self, context: &mut Context, name: u64, time: i64) {
        let Some(set) = self.set(context, name, false) else { return };
        match self.sets[set].open_since.take() {
            Some(start) => self.add(set, start, time.max(start)),
            // It began before the connection.
            None if self.on_demand => {}
            None => context.faults.note(Fault::UnmatchedFrame),
        }
    }

    pub fn vsync(&mut self, context: &mut Context, display: u32, time: i64) {
        let number = self.vsync_names.len() as u64;
        let name = *self.vsync_names.entry(display).or_insert_with(|| {
            context.strings.invent(FIRST_VSYNC_NAME | number, &format!("Vsync {number}"));
            FIRST_VSYNC_NAME | number
        });
        self.mark(context, name, time);
    }

    pub fn image(&mut self, context: &mut Context, mut fields: Fields, mut pixels: Vec<u8>) {
        let frame = (u64::from(fields.u32()) + 1).saturating_sub(self.frames_before);
        let shape = fields.0;
        let expected_bytes = usize::from(fields.u16()) * usize::from(fields.u16()) / 2;
        if self.on_demand && frame <= 1 {
            return;
        } else if pixels.is_empty()
            || pixels.len() != expected_bytes
            || self.image_of_frame.contains_key(&frame)
        {
            return context.faults.note(Fault::StrayFrameImage);
        }
        // The client orders a block's four colours by brightness; DXT1 puts the two extremes first.
        const DXT1_CODE: [u8; 4] = [1, 3, 2, 0];
        for row in pixels.chunks_exact_mut(8).flat_map(|block| &mut block[4..]) {
            *row = [0, 2, 4, 6]
                .into_iter()
                .map(|shift| DXT1_CODE[usize::from(*row >> shift & 3)] << shift)
                .sum();
        }
        self.image_of_frame.insert(frame, self.images.push(&[shape, &pixels]) as i32);
    }

    /// Files the frames that never ended, and joins the sets that have the same name.
    pub fn settle(mut self, context: &Context) -> Self {
        for set in 0..self.sets.len() {
            if let Some(start) = self.sets[set].open_since.take() {
                self.add(set, start, -1);
            }
        }
        let mut firsts = context.first_with_same_name(
            self.sets.iter().map(|set| Some(set.name).filter(|&name| name != 0)),
        );
        for (set, first) in firsts.iter_mut().enumerate() {
            if self.sets[*first].continuous == self.sets[set].continuous {
                let count = std::mem::take(&mut self.sets[set].count);
                self.sets[*first].count += count;
            } else {
                *first = set;
            }
        }
        if firsts.iter().copied().ne(0..firsts.len()) {
            self.rows = self.rows.regroup(|set| firsts[set as usize] as i64);
        }
        self
    }

    /// Writes the frame sets, and returns the images, which come much later in the file.
    pub fn write(self, out: &mut Out) -> io::Result<Images> {
        let mut rows = self.rows.into_rows();
        let used_sets = || (0..).zip(&self.sets).filter(|(_, set)| set.count > 0);
        out.list(List::FrameSets, used_sets().count() as u64)?;
        for (position, set) in used_sets() {
            out.write(FrameSet { name: set.name, continuous: set.continuous })?;
            out.list(List::Frames, set.count)?;
            for (number, [_, start, end]) in
                (0..).zip(std::iter::from_fn(|| rows.next_in(position)))
            {
                let image = self
                    .image_of_frame
                    .get(&number)
                    .filter(|_| position == 0)
                    .map_or(-1, |&image| image);
                if set.continuous {
                    out.write(Frame { start, image })?
                } else {
                    out.write(FrameSpan { start, end, image })?
                }
            }
        }
        Ok(Images(self.images))
    }
}

pub struct Images(Blobs);

impl Images {
    pub fn write(self, out: &mut Out) -> io::Result<()> {
        out.write(ImageDictionary::default())?;
        out.list(List::FrameImages, self.0.len())?;
        self.0.for_each(|blob| {
            let mut fields = Fields(&blob);
            out.write(FrameImage {
                width: fields.u16(),
                height: fields.u16(),
                flip: fields.u8(),
                pixels: fields.0.to_vec(),
            })
        })
    }
}
