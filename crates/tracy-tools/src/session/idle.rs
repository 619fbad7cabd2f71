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

pub fn drop_traces(plan: &Plan, traces: &mut Vec<Trace>, events: &mut dyn Events) {
    let has_less = |trace: &Trace, time| trace.only_sampled.is_some_and(|sampled| sampled < time);
    let is_idle = |trace: &Trace| {
        // A link is the user's own.
        has_less(trace, START_UP)
            && trace.ending == Some(Ending::ProgramExited)
            && !trace.path.is_symlink()
    };
    let are_all_idle = traces.iter().all(is_idle);
    let is_kept_anyway = |trace: &Trace| {
        are_all_idle
            && trace.path == plan.output
            && !plan.min_sampled.is_some_and(|least| has_less(trace, least))
    };
    let count = traces.len();
    traces.retain(|trace| {
        !is_idle(trace) || is_kept_anyway(trace) || fs::remove_file(&trace.path).is_err()
    });
    if traces.len() < count {
        siblings::close_gaps(&plan.output, traces);
        if traces.is_empty() {
            events.emit(Event::NothingToSave);
        }
    }
}
