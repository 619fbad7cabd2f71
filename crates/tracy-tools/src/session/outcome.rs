//! What a session returns.

use std::path::PathBuf;
use std::time::Duration;

use tracy_record::{Ending, Saved};
use tracy_trace::Warning;

use super::analysis::Analysis;
use crate::diagnostic::{Diagnostic, Event, Events};
use crate::fs::{pages, short_path};
use crate::platform::Interrupt;

/// A saved trace.
pub struct Trace {
    pub path: PathBuf,
    /// Whether an older file was there.
    pub has_replaced: bool,
    pub warnings: Vec<Warning>,
    /// Upstream's capture program does not tell.
    pub ending: Option<Ending>,
    /// Of a program with little of a command's time, which is not worth a summary.
    pub is_minor: bool,
    /// The time in its samples, if it is known to have nothing else.
    pub only_sampled: Option<Duration>,
    /// Of the named file, if the plan asks for one.
    pub analysis: Option<Analysis>,
}

impl From<Saved> for Trace {
    fn from(saved: Saved) -> Self {
        let Saved { path, has_replaced, warnings, ending, has_events, sampled, .. } = saved;
        let only_sampled = (!has_events).then_some(sampled);
        Self {
            path,
            has_replaced,
            warnings,
            ending: Some(ending),
            is_minor: false,
            only_sampled,
            analysis: None,
        }
    }
}

impl Trace {
    /// Removes the heatmap of the trace that this one has replaced.
    pub fn remove_stale_page(&self) {
        if self.has_replaced {
            pages::remove_stale(&self.path);
        }
    }
}

/// Failures have been emitted as events, and show in the status.
#[derive(Default)]
pub struct Outcome {
    /// The one in the named file first.
    pub traces: Vec<Trace>,
    /// The program's own, but never 0 after a failure of ours.
    pub status: u8,
    /// The user asked to stop, so nothing more should be started.
    pub interrupt: Option<Interrupt>,
    /// How long a command without a client took, if it was sampled.
    pub lasted: Option<Duration>,
}

impl Outcome {
    pub fn add_failure(&mut self, error: Diagnostic, events: &mut dyn Events) {
        self.status = self.status.max(error.exit_status);
        events.emit(Event::Diagnostic(error));
    }

    pub fn add_trace(&mut self, trace: Trace, events: &mut dyn Events) {
        trace.remove_stale_page();
        match &trace.ending {
            Some(Ending::Garbage(problem)) => {
                let message =
                    format!("the client sent data that is not Tracy's protocol: {problem}");
                let note = format!("what came before it is in `{}`", short_path(&trace.path));
                self.add_failure(Diagnostic::error(message).note(note), events);
            }
            Some(Ending::DurationReached | Ending::SizeReached) => events.emit(Event::LimitReached),
            _ => {}
        }
        self.traces.push(trace);
    }
}
