//! The interrupts that a signal handler has seen.
//!
//! One event often delivers several signals. `timeout` signals its child and then its group, a closed
//! terminal sends a hangup through both the shell and the kernel, systemd follows SIGTERM with SIGHUP, and
//! a wrapper passes on the Ctrl-C that we got too. None of these may count as the user asking again.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// A signal that follows the first within this time comes from the same event.
const SAME_EVENT: Duration = Duration::from_millis(500);
/// The numbers are the same on every Unix, and stand for the console's events on Windows.
pub const SIGHUP: i32 = 1;
pub const SIGINT: i32 = 2;

/// What [`store`] measures times from.
static EPOCH: OnceLock<Instant> = OnceLock::new();
static SEEN: Seen = Seen::new();

/// A request to stop: Ctrl-C, SIGINT, SIGTERM or SIGHUP.
#[derive(Clone, Copy)]
pub struct Interrupt {
    pub signal: i32,
    /// It came from the terminal, which sends it to our children too.
    pub reached_children: bool,
    /// The user has asked a second time.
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
    Other,
}

/// What to do with a SIGINT or SIGTERM that our parent set to be ignored. An ignored SIGHUP, as under
/// `nohup`, always stays ignored.
#[derive(Clone, Copy, PartialEq)]
pub enum IfIgnored {
    Ignore,
    Catch,
}

/// Runs in a signal handler, so it only reads the clock and touches atomics.
pub fn store(signal: i32, sender: Sender) {
    SEEN.add(signal, sender, EPOCH.get().map(Instant::elapsed).unwrap_or_default());
}

/// The latest one since [`reset`]. A hangup does not replace another signal.
pub fn latest() -> Option<Interrupt> {
    SEEN.latest()
}

/// Call this before a handler is installed.
pub fn reset() {
    EPOCH.get_or_init(Instant::now);
    SEEN.clear();
}

struct Seen {
    /// 0 until there is one.
    signal: AtomicI32,
    /// When the first signal other than a hangup came.
    first_ms: AtomicU64,
    has_ctrl_c: AtomicBool,
    is_repeated: AtomicBool,
}

impl Seen {
    const NEVER: u64 = u64::MAX;

    const fn new() -> Self {
        Self {
            signal: AtomicI32::new(0),
            first_ms: AtomicU64::new(Self::NEVER),
            has_ctrl_c: AtomicBool::new(false),
            is_repeated: AtomicBool::new(false),
        }
    }

    fn clear(&self) {
        self.signal.store(0, SeqCst);
        self.first_ms.store(Self::NEVER, SeqCst);
        self.has_ctrl_c.store(false, SeqCst);
        self.is_repeated.store(false, SeqCst);
    }

    fn add(&self, signal: i32, sender: Sender, time: Duration) {
        // Nobody is left to be impatient, and a shell may take any time to pass it on.
        if signal == SIGHUP {
            let _ = self.signal.compare_exchange(0, SIGHUP, SeqCst, SeqCst);
            return;
        }
        let now_ms = time.as_millis() as u64;
        let first_ms = self.first_ms.fetch_min(now_ms, SeqCst);
        let is_late = Duration::from_millis(now_ms.saturating_sub(first_ms)) >= SAME_EVENT;
        // A terminal sends one signal for each press, however quick.
        let is_second_press = sender == Sender::Terminal && self.has_ctrl_c.swap(true, SeqCst);
        self.is_repeated.fetch_or(is_late || is_second_press, SeqCst);
        self.signal.store(signal, SeqCst);
    }

    fn latest(&self) -> Option<Interrupt> {
        let signal = self.signal.load(SeqCst);
        (signal != 0).then(|| Interrupt {
            signal,
            reached_children: signal == SIGINT && self.has_ctrl_c.load(SeqCst),
            is_repeated: self.is_repeated.load(SeqCst),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Sender::{Other, Terminal};
    use super::*;

    const SIGTERM: i32 = 15;

    /// Each signal comes with its time in milliseconds.
    fn after(signals: &[(i32, Sender, u64)]) -> Interrupt {
        let seen = Seen::new();
        for &(signal, sender, time) in signals {
            seen.add(signal, sender, Duration::from_millis(time));
        }
        seen.latest().unwrap()
    }

    #[test]
    fn the_signals_of_one_event_count_once() {
        for (signals, expected) in [
            (&[(SIGTERM, Other, 7000), (SIGTERM, Other, 7100)][..], SIGTERM),
            (&[(SIGHUP, Other, 0), (SIGHUP, Other, 9000)], SIGHUP),
            (&[(SIGTERM, Other, 0), (SIGHUP, Other, 9000)], SIGTERM),
            (&[(SIGHUP, Other, 0), (SIGTERM, Other, 9000)], SIGTERM),
            (&[(SIGINT, Terminal, 0), (SIGINT, Other, 1), (SIGINT, Other, 2)], SIGINT),
        ] {
            let interrupt = after(signals);
            assert!(!interrupt.is_repeated);
            assert_eq!(interrupt.signal, expected);
            assert_eq!(interrupt.reached_children, expected == SIGINT);
        }
    }

    #[test]
    fn a_second_press_or_a_later_signal_is_a_second_request() {
        assert!(after(&[(SIGINT, Terminal, 0), (SIGINT, Terminal, 1)]).is_repeated);
        assert!(after(&[(SIGINT, Terminal, 0), (SIGTERM, Other, 500)]).is_repeated);
        let steady = [0, 300, 600].map(|time| (SIGTERM, Other, time));
        assert!(after(&steady).is_repeated);
    }
}
