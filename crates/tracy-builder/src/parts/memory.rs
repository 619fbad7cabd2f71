//! Allocations and frees.
//!
//! A free finds its allocation in a map of the live ones. When that map is full it is emptied into a
//! spool, where the frees that then find nothing join it. The spool sorts by address, so at the end each
//! allocation is followed by its free.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::StackId;
use tracy_trace::records::{Allocation, MemoryPool, MemoryPoolEnd, MemoryTotals};

use crate::faults::{Fault, Faults};
use crate::handles::{Label, StackHandle, ThreadHandle};
use crate::sink::Sink;
use crate::spool::{Pair, RowId, Scratch, Spool, UpdatableSpool, row};
use crate::tables::threads::Threads;
use crate::time::{NO_TIME, reaches_into};

/// Just what a hash table of 2^19 buckets holds.
const MAX_IN_MAP: usize = if cfg!(test) { 1000 } else { 450_000 };

/// Who allocated or freed, when, and in which pool.
#[derive(Clone, Copy, Debug)]
pub struct MemoryEvent {
    /// [`Label::DEFAULT`] is the ordinary heap.
    pub pool: Label,
    /// Who did it.
    pub thread: ThreadHandle,
    /// When.
    pub time: i64,
    /// Where in the code.
    pub stack: StackHandle,
}

row! {
    /// An allocation or a free, as the file describes it.
    struct Origin {
        time: i64,
        stack: StackId,
        /// A position in the thread table.
        thread: u16,
    }
}

const NOT_FREED: Origin = Origin { time: NO_TIME, stack: StackId(0), thread: 0 };

impl From<MemoryEvent> for Origin {
    fn from(event: MemoryEvent) -> Self {
        let thread = Threads::table_position(event.thread);
        Self { time: event.time, stack: event.stack.id, thread }
    }
}

row! {
    struct BlockRow {
        address: u64,
        size: u64,
        origin: Origin,
    }
}

row! {
    /// An allocation that was evicted from the map, or a free that did not find its own there.
    struct UnpairedRow sorted by (pool, address) {
        pool: u32,
        address: u64,
        /// For a free, the row that the next allocation would have got.
        row: RowId,
        /// [`NOT_FREED`] for an allocation.
        free: Origin,
    }
}

impl UnpairedRow {
    fn is_allocation(&self) -> bool {
        self.free.time == NO_TIME
    }

    fn comes_before(&self, discard: &Discard) -> bool {
        match self.is_allocation() {
            true => self.row < discard.next_row,
            false => self.free.time <= discard.origin.time,
        }
    }
}

/// The mistakes that the program is not to blame for.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub unknown_frees: bool,
    pub double_allocations: bool,
}

pub struct Memory {
    pools: Vec<Pool>,
    by_name: FxHashMap<Label, usize>,
    in_map: usize,
    /// Grouped by pool. A block is updated with its free.
    blocks: UpdatableSpool<BlockRow, Origin>,
    unpaired: Spool<UnpairedRow>,
    tolerance: Tolerance,
}

#[derive(Default)]
struct Pool {
    name: u64,
    allocations: u64,
    freed: u64,
    /// By address.
    live: FxHashMap<u64, RowId>,
    has_evicted: bool,
    /// Only those after the first eviction.
    discards: Vec<Discard>,
}

/// A moment at which all of a pool was freed.
#[derive(Clone, Copy)]
struct Discard {
    /// The row that the next allocation would have got.
    next_row: RowId,
    origin: Origin,
}

