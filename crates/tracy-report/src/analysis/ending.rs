//! When the run ended.
//!
//! A header's last time is often one of the client's own events, which go on while the client shuts down or
//! waits for its recorder. So the end is the last sign of life from the program itself.

use tracy_trace::Warning;
use tracy_trace::records::Header;

use super::window::{Window, elapsed};

/// With one of these warnings, the program was still running at the header's last time.
const CUT_SHORT: [&str; 1] = ["stopped-early"];

pub struct RunEnd {
    /// In the trace's time.
    pub time: i64,
    /// Whether only samples without times show that the run went on this long.
    pub is_from_samples: bool,
}

impl RunEnd {
    /// `untimed_ns` is how long the busiest thread's samples without times add up to.
    pub fn find(header: &Header, window: &Window, warnings: &[Warning], untimed_ns: u64) -> Self {
        let is_cut_short = warnings.iter().any(|warning| CUT_SHORT.contains(&&*warning.code));
        let has_events = window.latest > window.origin;
        let by_events = if is_cut_short || !has_events {
            header.last_time.max(window.latest)
        } else {
            window.latest
        };
        let events_ns = elapsed(window.origin, by_events);
        Self {
            time: by_events.max(window.origin.saturating_add_unsigned(untimed_ns)),
            // A few samples come from before the end of the start-up.
            is_from_samples: untimed_ns > events_ns.saturating_add(events_ns / 10 + 1_000_000),
        }
    }
}
