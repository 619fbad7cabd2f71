//! Leaks two blocks. Between them it makes the crate fill its own tables.

use std::alloc::System;

use tracy_instrument::memory::{Allocator, Pool};
use tracy_instrument::sync::Mutex;
use tracy_instrument::*;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new(System);
static POOL: Pool = Pool::new("pool");
static LOCK: Mutex<()> = Mutex::new(());

fn main() {
    std::mem::forget(std::hint::black_box(vec![0u8; 1001]));
    zone!("zone");
    plot!("plot", 1.0);
    frame!("frame");
    drop(LOCK.lock());
    (1..100).for_each(|address| POOL.allocated(address, 7));
    (1..50).for_each(|address| POOL.freed(address));
    std::mem::forget(std::hint::black_box(vec![0u8; 1002]));
}
