//! A recording session's progress.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Once;

use tracy_trace::Warning;

use super::live::LiveView;
use super::stderr::{ProgressLine, diagnostic, note, status, warning};
use crate::diagnostic::{Event, Events};
use crate::fs::short_path;

#[derive(Default)]
pub struct SessionReporter {
    line: ProgressLine,
    live: Option<LiveView>,
}

impl Events for SessionReporter {
    fn emit(&mut self, event: Event<'_>) {
        if !matches!(event, Event::Progress { .. }) {
            self.line.clear();
        }
        match event {
            Event::WaitingForClient { address, cause } => status(
                "Waiting",
                format!("for a Tracy client at {address} ({cause}); interrupt to give up"),
            ),
            Event::Attached { program } => {
                status("Recording", format!("`{program}`; interrupt to stop and save"));
            }
            Event::SamplingThroughPtrace { refusal, rate_hz } => {
                // `test` and `--repeat` have many sessions.
                static SAID: Once = Once::new();
                SAID.call_once(|| {
                    note(format!("sampling through `ptrace` at {rate_hz} Hz, as {refusal}"))
                });
            }
            Event::Keeping { window, triggers } => {
                let signal = format!("; `kill -USR1 {}` saves them", std::process::id());
                status(
                    "Keeping",
                    format!("the last {window:?}{}", if cfg!(unix) { &signal } else { "" }),
                );
                for trigger in triggers {
                    status(
                        "Watching",
                        format!("for `{}` to take over {:?}", trigger.name, trigger.above),
                    );
                }
            }
            Event::SavedWindow { path, cause } => {
                status("Saved", format!("{}, as {cause}", short_path(path)))
            }
            Event::Live(programs) => self.live.get_or_insert_with(LiveView::new).show(programs),
            Event::LiveEnded => self.live = None,
            Event::Progress { .. } if self.live.is_some() => {}
            Event::Progress { zones, bytes } => {
                let zones = match zones {
                    0 => String::new(),
                    1 => ", 1 zone".into(),
                    _ => format!(", {zones} zones"),
                };
                self.line.show(format!("{:>12} {:.1} MB{zones}", "Received", bytes as f64 / 1e6));
            }
            Event::LimitReached => status("Stopped", "recording at the limit"),
            Event::Stopping => status("Stopping", "and saving; interrupt again to quit at once"),
            Event::WaitingForDescendant => status(
                "Waiting",
                "for an instrumented process that outlives the command; interrupt to save now",
            ),
            Event::Saved { path, warnings } => saved_trace(path, warnings),
            Event::NothingToSave { path } => {
                status("Skipped", format!("{}, as nothing was recorded", short_path(path)))
            }
            Event::RemovedStale { path } => {
                status("Removed", format!("{}, of an earlier recording", short_path(path)));
            }
            Event::Diagnostic(found) => diagnostic(&found),
        }
    }
}

/// For many runs of the same programs, which would say the same many times.
#[derive(Default)]
pub struct RepeatReporter {
    reporter: SessionReporter,
    /// Without their digits, as times and process ids differ.
    said: HashSet<String>,
}

impl Events for RepeatReporter {
    fn emit(&mut self, event: Event<'_>) {
        let is_new = match &event {
            Event::Diagnostic(found) if !found.is_error() => {
                self.said.insert(found.message.replace(char::is_numeric, ""))
            }
            Event::NothingToSave { .. } => false,
            _ => true,
        };
        if is_new {
            self.reporter.emit(event);
        }
    }
}

/// Prints a new trace's warnings and its path.
pub fn saved_trace(path: &Path, warnings: &[Warning]) {
    for found in warnings {
        warning(&found.message);
    }
    status("Saved", short_path(path));
}
