//! The programs that we start for our own use, such as upstream's capture program.
//!
//! A recording adopts the orphans of its command, and must collect them when they exit. A helper is our
//! child too, but collecting it would take its exit status from the thread that waits for it.

use std::io;
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::system;

static HELPERS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn helpers() -> MutexGuard<'static, Vec<u32>> {
    HELPERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child that [`reap_orphan`] leaves alone until this is dropped.
pub struct Helper(Child);

impl Helper {
    /// The terminal's Ctrl-C does not reach it.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // Locked first, since it may exit before its id is known here.
        let mut helpers = helpers();
        let child = system::spawn_detached(command)?;
        helpers.push(child.id());
        Ok(Self(child))
    }
}

impl Deref for Helper {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl DerefMut for Helper {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        helpers().retain(|&process| process != self.0.id());
    }
}

/// Collects a child that has exited, unless it is a helper.
pub fn reap_orphan(process: u32) {
    let helpers = helpers();
    if !helpers.contains(&process) {
        system::reap(process);
    }
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn a_helper_keeps_its_exit_status_and_another_child_is_reaped() {
    let state = |process: u32| super::procfs::read(format!("/proc/{process}/stat"));
    let start = || Helper::spawn(Command::new("sh").args(["-c", "exit 7"])).unwrap();
    let mut kept = start();
    let dropped = start().id();
    for process in [kept.id(), dropped] {
        test_support::wait_until("it has exited", || state(process).contains(") Z"));
        reap_orphan(process);
    }
    assert_eq!(kept.wait().unwrap().code(), Some(7));
    assert_eq!(state(dropped), "");
}
