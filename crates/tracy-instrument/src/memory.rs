//! Allocations in the trace: those of the global allocator, and those of pools that you manage.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::sync::Mutex;

use crate::overhead::{Unreported, is_reported};
use crate::{ENABLED, client, lock_ignoring_poison};

/// Reports every allocation of the allocator that it wraps.
///
/// ```
/// use std::alloc::System;
/// use tracy_instrument::memory::Allocator;
///
/// #[global_allocator]
/// static ALLOCATOR: Allocator = Allocator::new(System).with_stack(16);
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct Allocator<A = System> {
    inner: A,
    stack: u16,
}

impl<A> Allocator<A> {
    /// Wraps an allocator.
    pub const fn new(inner: A) -> Self {
        Self { inner, stack: 0 }
    }

    /// Adds a call stack of about `frames` frames to each event. That is far slower.
    #[must_use]
    pub const fn with_stack(mut self, frames: u16) -> Self {
        self.stack = frames;
        self
    }

    #[inline]
    fn report(&self, block: *mut u8, size: usize) -> *mut u8 {
        if !block.is_null() && is_reported() {
            client::allocated(block.addr(), size, self.stack);
        }
        block
    }

    #[inline]
    fn report_free(&self, block: *mut u8) {
        if is_reported() {
            client::freed(block.addr(), self.stack);
        }
    }
}

// A free is reported before it happens, as another thread may then be given the address.
#[allow(unsafe_code)]
// SAFETY: every request goes unchanged to the inner allocator, and reporting does not allocate.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises hold for the inner allocator.
        self.report(unsafe { self.inner.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        self.report(unsafe { self.inner.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.report_free(block);
        // SAFETY: as in `alloc`.
        unsafe { self.inner.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.report_free(block);
        // SAFETY: as in `alloc`.
        let moved = unsafe { self.inner.realloc(block, layout, size) };
        if moved.is_null() {
            self.report(block, layout.size());
        }
        self.report(moved, size)
    }
}

/// Memory with a graph of its own, such as an arena or a GPU heap. Pools with one name are one pool.
///
/// ```
/// use tracy_instrument::memory::Pool;
///
/// static TEXTURES: Pool = Pool::new("textures");
/// TEXTURES.allocated(0x1000, 4096);
/// TEXTURES.freed(0x1000);
/// ```
///
/// It keeps a list of live addresses on the heap, so do not call it from the global allocator.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    name: &'static str,
    stack: u16,
}

impl Pool {
    /// Names a pool.
    pub const fn new(name: &'static str) -> Self {
        Self { name, stack: 0 }
    }

    /// Adds a call stack of about `frames` frames to each event.
    #[must_use]
    pub const fn with_stack(self, frames: u16) -> Self {
        Self { stack: frames, ..self }
    }

    /// Reports a block. The address is any number but 0; it replaces a live block at that address.
    #[inline]
    pub fn allocated(&self, address: usize, size: usize) {
        self.with_live(|name, live| {
            if !live.insert(address) {
                client::freed_in(name, address, self.stack);
            }
            client::allocated_in(name, address, size, self.stack);
        });
    }

    /// Reports the end of a block. An address with no live block is ignored.
    #[inline]
    pub fn freed(&self, address: usize) {
        self.with_live(|name, live| {
            if live.remove(&address) {
                client::freed_in(name, address, self.stack);
            }
        });
    }

    /// Reports the end of every block, as when an arena is reset.
    #[inline]
    pub fn clear(&self) {
        self.with_live(|name, live| {
            std::mem::take(live).into_iter().for_each(|at| client::freed_in(name, at, 0));
        });
    }

    /// Tracy's own recorder stops at the first unmatched free or repeated allocation.
    #[inline]
    fn with_live(&self, report: impl FnOnce(&'static CStr, &mut BTreeSet<usize>)) {
        static POOLS: Mutex<BTreeMap<&str, (&CStr, BTreeSet<usize>)>> = Mutex::new(BTreeMap::new());
        if ENABLED {
            let _unreported = Unreported::begin();
            let mut pools = lock_ignoring_poison(&POOLS);
            let (name, live) = (pools.entry(self.name))
                .or_insert_with(|| (client::leak_c_string(self.name), BTreeSet::new()));
            report(name, live);
        }
    }
}
