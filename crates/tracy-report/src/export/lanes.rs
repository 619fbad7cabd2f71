//! Spreads slices that overlap over several tracks.
//!
//! Perfetto drops a slice that starts inside another on its track and ends after it. A thread's zones never
//! do, but a device's can, and so can frames. Each of those goes to the first *lane* in which it nests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;

use tracy_trace::Sorter;

/// Only so many lanes are searched for each slice. The others hold no nested slices.
const NESTING_LANES: usize = 64;

#[derive(Clone, Copy)]
pub struct Slice {
    pub start: i64,
    pub end: i64,
    /// How many slices it is part of. One is drawn inside another only if it is deeper.
    pub depth: usize,
    /// What the caller knows it by.
    pub tag: i64,
}

/// The slices of one timeline, in any order.
#[derive(Default)]
pub struct Timeline(Sorter<4>);

impl Timeline {
    pub fn push(&mut self, slice: Slice) {
        // Of those that start together, the longest comes first.
        self.0.push([slice.start, !slice.end.max(slice.start), slice.depth as i64, slice.tag]);
    }

    /// Hands over each slice with its lane. Lanes are first used in order, from 0.
    pub fn for_each(self, mut take: impl FnMut(Slice, usize) -> io::Result<()>) -> io::Result<()> {
        let mut lanes = Lanes::default();
        for row in self.0.into_rows()? {
            let [start, inverted_end, depth, tag] = row?;
            let slice = Slice { start, end: !inverted_end, depth: depth as usize, tag };
            take(slice, lanes.place(slice))?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Lanes {
    /// The open slices of each, outermost first.
    nesting: Vec<Vec<Slice>>,
    /// When each further lane is free again, and its number.
    flat: BinaryHeap<Reverse<(i64, usize)>>,
}

impl Lanes {
    fn place(&mut self, slice: Slice) -> usize {
        for (lane, open) in self.nesting.iter_mut().enumerate() {
            while open.pop_if(|outer| outer.end <= slice.start).is_some() {}
            if open.last().is_none_or(|outer| slice.end <= outer.end && slice.depth > outer.depth) {
                open.push(slice);
                return lane;
            }
        }
        if self.nesting.len() < NESTING_LANES {
            self.nesting.push(vec![slice]);
            return self.nesting.len() - 1;
        }
        let lane = match self.flat.peek() {
            Some(&Reverse((free_at, lane))) if free_at <= slice.start => {
                self.flat.pop();
                lane
            }
            _ => NESTING_LANES + self.flat.len(),
        };
        self.flat.push(Reverse((slice.end, lane)));
        lane
    }
}
