//! Keeps this crate's own tables out of the memory that the global allocator reports.

use std::cell::Cell;

use crate::ENABLED;

thread_local! {
    static IS_UNREPORTED: Cell<bool> = const { Cell::new(false) };
}

/// While it lives, this thread's allocations and frees are not reported.
///
/// Tracy needs them to pair up. So what is allocated under one is freed under one, or never.
pub struct Unreported {
    was: bool,
}

impl Unreported {
    #[inline]
    pub fn begin() -> Self {
        Self { was: ENABLED && IS_UNREPORTED.replace(true) }
    }
}

impl Drop for Unreported {
    #[inline]
    fn drop(&mut self) {
        if ENABLED {
            IS_UNREPORTED.set(self.was);
        }
    }
}

#[inline]
pub fn is_reported() -> bool {
    ENABLED && !IS_UNREPORTED.get()
}
