//! Frame images.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::records::{FrameImage, ImageDictionary};
use tracy_trace::{List, MAX_BLOB_BYTES};

use crate::faults::{Fault, Faults};
use crate::sink::Sink;
use crate::spool::{Blobs, Scratch};

pub const NO_IMAGE: i32 = -1;

/// Screenshots of the main set's frames.
pub struct Images {
    by_frame: FxHashMap<u64, i32>,
    /// In the order of `pixels`, and without their own. Absent for one that is left out.
    shapes: Vec<Option<FrameImage>>,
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
        self.shapes.push(Some(FrameImage { pixels: Vec::new(), ..image }));
    }

    /// Keeps only the images of these frames, the first of which gets the number `first`.
    pub fn keep(&mut self, frames: Range<u64>, first: u64) {
        let mut images = Vec::from_iter(self.by_frame.drain());
        images.sort_unstable_by_key(|&(_, position)| position);
        for (frame, position) in images {
            if frames.contains(&frame) {
                self.by_frame.insert(frame - frames.start + first, self.by_frame.len() as i32);
            } else {
                self.shapes[position as usize] = None;
            }
        }
    }

    pub fn position_for(&self, frame: u64) -> i32 {
        self.by_frame.get(&frame).copied().unwrap_or(NO_IMAGE)
    }

    pub fn write(self, out: &mut Sink) -> io::Result<()> {
        out.write(ImageDictionary::default())?;
        out.list(List::FrameImages, self.by_frame.len() as u64)?;
        let mut shapes = self.shapes.into_iter();
        self.pixels.for_each(|pixels| {
            shapes
                .next()
                .flatten()
                .map_or(Ok(()), |shape| out.write(FrameImage { pixels, ..shape }))
        })
    }
}
