//! Waiting for a condition, which tests do instead of sleeping.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

/// Only turns a hang into a failure. A command may first have to wait for other tests' builds.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Polls until there is a value. `event` completes "timed out waiting until ...".
#[track_caller]
pub fn wait_for<T>(event: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting until {event}\n{}", processes());
        thread::sleep(POLL_INTERVAL);
    }
}

/// Polls until `condition` holds.
#[track_caller]
pub fn wait_until(event: &str, mut condition: impl FnMut() -> bool) {
    wait_for(event, || condition().then_some(()));
}

/// Who waits for what. A rare hang may not come again, so its one log must tell.
fn processes() -> String {
    let threads = cfg!(target_os = "linux").then_some("-L");
    let listing =
        Command::new("ps").args(threads).args(["-A", "-o", "pid,ppid,stat,wchan,comm"]).output();
    listing.map(|ps| String::from_utf8_lossy(&ps.stdout).into()).unwrap_or_default()
}
