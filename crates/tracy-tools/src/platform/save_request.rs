//! SIGUSR1, which asks a flight recorder to save its window.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

/// The handler stays, so that a request which comes too late does not end us in the middle of the summary. Unless
/// `are_wanted`, it is there only to keep us alive, and a signal that is ignored stays so for our children.
#[cfg_attr(windows, allow(unused_variables))]
pub fn catch_save_requests(are_wanted: bool) {
    IS_REQUESTED.store(false, SeqCst);
    #[cfg(unix)]
    if are_wanted || !super::unix::is_ignored(libc::SIGUSR1) {
        extern "C" fn handle(_: std::ffi::c_int) {
            IS_REQUESTED.store(true, SeqCst);
        }
        super::unix::set_handler(libc::SIGUSR1, Some(handle));
    }
}

/// Whether one has come since the last call.
pub fn take_save_request() -> bool {
    IS_REQUESTED.swap(false, SeqCst)
}
