//! What identifies a zone's place in the source.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

pub struct SiteInfo {
    name: Name,
    pub file: &'static str,
    pub line: u32,
    /// Its index in every thread's counters; 0 until the first visit.
    index: AtomicU32,
}

pub enum Name {
    Known(&'static str),
    Lazy(fn() -> &'static str),
}

impl SiteInfo {
    pub const fn new(name: Name, file: &'static str, line: u32) -> Self {
        Self { name, file, line, index: AtomicU32::new(0) }
    }

    pub fn name(&self) -> &'static str {
        match self.name {
            Name::Known(name) => name,
            Name::Lazy(name) => name(),
        }
    }

    #[inline]
    pub fn index(&self) -> u32 {
        match self.index.load(Relaxed) {
            0 => self.assign_index(),
            index => index,
        }
    }

    #[cold]
    fn assign_index(&self) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let fresh = NEXT.fetch_add(1, Relaxed);
        self.index.compare_exchange(0, fresh, Relaxed, Relaxed).err().unwrap_or(fresh)
    }
}
