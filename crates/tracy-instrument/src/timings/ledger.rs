//! One thread's figures. Only that thread writes them, so plain loads and stores are enough.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::clock::Clock;
use super::site::Site;
use super::storage::{Link, Pages};
use super::thread;

/// Aligned so that no two threads write to one pair of cache lines.
#[repr(align(128))]
pub struct Ledger {
    pub is_taken: AtomicBool,
    /// Taken by a thread that is already ending: given back as soon as no zone is open.
    pub is_on_loan: AtomicBool,
    clock: Clock,
    /// The account whose self time is running.
    innermost: Link<Account>,
    /// Visits are numbered from 1, on through every thread that takes this ledger. This is the
    /// number of the innermost one, or 0 if there is none or it is not known.
    innermost_visit: Word,
    last_visit: Word,
    /// Visits up to this one were ended by their thread's exit.
    last_abandoned_visit: Word,
    accounts: Pages<Account>,
}

/// One site's figures on one thread.
#[derive(Default)]
#[repr(align(64))]
pub struct Account {
    pub site: Link<Site>,
    pub count: Word,
    pub total: Stopwatch,
    pub own: Stopwatch,
    pub saved_ns: Word,
    open_visits: Word,
    last_visit: Word,
}

/// An open zone, which ends when this is dropped.
#[must_use]
pub struct Entered {
    ledger: &'static Ledger,
    account: &'static Account,
    visit: u64,
    outer: Option<&'static Account>,
    outer_visit: u64,
    not_send: PhantomData<*mut ()>,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            is_on_loan: AtomicBool::new(false),
            clock: Clock::get(),
            innermost: Link::default(),
            innermost_visit: Word::default(),
            last_visit: Word::default(),
            last_abandoned_visit: Word::default(),
            accounts: Pages::new(),
        }
    }
}

impl Ledger {
    #[inline]
    pub fn enter(&'static self, site: &'static Site, count: u64) -> Entered {
        let account = self.account(site);
        let (outer, outer_visit) = (self.innermost.get(), self.innermost_visit.get());
        let visit = self.last_visit.add(1);
        self.innermost_visit.set(visit);
        account.last_visit.set(visit);
        account.count.add(count);
        let now = self.clock.ticks();
        if account.open_visits.add(1) == 1 {
            account.total.start(now);
        }
        self.switch(outer, Some(account), now);
        Entered { ledger: self, account, visit, outer, outer_visit, not_send: PhantomData }
    }

    #[inline]
    pub fn account(&self, site: &'static Site) -> &'static Account {
        let account = self.accounts.at(site.index());
        if account.site.get().is_none() {
            account.site.set(Some(site));
        }
        account
    }

    pub fn accounts(&self) -> impl Iterator<Item = &'static Account> {
        self.accounts.iter()
    }

    /// Ends the zones whose guards were forgotten, or outlive the thread's hold on the ledger.
    pub fn end_all(&self) {
        self.innermost_visit.set(0);
        self.last_abandoned_visit.set(self.last_visit.get());
        let Some(innermost) = self.innermost.get() else { return };
        let now = self.clock.ticks();
        self.switch(Some(innermost), None, now);
        for account in self.accounts().filter(|account| account.is_open()) {
            account.open_visits.set(0);
            account.total.stop(now);
        }
    }

    #[inline]
    fn switch(&self, from: Option<&Account>, to: Option<&'static Account>, now: u64) {
        if let Some(from) = from {
            from.own.stop(now);
        }
        if let Some(to) = to {
            to.own.start(now);
        }
        self.innermost.set(to);
    }

    /// Self time goes on to the open site that was entered last.
    #[cold]
    fn leave_out_of_order(&self, account: &Account, visit: u64) {
        if visit <= self.last_abandoned_visit.get() {
            return;
        }
        let now = self.clock.ticks();
        account.leave(now);
        let open = self.accounts().filter(|account| account.is_open());
        let next = open.max_by_key(|account| account.last_visit.get());
        self.switch(self.innermost.get(), next, now);
        self.innermost_visit.set(0);
        self.end_loan_if_idle();
    }

    #[inline]
    pub fn end_loan_if_idle(&self) {
        if self.is_on_loan.load(Relaxed) && self.innermost.get().is_none() {
            thread::give_back();
        }
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        let Self { ledger, account, visit, outer, .. } = *self;
        // An outer zone that ended early cleared the number, so a match means that `outer` is open.
        if ledger.innermost_visit.get() != visit {
            return ledger.leave_out_of_order(account, visit);
        }
        let now = ledger.clock.ticks();
        account.leave(now);
        ledger.switch(Some(account), outer, now);
        ledger.innermost_visit.set(self.outer_visit);
        ledger.end_loan_if_idle();
    }
}

impl Account {
    fn is_open(&self) -> bool {
        self.open_visits.get() > 0
    }

    #[inline]
    fn leave(&self, now: u64) {
        if self.open_visits.add(1_u64.wrapping_neg()) == 0 {
            self.total.stop(now);
        }
    }
}

/// A number with one writer and any readers.
#[derive(Default)]
pub struct Word(AtomicU64);

impl Word {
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
pub struct Stopwatch(Word);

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
