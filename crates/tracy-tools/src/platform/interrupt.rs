//! The interrupts that a signal handler has seen.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering::SeqCst};

static COUNT: AtomicU32 = AtomicU32::new(0);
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
    /// The status that a shell reports for it.
    pub fn exit_code(self) -> u8 {
        128 + self.signal as u8
    }
}

/// Who sent a signal.
#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    /// Ctrl-C.
    Terminal,
    #[cfg(unix)]
    Other,
}

/// What to do with a SIGINT or SIGTERM that our parent set to be ignored. An ignored SIGHUP, as under
/// `nohup`, always stays ignored.
#[derive(Clone, Copy, PartialEq)]
pub enum IfIgnored {
    Ignore,
    Catch,
}

/// Runs in a signal handler, so it touches only atomics.
pub fn store(signal: i32, sender: Sender) {
    LAST_SIGNAL.store(signal, SeqCst);
    REACHED_CHILDREN.store(sender == Sender::Terminal, SeqCst);
    COUNT.fetch_add(1, SeqCst);
}

/// The latest one since [`reset`].
pub fn latest() -> Option<Interrupt> {
    let count = COUNT.load(SeqCst);
    (count > 0).then(|| Interrupt {
        signal: LAST_SIGNAL.load(SeqCst),
        reached_children: REACHED_CHILDREN.load(SeqCst),
        is_repeated: count > 1,
    })
}

pub fn reset() {
    COUNT.store(0, SeqCst);
}
