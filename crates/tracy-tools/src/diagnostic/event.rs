//! What a recording session reports while it runs.

use std::path::Path;
use std::time::Duration;

use tracy_record::{Activity, Trigger};
use tracy_sample::HotLine;
use tracy_trace::Warning;

use super::Diagnostic;

pub enum Event<'a> {
    /// Nothing answers at this address yet.
    WaitingForClient { address: &'a str, cause: String },
    /// A program that was already running is being recorded.
    Attached { program: &'a str },
    /// Perf events are refused, for this reason.
    SamplingThroughPtrace { refusal: String, rate_hz: u32 },
    /// How much has arrived so far.
    Progress { zones: u64, bytes: u64 },
    /// Only this much of the run is kept.
    Keeping { window: Duration, triggers: &'a [Trigger] },
    /// A numbered trace is on disk. The cause is a clause.
    SavedWindow { path: &'a Path, cause: &'a str },
    /// What the programs are doing, for `--live`.
    Live(&'a [LiveProgram]),
    /// No more of that is to come.
    LiveEnded,
    /// `--duration` or `--max-size` ended a recording.
    LimitReached,
    /// The first interrupt has arrived, and the traces are being saved.
    Stopping,
    /// The command has exited, but an instrumented process that it started has not.
    WaitingForDescendant,
    /// A trace was saved that no outcome will list: it was recovered, or the session is being given up.
    Saved { path: &'a Path, warnings: &'a [Warning] },
    /// A test recorded nothing, and so has no trace at this path.
    NothingToSave { path: &'a Path },
    /// A trace of an earlier recording was removed, since it would pass for a part of the new one.
    RemovedStale { path: &'a Path },
    /// An error, a warning or a note that does not end the session.
    Diagnostic(Diagnostic),
}

/// A program's last seconds.
pub struct LiveProgram {
    pub name: String,
    /// Empty without a client.
    pub activity: Activity,
    /// The hottest first.
    pub lines: Vec<HotLine>,
    /// The time that they are of.
    pub lines_span: Duration,
}

/// Receives a session's events, always on the thread that runs the session.
pub trait Events {
    fn emit(&mut self, event: Event<'_>);
}
