//! Replays each memory pool's allocations and frees, to find its peak, what was live then, and what was never
//! freed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;
use tracy_trace::conventions::is_profiler_thread;
use tracy_trace::records::{Allocation, MemoryPool};
use tracy_trace::{Names, StackId};

use super::series::SeriesBuilder;
use super::window::Window;
use crate::model::{AllocatingLine, Blocks, FileLine, Pool};

/// What an allocation is charged to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site {
    Stack(StackId),
    /// For one without a call stack: the position that its zone's centre has before the sorting.
    Zone(u32),
    Unknown,
}

#[derive(Default)]
pub struct Memory {
    pools: Vec<Replay>,
    /// Whether a thread is the client's, by its position in the trace's table.
    profiler_threads: FxHashMap<u16, bool>,
    /// How many call stacks the allocations that count, and their frees, took.
    pub stack_count: u64,
}

#[derive(Default)]
struct Replay {
    pool: Pool,
    sites: Vec<SiteSums>,
    /// Positions in `sites`.
    by_site: FxHashMap<Site, u32>,
    series: SeriesBuilder,
    live_bytes: u64,
    /// How often the peak has risen.
    peak_count: u64,
    /// Whether the replay has reached the time range.
    is_in_range: bool,
    /// The time, the size and the site of each free that is still to come. Allocations are listed by their own
    /// time.
    frees: BinaryHeap<Reverse<(i64, u64, u32)>>,
}

#[derive(Default)]
struct SiteSums {
    allocated: Blocks,
    never_freed: Blocks,
    live: Blocks,
    /// What was live at the peak with this number. Copying every site at each new peak would take too long, so a
    /// site catches up just before it changes.
    at_peak: Blocks,
    peak_number: u64,
}

impl Memory {
    pub fn begin(&mut self, pool: &MemoryPool, names: &Names) {
        let name = if pool.name == 0 { String::new() } else { names.at_address(pool.name).into() };
        self.pools.push(Replay { pool: Pool { name, ..Pool::default() }, ..Replay::default() });
    }

    /// A Rust program's allocator also serves the client, which looks up names after `main` has ended.
    pub fn is_programs(&mut self, block: &Allocation, names: &Names) -> bool {
        !*(self.profiler_threads.entry(block.thread))
            .or_insert_with(|| is_profiler_thread(&names.thread(names.thread_id(block.thread))))
    }

    /// Returns whether the allocation counts.
    pub fn allocation(&mut self, block: &Allocation, site: Site, window: &mut Window) -> bool {
        let Some(replay) = self.pools.last_mut() else { return false };
        window.observe(block.time.saturating_add(block.lifetime.max(0)));
        if block.time < window.to {
            replay.allocate(block, site, window);
        }
        let is_counted = window.contains(block.time);
        if is_counted {
            self.stack_count += u64::from(block.stack.0 != 0) + u64::from(block.free_stack.0 != 0);
        }
        is_counted
    }

    pub fn end(&mut self, window: &Window) {
        if let Some(replay) = self.pools.last_mut() {
            replay.free_until(window.to.saturating_sub(1), window);
            replay.frees = BinaryHeap::new();
        }
    }

    /// `locate` gets a site and what it allocated. It gives the site's line, and its zone if it is one.
    pub fn finish(
        self,
        mut locate: impl FnMut(Site, Blocks) -> (Option<FileLine>, Option<usize>),
        window: &Window,
        duration_ns: u64,
    ) -> Vec<Pool> {
        let finished = |mut replay: Replay| {
            if duration_ns > 0 {
                replay.enter_range(window);
            }
            let lines = replay.lines(&mut locate);
            Pool { lines, series: replay.series.finish(duration_ns), ..replay.pool }
        };
        let mut pools = Vec::from_iter(self.pools.into_iter().map(finished));
        // The default one first, wherever the file has it.
        pools.sort_by_key(|pool| !pool.name.is_empty());
        pools.retain(|pool| pool.allocated.count > 0 || pool.peak_bytes > 0);
        pools
    }
}

impl Replay {
    fn allocate(&mut self, block: &Allocation, site: Site, window: &Window) {
        self.free_until(block.time, window);
        let position = *self.by_site.entry(site).or_insert_with(|| {
            self.sites.push(SiteSums::default());
            self.sites.len() as u32 - 1
        });
        let one = Blocks { count: 1, bytes: block.size };
        if block.time >= window.from {
            self.enter_range(window);
        }
        self.site(position).live.add(one);
        self.set_live(block.time, self.live_bytes.saturating_add(block.size), window);
        if block.lifetime >= 0 {
            let time = block.time.saturating_add(block.lifetime);
            self.frees.push(Reverse((time, block.size, position)));
        }
        if window.contains(block.time) {
            self.pool.allocated.add(one);
            let sums = &mut self.sites[position as usize];
            sums.allocated.add(one);
            if block.lifetime < 0 {
                sums.never_freed.add(one);
            }
        }
    }

    fn free_until(&mut self, now: i64, window: &Window) {
        while let Some(&Reverse((time, size, position))) =
            self.frees.peek().filter(|Reverse((time, ..))| *time <= now)
        {
            self.frees.pop();
            // A block that is freed just as the range begins was never live in it.
            if time > window.from {
                self.enter_range(window);
            }
            let live = &mut self.site(position).live;
            live.count -= 1;
            live.bytes = live.bytes.saturating_sub(size);
            self.set_live(time, self.live_bytes.saturating_sub(size), window);
        }
    }

    /// A site, with what it had at the latest peak set aside.
    fn site(&mut self, position: u32) -> &mut SiteSums {
        let sums = &mut self.sites[position as usize];
        if sums.peak_number != self.peak_count {
            sums.peak_number = self.peak_count;
            sums.at_peak = sums.live;
        }
        sums
    }

    fn set_live(&mut self, time: i64, bytes: u64, window: &Window) {
        self.live_bytes = bytes;
        if self.is_in_range {
            self.note_live(time, window);
        }
    }

    /// What was allocated before the range and is still live counts toward its peak.
    fn enter_range(&mut self, window: &Window) {
        if !self.is_in_range {
            self.is_in_range = true;
            self.note_live(window.from, window);
        }
    }

    fn note_live(&mut self, time: i64, window: &Window) {
        if self.live_bytes > self.pool.peak_bytes {
            self.pool.peak_bytes = self.live_bytes;
            self.pool.peak_at_ns = window.since_origin(time);
            self.peak_count += 1;
        }
        self.series.add(window.since_start(time), self.live_bytes as f64);
    }

    fn lines(
        &mut self,
        mut locate: impl FnMut(Site, Blocks) -> (Option<FileLine>, Option<usize>),
    ) -> Vec<AllocatingLine> {
        let mut by_place = BTreeMap::<_, AllocatingLine>::new();
        for (site, position) in std::mem::take(&mut self.by_site) {
            let sums = self.site(position);
            if sums.allocated.count + sums.at_peak.count == 0 {
                continue;
            }
            let (place, zone) = locate(site, sums.allocated);
            let line = (by_place.entry((place, zone))).or_insert(AllocatingLine {
                place,
                zone,
                ..AllocatingLine::default()
            });
            line.allocated.add(sums.allocated);
            line.at_peak.add(sums.at_peak);
            line.never_freed.add(sums.never_freed);
        }
        let mut lines: Vec<_> = by_place.into_values().collect();
        lines.sort_by_key(|line| Reverse(line.allocated.bytes));
        lines
    }
}
