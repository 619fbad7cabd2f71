//! What a recording session reports while it runs.

use std::path::Path;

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

/// Receives a session's events, always on the thread that runs the session.
pub trait Events {
    fn emit(&mut self, event: Event<'_>);
}
