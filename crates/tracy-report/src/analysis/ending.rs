//! When the run ended.
//!
//! A header's last time is often one of the client's own events, which go on while the client shuts down or
//! waits for its recorder. So the end is the last sign of life from the program itself.

use tracy_trace::Warning;
use tracy_trace::conventions::{
    BAD_STREAM_WARNING, CONNECTION_LOST_WARNING, RECOVERED_WARNING, STILL_RECORDING_WARNING,
    STOPPED_EARLY_WARNING,
};
use tracy_trace::records::Header;

use super::window::{Window, elapsed};

/// With any of these, the client had events that it never sent.
const UNSENT_EVENTS_WARNINGS: [&str; 5] = [
    STOPPED_EARLY_WARNING,
    STILL_RECORDING_WARNING,
    CONNECTION_LOST_WARNING,
    BAD_STREAM_WARNING,
    RECOVERED_WARNING,
];
/// A client sends its events every 10 ms, thread by thread, and later on a busy machine.
const UNSENT_NS: u64 = 100_000_000;

/// For how long before the trace's end a zone may have ended without the trace showing it.
pub fn unsent_ns(warnings: &[Warning]) -> u64 {
    let is_cut = warnings.iter().any(|warning| UNSENT_EVENTS_WARNINGS.contains(&&*warning.code));
    if is_cut { UNSENT_NS } else { 0 }
}

/// What a trace shows about the end, apart from the program's own events.
pub struct Clues<'a> {
    pub header: &'a Header,
    pub warnings: &'a [Warning],
    /// When the recorder saw the program begin to exit.
    pub exit_time: Option<i64>,
    /// The client reads the CPU load ten times a second, and stops when the program begins to exit.
    pub last_load_reading: Option<i64>,
    /// What the busiest thread's samples without times add up to.
    pub untimed_ns: u64,
}

pub struct RunEnd {
    /// In the trace's time.
    pub time: i64,
    /// The same, or earlier if threads ran on while the client waited for its recorder.
    pub exit: i64,
    /// Whether only samples without times show that the run went on this long.
    pub is_from_samples: bool,
}

impl RunEnd {
    pub fn find(window: &Window, clues: Clues) -> Self {
        let Clues { header, warnings, exit_time, last_load_reading, untimed_ns } = clues;
        if let Some(end) = window.part.and_then(|part| part.end) {
            return Self { time: end.time, exit: end.exit, is_from_samples: false };
        }
        let latest = window.latest.max(last_load_reading.unwrap_or(0));
        if let Some(exit_time) = exit_time {
            return Self { time: exit_time.max(latest), exit: exit_time, is_from_samples: false };
        }
        let is_cut_short = warnings.iter().any(|warning| warning.code == STOPPED_EARLY_WARNING);
        let has_events = latest > window.origin;
        let by_events =
            if is_cut_short || !has_events { header.last_time.max(latest) } else { latest };
        let events_ns = elapsed(window.origin, by_events);
        let time = by_events.max(window.origin.saturating_add_unsigned(untimed_ns));
        Self {
            time,
            exit: time,
            // A few samples come from before the end of the start-up.
            is_from_samples: untimed_ns > events_ns.saturating_add(events_ns / 10 + 1_000_000),
        }
    }
}
