//! Recording without end: only a window of time is kept, and saved when something happens.
//!
//! The journal is the window. Every so often a second one is begun, which opens with all that the events so far
//! have left behind. Both get what arrives, and once the second reaches back far enough, it replaces the first.
//! So `FILE.partial` can be recovered at any moment, and the two together hold one to three windows, or more
//! while a client is silent.
//!
//! The client's side of this is in `client::flight`, and `sampled_flight` has that of programs without one.
//! Both get their numbered traces from `saves`.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use tracy_builder::MAX_TIME;
use tracy_trace::part::{Part, RunEnd};

use crate::error::Error;
use crate::journal::Window;

/// The longest window. With what comes before it, it must fit a trace's 39 hours.
pub const MAX_KEEP: Duration = Duration::from_secs(24 * 3600);
/// What a trace that starts late keeps of the time before its window, for what began then.
const LEAD_NS: i64 = MAX_TIME / 4;

/// Events are on their way for about this long.
pub const DELIVERY_NS: i64 = 50_000_000;

/// Which part of a run to keep, and when to save it.
#[derive(Clone, Debug, Default)]
pub struct Flight {
    /// Without it, all after the delay.
    pub keep: Option<Duration>,
    /// Leaves out this much of the start.
    pub delay: Duration,
    /// Any one of them has the window saved.
    pub triggers: Vec<Trigger>,
    /// For those, and again for the saves that are asked for.
    pub max_saves: u32,
    /// The least time from one moment that a trigger has saved to the next.
    pub save_gap: Duration,
}

/// Met by a zone or a frame that takes too long.
#[derive(Clone, Debug)]
pub struct Trigger {
    /// Of a zone, with or without its fields, or of a frame set. `frame` stands for every set.
    pub name: String,
    /// The longest that does not meet it.
    pub above: Duration,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}>{:?}", self.name, self.above)
    }
}

/// What has met a trigger.
pub struct Met {
    /// Positions among the triggers, at least one.
    pub triggers: Vec<usize>,
    pub name: String,
    pub times: Range<i64>,
}

/// News of the numbered traces.
#[derive(Debug)]
pub enum Notice {
    /// One is on disk.
    Saved {
        /// Where.
        path: PathBuf,
        /// What set it off, as a clause.
        cause: String,
    },
    /// One could not be saved. The recording goes on.
    Failed(Error),
    /// The triggers will have no more saved, after the one that is on its way.
    LimitReached,
    /// One was asked for after the last that is allowed.
    TooMany,
    /// One was asked for before the delay had ended.
    TooEarly,
    /// At the end: the triggers were met this often at moments that no numbered trace holds.
    Unsaved(u64),
    /// At the end: nothing has met this trigger.
    NeverMet(Trigger),
}

/// At most `i64::MAX`.
pub fn nanoseconds(time: Duration) -> i64 {
    time.as_nanos().try_into().unwrap_or(i64::MAX)
}

impl Flight {
    /// For a run whose delay counts from `start`.
    pub(crate) fn window(&self, start: i64) -> Window {
        Window {
            earliest: start.saturating_add(nanoseconds(self.delay)),
            keep: self.keep.map_or(i64::MAX, nanoseconds),
        }
    }

    pub(crate) fn of(window: Window) -> Self {
        let time = |ns: i64| Duration::from_nanos(ns.max(0) as u64);
        Self { keep: Some(time(window.keep)), delay: time(window.earliest), ..Self::default() }
    }
}

/// Where a stretch of a run lies in its trace.
pub struct Excerpt {
    /// How much of the run comes before the trace's time 0.
    pub skipped_ns: i64,
    /// Absent if it is all of the run.
    pub part: Option<Part>,
}

impl Excerpt {
    /// The stretch with which a recording ends. Events may follow its end.
    pub fn last(times: Range<i64>, run_start: i64) -> Self {
        let skipped_ns = Self::skipped_ns(&times);
        let from = times.start - skipped_ns;
        let part = Part { origin: from, from, ..Part::WHOLE };
        Self { skipped_ns, part: (times.start > run_start.max(0)).then_some(part) }
    }

    /// A stretch after which the program ran on.
    pub fn within(times: Range<i64>, run_start: i64) -> Self {
        let Self { skipped_ns, part } = Self::last(times.clone(), run_start);
        let to = (times.end - skipped_ns).max(1);
        let from_start = Part { origin: run_start.max(0), ..Part::WHOLE };
        let end = Some(RunEnd { time: to, exit: to });
        Self { skipped_ns, part: Some(Part { to, end, ..part.unwrap_or(from_start) }) }
    }

    fn skipped_ns(times: &Range<i64>) -> i64 {
        if times.end < MAX_TIME - LEAD_NS { 0 } else { times.start.saturating_sub(LEAD_NS).max(0) }
    }
}
