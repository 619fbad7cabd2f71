//! The buffer that the kernel fills and we empty.
#![allow(unsafe_code, reason = "it is memory that the kernel shares with us")]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering};

use perf_event_open_sys::bindings::perf_event_mmap_page;

pub struct Ring {
    /// A page of control fields, and then the records.
    start: *mut u8,
    page_bytes: usize,
    /// A power of two.
    data_bytes: usize,
}

impl Ring {
    pub fn map(event: &File, data_bytes: usize) -> io::Result<Self> {
        let page_bytes = rustix::param::page_size();
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choice changes no memory that is in use.
        let start = unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                page_bytes + data_bytes,
                access,
                libc::MAP_SHARED,
                event.as_raw_fd(),
                0,
            )
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, io::Error::last_os_error()));
        }
        Ok(Self { start: start.cast(), page_bytes, data_bytes })
    }

    /// Where the kernel writes next, and where we read next. Both only grow.
    fn positions(&self) -> (&AtomicU64, &AtomicU64) {
        let page = self.start.cast::<perf_event_mmap_page>();
        // SAFETY: both fields are aligned, live as long as `self`, and are only used atomically.
        unsafe {
            (
                AtomicU64::from_ptr(&raw mut (*page).data_head),
                AtomicU64::from_ptr(&raw mut (*page).data_tail),
            )
        }
    }

    pub fn unread_bytes(&self) -> usize {
        let (head, tail) = self.positions();
        (head.load(Ordering::Acquire).wrapping_sub(tail.load(Ordering::Relaxed)) as usize)
            .min(self.data_bytes)
    }

    pub fn is_half_full(&self) -> bool {
        self.unread_bytes() > self.data_bytes / 2
    }

    /// Fills `buffer` with unread bytes, from `offset` on. Returns whether there are that many.
    pub fn peek(&self, offset: usize, buffer: &mut [u8]) -> bool {
        if offset + buffer.len() > self.unread_bytes() {
            return false;
        }
        let position =
            (self.positions().1.load(Ordering::Relaxed) as usize + offset) % self.data_bytes;
        let (first, wrapped) = buffer.split_at_mut(buffer.len().min(self.data_bytes - position));
        // SAFETY: both parts lie in the mapping, and the kernel leaves unread bytes alone.
        unsafe {
            let data = self.start.add(self.page_bytes);
            data.add(position).copy_to_nonoverlapping(first.as_mut_ptr(), first.len());
            data.copy_to_nonoverlapping(wrapped.as_mut_ptr(), wrapped.len());
        }
        true
    }

    /// Gives the first `count` unread bytes back to the kernel.
    pub fn consume(&mut self, count: usize) {
        self.positions().1.fetch_add(count.min(self.unread_bytes()) as u64, Ordering::Release);
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no reference into it outlives `self`.
        unsafe { libc::munmap(self.start.cast(), self.page_bytes + self.data_bytes) };
    }
}