impl Memory {
    pub fn new(scratch: &Scratch, tolerance: Tolerance) -> Self {
        Self {
            pools: vec![Pool::default()],
            by_name: FxHashMap::from_iter([(Label::DEFAULT, 0)]),
            in_map: 0,
            blocks: UpdatableSpool::new(scratch),
            unpaired: Spool::new(scratch),
            tolerance,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.len() == 0
    }

    fn pool(&mut self, name: Label) -> usize {
        if name == Label::DEFAULT {
            return 0;
        }
        *self.by_name.entry(name).or_insert_with(|| {
            self.pools.push(Pool { name: name.0, ..Pool::default() });
            self.pools.len() - 1
        })
    }

    pub fn allocate(&mut self, event: MemoryEvent, address: u64, size: u64, faults: &mut Faults) {
        if self.in_map >= MAX_IN_MAP {
            self.evict();
        }
        let pool = self.pool(event.pool);
        let origin = event.into();
        let row = self.blocks.push(pool as i64, BlockRow { address, size, origin }, NOT_FREED);
        self.pools[pool].allocations += 1;
        match self.pools[pool].live.insert(address, row) {
            Some(older) => {
                self.close(pool, older, origin);
                self.note_double_allocation(faults);
            }
            None => self.in_map += 1,
        }
    }

    pub fn add_block(
        &mut self,
        event: MemoryEvent,
        address: u64,
        size: u64,
        free: Option<MemoryEvent>,
    ) {
        let pool = self.pool(event.pool);
        self.store(
            pool,
            BlockRow { address, size, origin: event.into() },
            free.map_or(NOT_FREED, Origin::from),
        );
    }

    fn store(&mut self, pool: usize, block: BlockRow, free: Origin) {
        self.blocks.push(pool as i64, block, free);
        self.pools[pool].allocations += 1;
        self.pools[pool].freed += u64::from(free.time != NO_TIME);
    }

    pub fn free(&mut self, event: MemoryEvent, address: u64, faults: &mut Faults) {
        let pool = self.pool(event.pool);
        if let Some(row) = self.pools[pool].live.remove(&address) {
            self.in_map -= 1;
            self.close(pool, row, event.into());
        } else if self.pools[pool].has_evicted {
            let row = self.blocks.len();
            self.unpaired.push(UnpairedRow { pool: pool as u32, address, row, free: event.into() });
        } else {
            self.note_unknown_free(address, faults);
        }
    }

    pub fn discard(&mut self, event: MemoryEvent) {
        let Some(&pool) = self.by_name.get(&event.pool) else { return };
        let origin = event.into();
        let live = std::mem::take(&mut self.pools[pool].live);
        self.in_map -= live.len();
        live.into_values().for_each(|row| self.close(pool, row, origin));
        if self.pools[pool].has_evicted {
            self.pools[pool].discards.push(Discard { next_row: self.blocks.len(), origin });
        }
    }

    fn close(&mut self, pool: usize, row: RowId, free: Origin) {
        self.pools[pool].freed += 1;
        self.blocks.update(pool as i64, row, free);
    }

    fn note_unknown_free(&self, address: u64, faults: &mut Faults) {
        if address != 0 && !self.tolerance.unknown_frees {
            faults.note(Fault::FreeWithoutAllocation);
        }
    }

    fn note_double_allocation(&self, faults: &mut Faults) {
        if !self.tolerance.double_allocations {
            faults.note(Fault::DoubleAllocation);
        }
    }

    #[cold]
    fn evict(&mut self) {
        for (position, pool) in (0..).zip(&mut self.pools) {
            pool.has_evicted |= !pool.live.is_empty();
            let mut live: Vec<_> = std::mem::take(&mut pool.live).into_iter().collect();
            live.sort_unstable();
            for (address, row) in live {
                self.unpaired.push(UnpairedRow { pool: position, address, row, free: NOT_FREED });
            }
        }
        self.in_map = 0;
    }

    /// Pairs the evicted allocations with their frees.
    pub fn finish(&mut self, faults: &mut Faults) {
        self.pools.iter_mut().for_each(|pool| pool.live = FxHashMap::default());
        let mut rows = self.unpaired.take_rows();
        while let Some(block) = rows.next() {
            if !block.is_allocation() {
                self.note_unknown_free(block.address, faults);
                continue;
            }
            let pool = block.pool as usize;
            let discard = self.first_discard_after(pool, block.row);
            let next_at_address = rows.peek().copied().filter(|next| {
                let is_same_address = next.pool == block.pool && next.address == block.address;
                is_same_address && discard.is_none_or(|discard| next.comes_before(&discard))
            });
            match (next_at_address, discard) {
                (Some(next), _) if next.is_allocation() => self.note_double_allocation(faults),
                (Some(next), _) => {
                    rows.next();
                    self.close(pool, block.row, next.free);
                }
                (None, Some(discard)) => self.close(pool, block.row, discard.origin),
                (None, None) => {}
            }
        }
    }

    /// After [`Self::finish`], keeps the blocks that are live at some time in `range`. They keep their times, so that
    /// none looks newer than it is, or never freed.
    pub fn keep(&mut self, range: &Range<i64>, scratch: &Scratch) {
        let mut blocks =
            std::mem::replace(&mut self.blocks, UpdatableSpool::new(scratch)).into_rows();
        for pool in 0..self.pools.len() {
            self.pools[pool].allocations = 0;
            self.pools[pool].freed = 0;
            while let Some(Pair { start: block, end: free }) = blocks.next_in(pool as i64) {
                if reaches_into(range, block.origin.time, free.time) {
                    self.store(pool, block, free);
                }
            }
        }
    }

    fn first_discard_after(&self, pool: usize, row: RowId) -> Option<Discard> {
        let discards = &self.pools[pool].discards;
        discards.get(discards.partition_point(|discard| discard.next_row <= row)).copied()
    }

    pub fn write(self, out: &mut Sink) -> io::Result<()> {
        out.write(MemoryTotals { pools: self.pools.len() as u64, allocations: self.blocks.len() })?;
        let mut blocks = self.blocks.into_rows();
        for (position, Pool { name, allocations, freed, .. }) in (0..).zip(self.pools) {
            out.write(MemoryPool { name, allocations, live: allocations - freed, freed })?;
            let mut totals =
                MemoryPoolEnd { highest_address: 0, lowest_address: u64::MAX, live_bytes: 0, name };
            while let Some(Pair { start: block, end: free }) = blocks.next_in(position) {
                let block_end = block.address.saturating_add(block.size);
                totals.highest_address = totals.highest_address.max(block_end);
                totals.lowest_address = totals.lowest_address.min(block.address);
                if free.time == NO_TIME {
                    totals.live_bytes = totals.live_bytes.saturating_add(block.size);
                }
                out.write(allocation_record(block, free))?;
            }
            out.write(totals)?;
        }
        Ok(())
    }
}

fn allocation_record(block: BlockRow, free: Origin) -> Allocation {
    let lifetime = match free.time {
        NO_TIME => NO_TIME,
        time => (time - block.origin.time).max(0),
    };
    Allocation {
        address: block.address,
        size: block.size,
        stack: block.origin.stack,
        free_stack: free.stack,
        time: block.origin.time,
        lifetime,
        thread: block.origin.thread,
        free_thread: free.thread,
    }
}
