//! The places in the source that keep figures.

use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock};

use super::ledger::Entered;
use super::thread;

/// What the macros declare, as a `static`, for each zone.
pub struct Site {
    name: Name,
    pub(super) file: &'static str,
    pub(super) line: u32,
    /// Its place in every ledger; 0 until the first visit.
    index: AtomicU32,
}

enum Name {
    Known(&'static str),
    Lazy(fn() -> &'static str),
}

impl Site {
    /// A site with a name.
    pub const fn new(name: &'static str, file: &'static str, line: u32) -> Self {
        Self { name: Name::Known(name), file, line, index: AtomicU32::new(0) }
    }

    /// A site whose name is not a constant. Entering the site never asks for it.
    pub const fn lazy(name: fn() -> &'static str, file: &'static str, line: u32) -> Self {
        Self { name: Name::Lazy(name), file, line, index: AtomicU32::new(0) }
    }

    /// Counts a visit, and times it until the guard is dropped.
    #[inline]
    pub fn enter(&'static self) -> Entered {
        thread::ledger().enter(self, 1)
    }

    /// Times more of a visit that is already counted.
    #[inline]
    pub fn resume(&'static self) -> Entered {
        thread::ledger().enter(self, 0)
    }

    pub(super) fn name(&self) -> &'static str {
        match self.name {
            Name::Known(name) => name,
            Name::Lazy(name) => name(),
        }
    }

    #[inline]
    pub(super) fn index(&self) -> u32 {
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

/// Adds to the saved time of the row for `caller`.
pub fn credit_saving(nanoseconds: u64, caller: &'static Location<'static>) {
    let (site, ledger) = (site_of(caller), thread::ledger());
    let saved = &ledger.account(site).saved_ns;
    saved.set(saved.get().saturating_add(nanoseconds));
    ledger.end_loan_if_idle();
}

fn site_of(caller: &'static Location<'static>) -> &'static Site {
    static SITES: RwLock<BTreeMap<(u32, &str), &Site>> = RwLock::new(BTreeMap::new());
    let (file, line) = (caller.file(), caller.line());
    let known = SITES.read().unwrap_or_else(PoisonError::into_inner).get(&(line, file)).copied();
    known.unwrap_or_else(|| {
        let mut sites = SITES.write().unwrap_or_else(PoisonError::into_inner);
        let new = || &*Box::leak(Box::new(Site::new(crate::cost::HIT_ROW, file, line)));
        sites.entry((line, file)).or_insert_with(new)
    })
}
