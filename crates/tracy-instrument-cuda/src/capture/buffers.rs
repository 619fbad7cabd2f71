//! The memory that CUPTI writes its records to.
//!
//! CUPTI adds a record at each launch, and keeps a buffer until all work in it has finished. On a
//! GPU that is always busy, that is only after the buffer is full. A forced flush is no way out, as
//! it loses the unfinished records. So buffers are small: one record each, and more only while many
//! are waiting, which is when the cost of a buffer would show.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A new buffer takes one more record for each this many that CUPTI holds.
const HELD_PER_RECORD: usize = 8;
const MAX_RECORDS: usize = 256;
/// About twice the largest record, which is a kernel's.
const BYTES_PER_RECORD: usize = 512;
/// What CUPTI asks for.
const ALIGNMENT: usize = 8;

static HELD: AtomicUsize = AtomicUsize::new(0);

pub struct Buffer {
    /// Null if there is no memory.
    pub data: *mut u8,
    pub size: usize,
    pub max_records: usize,
}

pub fn allocate() -> Buffer {
    let max_records = (1 + HELD.load(Relaxed) / HELD_PER_RECORD).min(MAX_RECORDS);
    let size = max_records * BYTES_PER_RECORD;
    // SAFETY: the size is small and not 0, and the alignment is a power of two.
    let data = unsafe { System.alloc_zeroed(Layout::from_size_align_unchecked(size, ALIGNMENT)) };
    if data.is_null() {
        return Buffer { data, size: 0, max_records: 0 };
    }
    HELD.fetch_add(1, Relaxed);
    Buffer { data, size, max_records }
}

/// # Safety
/// `data` and `size` are those of a buffer from [`allocate`], which is not used again.
pub unsafe fn free(data: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { System.dealloc(data, Layout::from_size_align_unchecked(size, ALIGNMENT)) };
    HELD.fetch_sub(1, Relaxed);
}
