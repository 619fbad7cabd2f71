//! Allocations and frees.
//!
//! A free finds its allocation in a map of the live ones. When that map is full it is emptied into a
//! spool, where the frees that then find nothing join it; those are paired up at the end.

use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::StackId;
use tracy_trace::records::{Allocation, MemoryPool, MemoryPoolEnd, MemoryTotals};

use super::faults::Fault;
use super::threads::Threads;
use super::{Context, Out};
use crate::spool::{Ledger, Scratch, Spool};
use crate::wire::queries::Query;
use crate::wire::welcome::Welcome;

/// Just what a hash table of 2^19 buckets holds.
const MAX_IN_MAP: usize = if cfg!(test) { 1000 } else { 450_000 };
const STILL_LIVE: i64 = -1;

pub struct Memory {
    pools: Vec<Pool>,
    by_name: FxHashMap<u64, usize>,
    in_map: usize,
    /// Pool, ticket, time, address, size, origin; then the free's time and origin.
    allocations: Ledger<8, 2>,
    /// Pool, address, ticket, time, origin. An evicted allocation has the time [`STILL_LIVE`]; a free has
    /// the ticket that the next allocation would have got.
    unpaired: Spool<5>,
    scratch: Scratch,
    unknown_frees_expected: bool,
    double_allocations_expected: bool,
}

#[derive(Default)]
struct Pool {
    name: u64,
    allocations: u64,
    freed: u64,
    /// Tickets by address.
    live: FxHashMap<u64, i64>,
    has_evicted: bool,
    /// Those after the first eviction, with the next ticket at that time.
    discards: Vec<(i64, Moment)>,
}

/// When an allocation or a free happened, and its thread and call stack packed into one column.
#[derive(Clone, Copy)]
pub struct Moment {
    time: i64,
    origin: i64,
}

impl Moment {
    pub fn new(context: &mut Context, time: i64, thread: u32, stack: StackId) -> Self {
        let thread = Threads::table_position(context.running_track(thread));
        Self { time, origin: i64::from(stack.0) << 16 | i64::from(thread) }
    }
}

impl Memory {
    pub fn new(scratch: &Scratch, welcome: &Welcome) -> Self {
        Self {
            pools: vec![Pool::default()],
            by_name: [(0, 0)].into_iter().collect(),
            in_map: 0,
            allocations: Ledger::new(scratch),
            unpaired: Spool::new(scratch),
            scratch: scratch.clone(),
            unknown_frees_expected: welcome.on_demand || welcome.memory_faults_expected,
            double_allocations_expected: welcome.memory_faults_expected,
        }
    }

    pub fn any(&self) -> bool {
        self.allocations.next_ticket() > 0
    }

    fn pool(&mut self, context: &mut Context, name: u64) -> usize {
        *self.by_name.entry(name).or_insert_with(|| {
            context.want_string(Query::String, name);
            self.pools.push(Pool { name, ..Pool::default() });
            self.pools.len() - 1
        })
    }

    pub fn allocate(
        &mut self,
        context: &mut Context,
        pool_name: u64,
        address: u64,
        size: u64,
        at: Moment,
    ) {
        if self.in_map >= MAX_IN_MAP {
            self.evict();
        }
        let (pool, ticket) = (self.pool(context, pool_name), self.allocations.next_ticket());
        self.allocations.push([
            pool as i64,
            ticket,
            at.time,
            address as i64,
            size as i64,
            at.origin,
            STILL_LIVE,
            0,
        ]);
        self.pools[pool].allocations += 1;
        match self.pools[pool].live.insert(address, ticket) {
            Some(older) => {
                self.close(pool, older, at);
                self.note_double_allocation(context);
            }
            None => self.in_map += 1,
        }
    }

    pub fn free(&mut self, context: &mut Context, pool_name: u64, address: u64, at: Moment) {
        let pool = self.pool(context, pool_name);
        if let Some(ticket) = self.pools[pool].live.remove(&address) {
            self.in_map -= 1;
            self.close(pool, ticket, at);
        } else if self.pools[pool].has_evicted {
            self.unpaired.push([
                pool as i64,
                address as i64,
                self.allocations.next_ticket(),
                at.time,
                at.origin,
            ]);
        } else {
            self.note_unknown_free(context, address);
        }
    }

