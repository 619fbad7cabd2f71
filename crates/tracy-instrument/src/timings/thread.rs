//! Which thread has which counters.
//!
//! A new thread takes over those of a thread that has exited, and adds to their figures. So memory
//! grows with the number of threads that run at once, and no figures are lost.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::counters::ThreadCounters;
use super::storage::PagedArray;

pub static ALL_COUNTERS: PagedArray<ThreadCounters> = PagedArray::new();

thread_local! {
    /// It has no destructor, so it can be read for as long as the thread runs.
    static COUNTERS: Cell<Option<&'static ThreadCounters>> = const { Cell::new(None) };
    static AT_EXIT: ReleaseOnDrop = const { ReleaseOnDrop };
}

/// This thread's counters.
#[inline]
pub fn counters() -> &'static ThreadCounters {
    COUNTERS.get().unwrap_or_else(acquire)
}

#[cold]
fn acquire() -> &'static ThreadCounters {
    let mut index = 1;
    let counters = loop {
        let counters = ALL_COUNTERS.at(index);
        if !counters.is_in_use.load(Relaxed) && !counters.is_in_use.swap(true, Acquire) {
            break counters;
        }
        index += 1;
    };
    // Set first: registering the destructor may allocate, and so enter a zone.
    COUNTERS.set(Some(counters));
    let is_exiting = AT_EXIT.try_with(|_| ()).is_err();
    counters.is_temporary.store(is_exiting, Relaxed);
    counters
}

/// A thread that is exiting has no destructor left to run, so its last zone releases its counters.
#[inline]
pub fn release_if_temporary(counters: &ThreadCounters) {
    if counters.is_temporary.load(Relaxed) && counters.is_idle() {
        release();
    }
}

#[cold]
fn release() {
    if let Some(counters) = COUNTERS.take() {
        counters.end_all();
        counters.is_temporary.store(false, Relaxed);
        counters.is_in_use.store(false, Release);
    }
}

struct ReleaseOnDrop;

impl Drop for ReleaseOnDrop {
    fn drop(&mut self) {
        release();
    }
}
