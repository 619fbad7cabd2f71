//! The tracks of frames and of GPU zones, which come from plain lists.

use std::io;
use std::ops::Range;

use super::margins::{MARGIN_PARTS, with_margin};
use crate::analysis::longest::Longest;
use crate::analysis::window::{Window, elapsed};
use crate::model::timeline::{Content, Slice};

/// Of all tracks of one kind together.
const MAX_ITEMS: usize = 20_000;
const MAX_MERGED: usize = 2_000;
/// Deeper items are merged on this level.
const MAX_MERGED_DEPTH: u32 = 3;
/// Ranks an item near a slow occurrence above all others.
const IN_FOCUS: u64 = 1 << 63;

pub struct Item<T> {
    pub times: Range<i64>,
    pub depth: u32,
    pub payload: T,
}

pub struct Listed<'a> {
    window: &'a Window,
    /// In order, and apart from each other.
    focuses: Vec<Range<i64>>,
    limit: usize,
    /// How long a merged slice may get.
    merged_ns: u64,
}

impl<'a> Listed<'a> {
    pub fn new(
        window: &'a Window,
        focuses: &[Range<i64>],
        duration_ns: u64,
        track_count: usize,
    ) -> Self {
        let widened =
            |times: &Range<i64>| with_margin(times, elapsed(times.start, times.end) / MARGIN_PARTS);
        let mut focuses: Vec<_> = focuses.iter().map(widened).collect();
        focuses.sort_by_key(|times| times.start);
        focuses.dedup_by(|later, earlier| {
            let is_joined = later.start <= earlier.end;
            if is_joined {
                earlier.end = earlier.end.max(later.end);
            }
            is_joined
        });
        let merged_ns = duration_ns / (MAX_MERGED / track_count.isqrt()) as u64;
        Self { window, focuses, limit: MAX_ITEMS / track_count, merged_ns }
    }

    fn rank(&self, times: &Range<i64>) -> u64 {
        let next = self.focuses.get(self.focuses.partition_point(|focus| focus.end < times.start));
        let is_in_focus = next.is_some_and(|focus| focus.start <= times.end);
        elapsed(times.start, times.end) | if is_in_focus { IN_FOCUS } else { 0 }
    }

    pub fn slices<T>(
        &self,
        rows: Range<u64>,
        get: impl Fn(u64) -> io::Result<Item<T>>,
        mut content: impl FnMut(T) -> Content,
    ) -> io::Result<Vec<Slice>> {
        let is_whole = rows.end - rows.start <= self.limit as u64;
        // Each kept one may stand between two merged slices.
        let mut longest = Longest::new(self.limit / 2, 0);
        for row in rows.clone().filter(|_| !is_whole) {
            longest.offer(self.rank(&get(row)?.times), ());
        }
        let (least_rank, _) = longest.take();
        let mut slices = Vec::new();
        // For each depth, the position of the merged slice that may still grow.
        let mut growing = [None::<usize>; MAX_MERGED_DEPTH as usize + 1];
        for row in rows {
            let Item { times, depth, payload } = get(row)?;
            let start_ns = self.window.since_origin(times.start);
            let end_ns = self.window.since_origin(times.end).max(start_ns);
            let duration_ns = end_ns - start_ns;
            let level = depth.min(MAX_MERGED_DEPTH);
            let open = &mut growing[level as usize];
            if self.rank(&times) >= least_rank {
                *open = None;
                slices.push(Slice { start_ns, duration_ns, depth, content: content(payload) });
            } else if let Some(slice) = open.map(|position| &mut slices[position])
                && start_ns.saturating_sub(slice.start_ns) <= self.merged_ns
                && let Content::Merged(count) = &mut slice.content
            {
                *count += 1;
                let end_ns = end_ns.max(slice.start_ns + slice.duration_ns);
                slice.start_ns = slice.start_ns.min(start_ns);
                slice.duration_ns = end_ns - slice.start_ns;
            } else {
                *open = Some(slices.len());
                slices.push(Slice {
                    start_ns,
                    duration_ns,
                    depth: level,
                    content: Content::Merged(1),
                });
            }
        }
        slices.sort_by_key(|slice| (slice.start_ns, slice.depth));
        Ok(slices)
    }
}
