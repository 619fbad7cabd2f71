//! The places in the source that keep figures, and the guard of an open zone.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::{PoisonError, RwLock};

use super::counters::{SiteCounters, ThreadCounters, Visit};
use super::site_info::{Name, SiteInfo};
use super::thread;

/// What the macros declare, as a `static`, for each zone.
pub struct Site(SiteInfo);

impl Site {
    /// A site with a name.
    pub const fn new(name: &'static str, file: &'static str, line: u32) -> Self {
        Self(SiteInfo::new(Name::Known(name), file, line))
    }

    /// A site whose name is not a constant. Entering the site never asks for it.
    pub const fn lazy(name: fn() -> &'static str, file: &'static str, line: u32) -> Self {
        Self(SiteInfo::new(Name::Lazy(name), file, line))
    }

    /// Counts a visit, and times it until the guard is dropped.
    #[inline]
    pub fn enter(&'static self) -> Entered {
        Entered::new(&self.0, 1)
    }

    /// Times more of a visit that is already counted.
    #[inline]
    pub fn resume(&'static self) -> Entered {
        Entered::new(&self.0, 0)
    }
}

/// An open zone, which ends when this is dropped.
#[must_use]
pub struct Entered {
    visit: Visit,
    not_send: PhantomData<*mut ()>,
}

impl Entered {
    #[inline]
    fn new(site: &'static SiteInfo, count: u64) -> Self {
        Self { visit: thread::counters().enter(site, count), not_send: PhantomData }
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        let Visit { thread: counters, site, number, .. } = self.visit;
        if !counters.is_innermost(number) {
            return leave_out_of_order(counters, site, number);
        }
        counters.leave_innermost(&self.visit);
        thread::release_if_temporary(counters);
    }
}

/// It takes the visit's fields, not its address, so that the usual path keeps them in registers.
#[cold]
fn leave_out_of_order(counters: &ThreadCounters, site: &SiteCounters, visit_number: u64) {
    if !counters.is_abandoned(visit_number) {
        counters.leave_out_of_order(site);
        thread::release_if_temporary(counters);
    }
}

/// Adds to the saved time of the row for `caller`, which is created as `name` on first use.
pub fn add_saved_time(name: &'static str, caller: &'static Location<'static>, nanoseconds: u64) {
    let site = site_of(name, caller);
    let counters = thread::counters();
    let saved = &counters.site(site).saved_ns;
    saved.set(saved.get().saturating_add(nanoseconds));
    thread::release_if_temporary(counters);
}

fn site_of(name: &'static str, caller: &'static Location<'static>) -> &'static SiteInfo {
    static SITES: RwLock<BTreeMap<(u32, &str), &SiteInfo>> = RwLock::new(BTreeMap::new());
    let key = (caller.line(), caller.file());
    let known = SITES.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
    known.unwrap_or_else(|| {
        let _unreported = crate::overhead::Unreported::begin();
        let mut sites = SITES.write().unwrap_or_else(PoisonError::into_inner);
        let new = || SiteInfo::new(Name::Known(name), caller.file(), caller.line());
        sites.entry(key).or_insert_with(|| Box::leak(Box::new(new())))
    })
}
