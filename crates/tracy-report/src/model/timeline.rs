//! Threads against time, in a size that a page has room for.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Timeline {
    /// Frames, then threads, then GPUs.
    pub tracks: Vec<Track>,
    pub labels: Vec<Label>,
    /// The times around the slowest occurrences in which no thread's zone is merged.
    pub detailed: Vec<Range<u64>>,
    /// How many tracks are left out, which are those with the fewest zones.
    pub other_tracks: u64,
}

#[derive(Debug)]
pub struct Track {
    pub kind: TrackKind,
    pub name: String,
    /// In order of their starts.
    pub slices: Vec<Slice>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackKind {
    /// A position in `Profile::frames`.
    Frames(usize),
    /// The thread's id.
    Thread(u64),
    Gpu,
}

#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub start_ns: u64,
    pub duration_ns: u64,
    pub depth: u32,
    pub content: Content,
}

#[derive(Clone, Copy, Debug)]
pub enum Content {
    /// A position in `Timeline::labels`.
    Zone(usize),
    /// Its number.
    Frame(u64),
    /// This many zones or frames, which are not shown one by one.
    Merged(u64),
}

#[derive(Debug)]
pub struct Label {
    pub name: String,
    pub text: String,
    /// A position in `Profile::gpu` if `is_gpu`, else in `Profile::zones`.
    pub centre: Option<usize>,
    pub is_gpu: bool,
}

impl Timeline {
    pub fn merged_count(&self) -> u64 {
        let slices = self.tracks.iter().flat_map(|track| &track.slices);
        slices.map(|slice| if let Content::Merged(count) = slice.content { count } else { 0 }).sum()
    }
}
