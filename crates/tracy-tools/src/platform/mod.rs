//! All that differs between operating systems.

mod browser;
pub mod clients;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod timer;
mod tree;

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering::SeqCst};

pub use browser::open_in_browser;
pub use system::{
    adopt_orphans, become_program, catch_interrupts, exit_code, kill, pass_on, reap,
    spawn_detached, terminal_width,
};
pub use timer::has_invariant_timer;
pub use tree::{descendants, descendants_to_stop};

static INTERRUPTS: AtomicU32 = AtomicU32::new(0);
static LAST_SIGNAL: AtomicI32 = AtomicI32::new(0);
static REACHED_CHILDREN: AtomicBool = AtomicBool::new(false);

/// A request to stop: Ctrl-C, SIGINT, SIGTERM or SIGHUP.
#[derive(Clone, Copy)]
pub struct Interrupt {
    pub signal: i32,
    /// It came from the terminal, which sends it to our children too.
    pub reached_children: bool,
    /// It is not the first.
    pub is_repeated: bool,
}

impl Interrupt {
    /// The latest one since [`catch_interrupts`].
    pub fn latest() -> Option<Self> {
        let count = INTERRUPTS.load(SeqCst);
        let (signal, reached_children) = (LAST_SIGNAL.load(SeqCst), REACHED_CHILDREN.load(SeqCst));
        (count > 0).then_some(Self { signal, reached_children, is_repeated: count > 1 })
    }

    pub fn exit_code(self) -> u8 {
        128 + self.signal as u8
    }

    /// Runs in a signal handler, so it touches only atomics.
    fn note(signal: i32, reached_children: bool) {
        LAST_SIGNAL.store(signal, SeqCst);
        REACHED_CHILDREN.store(reached_children, SeqCst);
        INTERRUPTS.fetch_add(1, SeqCst);
    }
}
