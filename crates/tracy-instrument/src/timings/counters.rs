//! One thread's figures. Only that thread writes them, so plain loads and stores are enough.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::clock::Clock;
use super::site_info::SiteInfo;
use super::storage::{AtomicRef, PagedArray};

/// Aligned so that no two threads write to one pair of cache lines.
#[repr(align(128))]
pub struct ThreadCounters {
    pub is_in_use: AtomicBool,
    /// Acquired by a thread that is already exiting, and to be released once no zone is open.
    pub is_temporary: AtomicBool,
    clock: Clock,
    /// The site whose self time is running.
    innermost: AtomicRef<SiteCounters>,
    /// Visits are numbered from 1, across all threads that use these counters. This is the number
    /// of the innermost one, or 0 if there is none or it is not known.
    innermost_visit: Counter,
    last_visit: Counter,
    /// Visits up to this one were ended by their thread's exit.
    last_abandoned_visit: Counter,
    sites: PagedArray<SiteCounters>,
}

/// One site's figures on one thread.
#[derive(Default)]
#[repr(align(64))]
pub struct SiteCounters {
    pub info: AtomicRef<SiteInfo>,
    pub count: Counter,
    pub total_time: Stopwatch,
    pub self_time: Stopwatch,
    pub saved_ns: Counter,
    open_visits: Counter,
    last_visit: Counter,
}

/// One open zone, and the zone around it.
pub struct Visit {
    pub thread: &'static ThreadCounters,
    pub site: &'static SiteCounters,
    pub number: u64,
    outer_site: Option<&'static SiteCounters>,
    outer_number: u64,
}

impl Default for ThreadCounters {
    fn default() -> Self {
        Self {
            is_in_use: AtomicBool::new(false),
            is_temporary: AtomicBool::new(false),
            clock: Clock::get(),
            innermost: AtomicRef::default(),
            innermost_visit: Counter::default(),
            last_visit: Counter::default(),
            last_abandoned_visit: Counter::default(),
            sites: PagedArray::new(),
        }
    }
}

impl ThreadCounters {
    /// Opens a zone, and adds `count` to its site's count.
    #[inline]
    pub fn enter(&'static self, info: &'static SiteInfo, count: u64) -> Visit {
        let site = self.site(info);
        let outer_site = self.innermost.get();
        let outer_number = self.innermost_visit.get();
        let number = self.last_visit.add(1);
        self.innermost_visit.set(number);
        site.last_visit.set(number);
        site.count.add(count);
        let now = self.clock.ticks();
        if site.open_visits.add(1) == 1 {
            site.total_time.start(now);
        }
        self.switch(outer_site, Some(site), now);
        Visit { thread: self, site, number, outer_site, outer_number }
    }

    /// An outer zone that ended early cleared the number, so this also means that the zone around
    /// this visit is still open.
    #[inline]
    pub fn is_innermost(&self, visit_number: u64) -> bool {
        self.innermost_visit.get() == visit_number
    }

    #[inline]
    pub fn leave_innermost(&self, visit: &Visit) {
        let Visit { site, outer_site, .. } = *visit;
        let now = self.clock.ticks();
        site.leave(now);
        self.switch(Some(site), outer_site, now);
        self.innermost_visit.set(visit.outer_number);
    }

    /// Whether [`Self::end_all`] has ended this visit already.
    pub fn is_abandoned(&self, visit_number: u64) -> bool {
        visit_number <= self.last_abandoned_visit.get()
    }

    /// Self time goes on to the open site that was entered last.
    pub fn leave_out_of_order(&self, site: &SiteCounters) {
        let now = self.clock.ticks();
        site.leave(now);
        let open = self.sites().filter(|site| site.is_open());
        let next = open.max_by_key(|site| site.last_visit.get());
        self.switch(self.innermost.get(), next, now);
        self.innermost_visit.set(0);
    }

    /// Ends the zones whose guards were forgotten, or outlive the thread's use of these counters.
    pub fn end_all(&self) {
        self.innermost_visit.set(0);
        self.last_abandoned_visit.set(self.last_visit.get());
        let Some(innermost) = self.innermost.get() else { return };
        let now = self.clock.ticks();
        self.switch(Some(innermost), None, now);
        for site in self.sites().filter(|site| site.is_open()) {
            site.open_visits.set(0);
            site.total_time.stop(now);
        }
    }

    /// Whether no zone is open.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.innermost.get().is_none()
    }

    #[inline]
    pub fn site(&self, info: &'static SiteInfo) -> &'static SiteCounters {
        let site = self.sites.at(info.index());
        if site.info.get().is_none() {
            site.info.set(Some(info));
        }
        site
    }

    pub fn sites(&self) -> impl Iterator<Item = &'static SiteCounters> {
        self.sites.iter()
    }

    #[inline]
    fn switch(&self, from: Option<&SiteCounters>, to: Option<&'static SiteCounters>, now: u64) {
        if let Some(from) = from {
            from.self_time.stop(now);
        }
        if let Some(to) = to {
            to.self_time.start(now);
        }
        self.innermost.set(to);
    }
}

impl SiteCounters {
    fn is_open(&self) -> bool {
        self.open_visits.get() > 0
    }

    #[inline]
    fn leave(&self, now: u64) {
        if self.open_visits.add(1_u64.wrapping_neg()) == 0 {
            self.total_time.stop(now);
        }
    }
}

/// A number with one writer and any number of readers.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// Wraps, and returns the sum.
    #[inline]
    fn add(&self, amount: u64) -> u64 {
        let sum = self.get().wrapping_add(amount);
        self.set(sum);
        sum
    }
}

/// Twice the sum of its stops less its starts, plus 1 while it runs. Being one word, it can be read
/// from another thread at any moment, running or not.
#[derive(Default)]
pub struct Stopwatch(Counter);

impl Stopwatch {
    #[inline]
    fn start(&self, now: u64) {
        self.0.add(1_u64.wrapping_sub(now << 1));
    }

    #[inline]
    fn stop(&self, now: u64) {
        self.0.add((now << 1).wrapping_sub(1));
    }

    pub fn ticks(&self, clock: &Clock) -> u64 {
        // A word that changed may belong to another moment than `now`, if this thread was
        // descheduled. A zone that changes it every time is too short for that to be likely.
        let mut reading = 0;
        for _ in 0..4 {
            let word = self.0.get();
            reading = word.wrapping_add(if word & 1 == 1 { clock.ticks() << 1 } else { 0 });
            if word & 1 == 0 || self.0.get() == word {
                break;
            }
        }
        (reading as i64 >> 1).max(0) as u64
    }
}
