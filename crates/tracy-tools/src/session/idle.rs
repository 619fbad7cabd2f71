//! Drops the traces of processes that recorded nothing, such as a parent that only starts children.
//!
//! That is known only once a trace is saved. The others then move up, so that the named file has something to show.

use std::fs;
use std::time::Duration;

use tracy_record::Ending;

use super::outcome::Trace;
use super::plan::Plan;
use super::siblings;
use crate::diagnostic::{Event, Events};

/// A process with no events and less sampled time than this has only started up.
pub const START_UP: Duration = Duration::from_millis(10);

impl Trace {
    fn has_less_than(&self, time: Duration) -> bool {
        self.only_sampled.is_some_and(|sampled| sampled < time)
    }

    /// Whether its process ended with nothing to show.
    pub fn is_idle(&self) -> bool {
        self.has_less_than(START_UP) && self.ending == Some(Ending::ProgramExited)
    }
}

pub fn drop_traces(plan: &Plan, traces: &mut Vec<Trace>, events: &mut dyn Events) {
    // A link is the user's own.
    let is_idle = |trace: &Trace| trace.is_idle() && !trace.path.is_symlink();
    let are_all_idle = traces.iter().all(is_idle);
    let is_kept_anyway = |trace: &Trace| {
        are_all_idle
            && trace.path == plan.output
            && !plan.min_sampled.is_some_and(|least| trace.has_less_than(least))
    };
    let count = traces.len();
    traces.retain(|trace| {
        !is_idle(trace) || is_kept_anyway(trace) || fs::remove_file(&trace.path).is_err()
    });
    if traces.len() < count {
        siblings::close_gaps(&plan.output, traces);
        if traces.is_empty() {
            events.emit(Event::NothingToSave { path: &plan.output });
        }
    }
}
