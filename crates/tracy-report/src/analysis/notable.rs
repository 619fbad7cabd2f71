//! Each cost centre's longest zones, and one that took about the median time.

use std::io;

use tracy_trace::{LocationId, Table};

use super::window::elapsed;

pub const MAX_SLOWEST: usize = 5;

/// The part of one zone that counts.
#[derive(Clone, Copy)]
pub struct Found {
    /// A thread's id, or a GPU timeline's position.
    pub thread: u64,
    pub location: LocationId,
    pub extra: u32,
    pub start: i64,
    pub end: i64,
    /// Whether that is not all of it.
    pub is_cut: bool,
}

/// Centres go by their positions before the sorting.
#[derive(Default)]
pub struct Notable {
    /// Longest first.
    pub slowest: Vec<Vec<Found>>,
    /// A centre, a thread, a start and an end, for the first zone in each bucket of the centre's histogram. Which
    /// bucket has the median is known only at the end.
    firsts: Table<4>,
}

impl Found {
    pub fn duration_ns(&self) -> u64 {
        elapsed(self.start, self.end)
    }
}

impl Notable {
    pub fn new(centre_count: usize) -> Self {
        Self { slowest: vec![Vec::new(); centre_count], firsts: Table::default() }
    }

    /// Returns how long the centre's next zone must be to count among its slowest.
    pub fn add(&mut self, centre: usize, zone: Found, is_first_in_bucket: bool) -> u64 {
        if is_first_in_bucket && !zone.is_cut {
            self.firsts.push([centre as i64, zone.thread as i64, zone.start, zone.end]);
        }
        let slowest = &mut self.slowest[centre];
        let rank = slowest.partition_point(|other| other.duration_ns() >= zone.duration_ns());
        if rank < MAX_SLOWEST {
            slowest.truncate(MAX_SLOWEST - 1);
            slowest.reserve_exact(1);
            slowest.insert(rank, zone);
        }
        slowest.get(MAX_SLOWEST - 1).map_or(0, |last| last.duration_ns() + 1)
    }

    /// For each centre with a median, the zone that is nearest to that. It has no location.
    pub fn typical(&self, medians: &[Option<u64>]) -> io::Result<Vec<Option<Found>>> {
        let mut all: Vec<Option<Found>> = vec![None; medians.len()];
        for row in 0..self.firsts.count() {
            let [centre, thread, start, end] = self.firsts.get(row)?;
            let Some(median) = medians[centre as usize] else { continue };
            let zone = Found {
                thread: thread as u64,
                location: LocationId(0),
                extra: 0,
                start,
                end,
                is_cut: false,
            };
            let distance = |zone: Found| zone.duration_ns().abs_diff(median);
            let best = &mut all[centre as usize];
            if best.is_none_or(|best| distance(zone) < distance(best)) {
                *best = Some(zone);
            }
        }
        Ok(all)
    }
}
