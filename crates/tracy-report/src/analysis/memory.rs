//! Replays each memory pool's allocations and frees, to find its peak and what was never freed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;
use tracy_trace::conventions::is_profiler_thread;
use tracy_trace::records::{Allocation, MemoryPool};
use tracy_trace::{Names, StackId};

use super::series::SeriesBuilder;
use super::window::Window;
use crate::model::{FileLine, Leak, Pool};

/// What was never freed, by call stack. The places are not known yet.
type Leaks = FxHashMap<StackId, Leak>;

#[derive(Default)]
pub struct Memory {
    pools: Vec<Replay>,
    /// Whether a thread is the client's, by its position in the trace's table.
    profiler_threads: FxHashMap<u16, bool>,
}

#[derive(Default)]
struct Replay {
    pool: Pool,
    leaks: Leaks,
    series: SeriesBuilder,
    live_bytes: u64,
    /// Whether the replay has reached the time range.
    is_in_range: bool,
    /// The time and size of each free that is still to come. Allocations are listed by their own time.
    frees: BinaryHeap<Reverse<(i64, u64)>>,
}

impl Memory {
    pub fn begin(&mut self, pool: &MemoryPool, names: &Names) {
        let name = if pool.name == 0 { String::new() } else { names.at_address(pool.name).into() };
        self.pools.push(Replay { pool: Pool { name, ..Pool::default() }, ..Replay::default() });
    }

    /// Returns whether the allocation counts.
    pub fn allocation(&mut self, block: &Allocation, names: &Names, window: &mut Window) -> bool {
        // A Rust program's allocator also serves the client, which looks up names after `main` has ended.
        let is_profilers = *(self.profiler_threads.entry(block.thread))
            .or_insert_with(|| is_profiler_thread(&names.thread(names.thread_id(block.thread))));
        let Some(replay) = self.pools.last_mut().filter(|_| !is_profilers) else { return false };
        window.observe(block.time.saturating_add(block.lifetime.max(0)));
        if block.time < window.to {
            replay.allocate(block, window);
        }
        window.contains(block.time)
    }

    pub fn end(&mut self, window: &Window) {
        if let Some(replay) = self.pools.last_mut() {
            replay.free_until(window.to.saturating_sub(1), window);
            replay.frees = BinaryHeap::new();
        }
    }

    /// `places` has the user's line in each call stack.
    pub fn finish(
        self,
        places: &FxHashMap<StackId, FileLine>,
        window: &Window,
        duration_ns: u64,
    ) -> Vec<Pool> {
        let finished = |mut replay: Replay| {
            if duration_ns > 0 {
                replay.enter_range(window);
            }
            let series = replay.series.finish(duration_ns);
            Pool { leaks: by_place(replay.leaks, places), series, ..replay.pool }
        };
        let pools = self.pools.into_iter().map(finished);
        pools.filter(|pool| pool.allocations > 0 || pool.peak_bytes > 0).collect()
    }
}

impl Replay {
    fn allocate(&mut self, block: &Allocation, window: &Window) {
        self.free_until(block.time, window);
        self.set_live(block.time, self.live_bytes.saturating_add(block.size), window);
        if block.lifetime >= 0 {
            self.frees.push(Reverse((block.time.saturating_add(block.lifetime), block.size)));
        }
        if !window.contains(block.time) {
            return;
        }
        self.pool.allocations += 1;
        self.pool.allocated_bytes = self.pool.allocated_bytes.saturating_add(block.size);
        if block.lifetime < 0 {
            let leak = self.leaks.entry(block.stack).or_default();
            leak.count += 1;
            leak.bytes = leak.bytes.saturating_add(block.size);
        }
    }

    fn free_until(&mut self, now: i64, window: &Window) {
        while let Some(&Reverse((time, size))) =
            self.frees.peek().filter(|Reverse((time, _))| *time <= now)
        {
            self.frees.pop();
            self.set_live(time, self.live_bytes.saturating_sub(size), window);
        }
    }

    fn set_live(&mut self, time: i64, bytes: u64, window: &Window) {
        // A block that is freed just as the range begins was never live in it.
        if time > window.from || (time == window.from && bytes > self.live_bytes) {
            self.enter_range(window);
        }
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
        }
        self.series.add(window.since_start(time), self.live_bytes as f64);
    }
}

/// Largest first.
fn by_place(by_stack: Leaks, places: &FxHashMap<StackId, FileLine>) -> Vec<Leak> {
    let mut by_place = BTreeMap::<_, Leak>::new();
    for (stack, Leak { count, bytes, .. }) in by_stack {
        let place = places.get(&stack).copied();
        let leak = by_place.entry(place).or_insert(Leak { place, count: 0, bytes: 0 });
        leak.count += count;
        leak.bytes = leak.bytes.saturating_add(bytes);
    }
    let mut leaks: Vec<_> = by_place.into_values().collect();
    leaks.sort_by_key(|leak| Reverse(leak.bytes));
    leaks
}
