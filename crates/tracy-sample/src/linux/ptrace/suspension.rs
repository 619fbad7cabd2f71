//! Puts off Ctrl-Z until we hold no thread. One that we held would stay stopped for as long as we do.
#![allow(unsafe_code, reason = "neither std nor rustix sets a signal's handler")]

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_WANTED: AtomicBool = AtomicBool::new(false);

pub struct Suspension(());

impl Suspension {
    /// `None` if the signal would not have stopped us.
    pub fn catch() -> Option<Self> {
        match set_handler(our_handler()) {
            libc::SIG_DFL => Some(Self(())),
            other => {
                set_handler(other);
                None
            }
        }
    }

    /// Stops this process if that has been asked for, and returns once it goes on.
    pub fn allow(&self) {
        if IS_WANTED.load(SeqCst) {
            restore();
            set_handler(our_handler());
        }
    }
}

impl Drop for Suspension {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    set_handler(libc::SIG_DFL);
    if IS_WANTED.swap(false, SeqCst) {
        // SAFETY: the signal has no handler now, so no code runs.
        unsafe { libc::raise(libc::SIGTSTP) };
    }
}

fn our_handler() -> libc::sighandler_t {
    extern "C" fn note(_: c_int) {
        IS_WANTED.store(true, SeqCst);
    }
    note as extern "C" fn(c_int) as libc::sighandler_t
}

/// Returns the one before.
fn set_handler(handler: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: our handler only sets an atomic, and any other was installed before.
    unsafe { libc::signal(libc::SIGTSTP, handler) }
}
