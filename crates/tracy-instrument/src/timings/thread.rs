//! Which thread has which ledger. A new thread takes over an ended one's, figures and all.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::ledger::Ledger;
use super::storage::Pages;

pub static LEDGERS: Pages<Ledger> = Pages::new();

thread_local! {
    /// It has no destructor, so it can be read for as long as the thread runs.
    static LEDGER: Cell<Option<&'static Ledger>> = const { Cell::new(None) };
    static AT_EXIT: GiveBack = const { GiveBack };
}

#[inline]
pub fn ledger() -> &'static Ledger {
    LEDGER.get().unwrap_or_else(take)
}

#[cold]
fn take() -> &'static Ledger {
    let mut index = 1;
    let ledger = loop {
        let ledger = LEDGERS.at(index);
        if !ledger.is_taken.load(Relaxed) && !ledger.is_taken.swap(true, Acquire) {
            break ledger;
        }
        index += 1;
    };
    // Set first: registering the destructor may allocate, and so enter a zone.
    LEDGER.set(Some(ledger));
    ledger.is_on_loan.store(AT_EXIT.try_with(|_| ()).is_err(), Relaxed);
    ledger
}

#[cold]
pub fn give_back() {
    if let Some(ledger) = LEDGER.take() {
        ledger.end_all();
        ledger.is_on_loan.store(false, Relaxed);
        ledger.is_taken.store(false, Release);
    }
}

struct GiveBack;

impl Drop for GiveBack {
    fn drop(&mut self) {
        give_back();
    }
}

#[test]
fn ended_threads_leave_their_ledgers_to_new_ones() {
    static SITE: super::Site = super::Site::new("reuse", file!(), line!());
    struct Late;
    impl Drop for Late {
        fn drop(&mut self) {
            drop(SITE.enter());
        }
    }
    thread_local!(static EARLIER: Late = const { Late });
    thread_local!(static LATER: Late = const { Late });
    for _ in 0..200 {
        let visit = || EARLIER.with(|_| (drop(SITE.enter()), LATER.with(|_| ())));
        std::thread::spawn(visit).join().unwrap();
    }
    assert!(LEDGERS.iter().count() < 64);
    assert_eq!(super::snapshot().zone("reuse").unwrap().count(), 600);
}
