//! Replays each memory pool's allocations and frees, to find its peak and what was never freed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;
use tracy_trace::records::{Allocation, MemoryPool};
use tracy_trace::{Names, StackId};

use super::series::SeriesBuilder;
use super::window::Window;
use crate::model::{FileLine, Leak, Pool};

/// What was never freed, by call stack. The places are not known yet.
type Leaks = FxHashMap<StackId, Leak>;

#[derive(Default)]
pub struct Memory {
    pools: Vec<(Pool, Leaks)>,
    series: SeriesBuilder,
    live_bytes: u64,
    /// The time and size of each free that is still to come. Allocations are listed by their own time.
    frees: BinaryHeap<Reverse<(i64, u64)>>,
}

impl Memory {
    pub fn begin(&mut self, pool: &MemoryPool, names: &Names) {
        let name = if pool.name == 0 { String::new() } else { names.at_address(pool.name).into() };
        self.pools.push((Pool { name, ..Pool::default() }, Leaks::default()));
    }

    pub fn allocation(&mut self, block: &Allocation, window: &Window) {
        self.free_until(block.time, window);
        let Some((pool, leaks)) = self.pools.last_mut() else { return };
        pool.allocations += 1;
        pool.allocated_bytes = pool.allocated_bytes.saturating_add(block.size);
        self.live_bytes = self.live_bytes.saturating_add(block.size);
        if self.live_bytes > pool.peak_bytes {
            pool.peak_bytes = self.live_bytes;
            pool.peak_at_ns = window.since_origin(block.time);
        }
        self.series.add(window.since_origin(block.time), self.live_bytes as f64);
        if block.lifetime >= 0 {
            self.frees.push(Reverse((block.time.saturating_add(block.lifetime), block.size)));
        } else {
            let leak = leaks.entry(block.stack).or_default();
            leak.count += 1;
            leak.bytes = leak.bytes.saturating_add(block.size);
        }
    }

    fn free_until(&mut self, now: i64, window: &Window) {
        while let Some(&Reverse((time, size))) =
            self.frees.peek().filter(|Reverse((time, _))| *time <= now)
        {
            self.frees.pop();
            self.live_bytes = self.live_bytes.saturating_sub(size);
            self.series.add(window.since_origin(time), self.live_bytes as f64);
        }
    }

    pub fn end(&mut self, window: &Window) {
        self.free_until(window.to, window);
        self.live_bytes = 0;
        self.frees.clear();
        let series = std::mem::take(&mut self.series);
        if let Some((pool, _)) = self.pools.last_mut() {
            (pool.series, pool.span_ns) = series.finish();
        }
    }

    /// `places` has the user's line in each call stack.
    pub fn finish(self, places: &FxHashMap<StackId, FileLine>) -> Vec<Pool> {
        let finished = |(mut pool, by_stack): (Pool, Leaks)| {
            let mut by_place = BTreeMap::<_, Leak>::new();
            for (stack, Leak { count, bytes, .. }) in by_stack {
                let place = places.get(&stack).copied();
                let leak = by_place.entry(place).or_insert(Leak { place, count: 0, bytes: 0 });
                leak.count += count;
                leak.bytes = leak.bytes.saturating_add(bytes);
            }
            pool.leaks = by_place.into_values().collect();
            pool.leaks.sort_by_key(|leak| Reverse(leak.bytes));
            pool
        };
        self.pools.into_iter().filter(|(pool, _)| pool.allocations > 0).map(finished).collect()
    }
}
