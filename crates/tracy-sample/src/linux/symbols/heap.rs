#![allow(unsafe_code, reason = "neither std nor rustix shrinks the heap")]

/// Gives freed memory back to the system. glibc keeps it for the thread that had it, where no other can use it.
pub fn shrink() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only free pages.
    unsafe {
        libc::malloc_trim(0);
    }
}
