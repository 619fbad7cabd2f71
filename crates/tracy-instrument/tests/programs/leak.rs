//! Leaks two blocks. Between them it makes the crate fill its own tables, and format texts.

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
    let number = std::hint::black_box(7);
    zone_name!("item {number}");
    zone_text!("{number} rows");
    message!("step {number} of a text that makes its buffer grow");
    plot!("plot", 1.0);
    frame!("frame");
    drop(LOCK.lock());
    (1..100).for_each(|address| POOL.allocated(address, 7));
    (1..50).for_each(|address| POOL.freed(address));
    std::mem::forget(std::hint::black_box(vec![0u8; 1002]));
}