    /// Frees all of a pool at once.
    pub fn discard(&mut self, pool_name: u64, at: Moment) {
        let Some(&pool) = self.by_name.get(&pool_name) else { return };
        let live = std::mem::take(&mut self.pools[pool].live);
        self.in_map -= live.len();
        live.into_values().for_each(|ticket| self.close(pool, ticket, at));
        if self.pools[pool].has_evicted {
            self.pools[pool].discards.push((self.allocations.next_ticket(), at));
        }
    }

    fn close(&mut self, pool: usize, ticket: i64, at: Moment) {
        self.pools[pool].freed += 1;
        self.allocations.amend(pool as i64, ticket, [at.time, at.origin]);
    }

    fn note_unknown_free(&self, context: &mut Context, address: u64) {
        if address != 0 && !self.unknown_frees_expected {
            context.faults.note(Fault::FreeWithoutAllocation);
        }
    }

    fn note_double_allocation(&self, context: &mut Context) {
        if !self.double_allocations_expected {
            context.faults.note(Fault::DoubleAllocation);
        }
    }

    #[cold]
    fn evict(&mut self) {
        for (position, pool) in (0..).zip(&mut self.pools) {
            pool.has_evicted |= !pool.live.is_empty();
            let mut live: Vec<_> = std::mem::take(&mut pool.live).into_iter().collect();
            live.sort_unstable();
            live.into_iter().for_each(|(address, ticket)| {
                self.unpaired.push([position, address as i64, ticket, STILL_LIVE, 0])
            });
        }
        self.in_map = 0;
    }

    /// Pairs the evicted allocations with their frees.
    pub fn settle(&mut self, context: &mut Context) {
        self.pools.iter_mut().for_each(|pool| pool.live = FxHashMap::default());
        let mut rows = std::mem::replace(&mut self.unpaired, Spool::new(&self.scratch)).into_rows();
        while let Some([pool, address, ticket, time, _]) = rows.next() {
            if time != STILL_LIVE {
                self.note_unknown_free(context, address as u64);
                continue;
            }
            let discards = &self.pools[pool as usize].discards;
            let discard =
                discards.get(discards.partition_point(|&(next, _)| next <= ticket)).copied();
            let next = rows.peek().copied().filter(|next| next[..2] == [pool, address]);
            let next = next.filter(|&[_, _, later, time, _]| {
                discard.is_none_or(|(discarded, at)| {
                    if time == STILL_LIVE { later < discarded } else { time <= at.time }
                })
            });
            match (next, discard) {
                (Some([.., STILL_LIVE, _]), _) => self.note_double_allocation(context),
                (Some([.., time, origin]), _) => {
                    rows.next();
                    self.close(pool as usize, ticket, Moment { time, origin });
                }
                (None, Some((_, at))) => self.close(pool as usize, ticket, at),
                (None, None) => {}
            }
        }
    }

    pub fn write(self, out: &mut Out) -> io::Result<()> {
        out.write(MemoryTotals {
            pools: self.pools.len() as u64,
            allocations: self.allocations.next_ticket() as u64,
        })?;
        let mut rows = self.allocations.into_rows();
        for (position, Pool { name, allocations, freed, .. }) in (0..).zip(self.pools) {
            out.write(MemoryPool { name, allocations, live: allocations - freed, freed })?;
            let mut end =
                MemoryPoolEnd { highest_address: 0, lowest_address: u64::MAX, live_bytes: 0, name };
            while let Some([_, _, time, address, size, origin, freed_at, free_origin]) =
                rows.next_in(position)
            {
                let (address, size, is_live) =
                    (address as u64, size as u64, freed_at == STILL_LIVE);
                end.highest_address = end.highest_address.max(address.saturating_add(size));
                end.lowest_address = end.lowest_address.min(address);
                end.live_bytes = end.live_bytes.saturating_add(if is_live { size } else { 0 });
                out.write(Allocation {
                    address,
                    size,
                    stack: StackId((origin >> 16) as u32),
                    free_stack: StackId((free_origin >> 16) as u32),
                    time,
                    lifetime: if is_live { STILL_LIVE } else { (freed_at - time).max(0) },
                    thread: origin as u16,
                    free_thread: free_origin as u16,
                })?;
            }
            out.write(end)?;
        }
        Ok(())
    }
}
