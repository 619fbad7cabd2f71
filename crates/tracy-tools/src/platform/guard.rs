//! Catching interrupts for a limited time.
//!
//! Normally a signal ends the process at once. It is caught only while that would lose a recording,
//! orphan a child or leave a temporary file, and the previous handlers come back afterwards. Whoever
//! catches a signal must also act on it: a session reads it from its [`InterruptGuard`], and the
//! functions here end the process once it is safe.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::interrupt::{self, IfIgnored, Interrupt};
use super::system::{self, Handlers};
use super::tree::descendants_to_stop;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Handlers belong to the process, so guards that overlap share them.
struct Shared {
    guards: usize,
    handlers: Option<Handlers>,
}

static SHARED: Mutex<Shared> = Mutex::new(Shared { guards: 0, handlers: None });

fn shared() -> MutexGuard<'static, Shared> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While one exists, an interrupt shows in [`Self::latest`] and does not end the process.
pub struct InterruptGuard(());

impl InterruptGuard {
    /// For a recording. A script's `recorder &` starts with SIGINT ignored, and is still stopped with
    /// `kill -INT`, as upstream's capture program is.
    pub fn install() -> Self {
        Self::with(IfIgnored::Catch)
    }

    fn with(if_ignored: IfIgnored) -> Self {
        let mut shared = shared();
        if shared.guards == 0 {
            interrupt::reset();
            shared.handlers = Some(Handlers::install(if_ignored));
        }
        shared.guards += 1;
        Self(())
    }

    pub fn latest(&self) -> Option<Interrupt> {
        interrupt::latest()
    }

    /// Restores the handlers, and only then looks for an interrupt, so that none is lost in between.
    #[must_use]
    pub fn release(self) -> Option<Interrupt> {
        drop(self);
        interrupt::latest()
    }
}

impl Drop for InterruptGuard {
    fn drop(&mut self) {
        let mut shared = shared();
        shared.guards -= 1;
        if shared.guards == 0 {
            shared.handlers = None;
        }
    }
}

/// Runs `work`. On an interrupt, another thread calls `clean_up` and then ends the process as the signal
/// would have, wherever `work` is. A second interrupt does not wait for `clean_up`.
pub fn clean_up_on_interrupt<T>(
    clean_up: impl FnOnce(Interrupt) + Send,
    work: impl FnOnce() -> T,
) -> T {
    let guard = InterruptGuard::with(IfIgnored::Ignore);
    std::thread::scope(|scope| {
        // Nothing is sent. The sender is dropped when `work` ends, which wakes the watcher.
        let (_working, work_ended) = mpsc::channel::<()>();
        let watch = move || {
            while work_ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if guard.latest().is_some() {
                    break;
                }
            }
            // Kept during the clean-up, since the same event may deliver another signal.
            let mut guard = Some(guard);
            let caught = interrupt::latest().or_else(|| guard.take()?.release());
            if let Some(interrupt) = caught {
                run_unless_repeated(|| clean_up(interrupt));
                exit_by(interrupt);
            }
        };
        // If no thread can be started, the guard is dropped and a signal ends the process at once.
        let _ = std::thread::Builder::new().name("interrupts".into()).spawn_scoped(scope, watch);
        work()
    })
}

/// Runs `clean_up`, but ends the process at once on a second interrupt.
fn run_unless_repeated(clean_up: impl FnOnce()) {
    std::thread::scope(|scope| {
        let (_cleaning, cleaned) = mpsc::channel::<()>();
        let watch = move || {
            while cleaned.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Some(interrupt) = interrupt::latest().filter(|latest| latest.is_repeated) {
                    exit_by(interrupt);
                }
            }
        };
        let _ = std::thread::Builder::new().spawn_scoped(scope, watch);
        clean_up();
    });
}

/// Ends the process as the signal would have, whichever guards exist.
fn exit_by(interrupt: Interrupt) -> ! {
    shared().handlers = None;
    system::exit_by(interrupt)
}

/// Runs `work`, which starts other programs. An interrupt ends them along with this process.
pub fn forward_interrupts<T>(work: impl FnOnce() -> T) -> T {
    forward_interrupts_and(|| {}, work)
}

/// As [`forward_interrupts`], and an interrupt also calls `clean_up`.
pub fn forward_interrupts_and<T>(clean_up: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    let forward = |interrupt| {
        // `work` went on for a moment, and a program that it started then has missed the terminal's signal.
        let interrupt = Interrupt { reached_children: false, ..interrupt };
        for process in descendants_to_stop() {
            system::forward(interrupt, process);
        }
        clean_up();
    };
    clean_up_on_interrupt(forward, work)
}

/// Runs `work` to its end before an interrupt ends the process.
pub fn postpone_interrupts<T>(work: impl FnOnce() -> T) -> T {
    let (working, work_ended) = mpsc::channel::<()>();
    clean_up_on_interrupt(
        move |_| _ = work_ended.recv(),
        || {
            let _working = working;
            work()
        },
    )
}
