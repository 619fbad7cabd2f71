//! What passes between the user and the recordings while they run.

use std::collections::HashMap;

use tracy_record::{Control, Notice, Options, Trigger};

use super::destination::save_error;
use super::job::Job;
use super::live::Live;
use super::sampled::Sampled;
use crate::diagnostic::{Diagnostic, Event, Events, Severity};
use crate::platform;

pub struct Watch {
    live: Option<Live>,
    has_window: bool,
    triggers: Vec<Trigger>,
    /// For each of those, how many clients have ended without meeting it.
    misses: HashMap<String, usize>,
    ended_clients: usize,
}

impl Watch {
    pub fn new(options: &Options, events: &mut dyn Events) -> Self {
        let flight = options.flight.clone().unwrap_or_default();
        platform::catch_save_requests(flight.keep.is_some());
        if let Some(window) = flight.keep {
            events.emit(Event::Keeping { window, triggers: &flight.triggers });
        }
        Self {
            live: options.is_live.then(Live::new),
            has_window: flight.keep.is_some(),
            triggers: flight.triggers,
            misses: HashMap::new(),
            ended_clients: 0,
        }
    }

    pub fn poll(&mut self, jobs: &[&Job], sampled: Option<&Sampled>, events: &mut dyn Events) {
        let clients = || jobs.iter().map(|job| &*job.control);
        let others = sampled.and_then(Sampled::control);
        if !self.has_window && platform::take_save_request() {
            events.emit(Event::Diagnostic(Diagnostic::new(
                Severity::Note,
                "SIGUSR1 saves a trace only with `--keep-last`",
            )));
        }
        // With nobody to take it, a request waits.
        if self.has_window
            && (!jobs.is_empty() || others.is_some())
            && platform::take_save_request()
        {
            clients().chain(others.filter(|_| jobs.is_empty())).for_each(Control::request_save);
        }
        for control in clients().chain(others) {
            self.report(control, events);
        }
        if let Some(live) = self.live.as_mut().filter(|live| live.is_due()) {
            let programs = live.look(jobs, &sampled.map(Sampled::in_scope).unwrap_or_default());
            if !programs.is_empty() {
                events.emit(Event::Live(&programs));
            }
        }
    }

    /// Call this once its thread has finished.
    pub fn job_ended(&mut self, job: &Job, events: &mut dyn Events) {
        self.ended_clients += 1;
        self.report(&job.control, events);
    }

    fn report(&mut self, control: &Control, events: &mut dyn Events) {
        let note = |message| Event::Diagnostic(Diagnostic::new(Severity::Note, message));
        for notice in control.take_notices() {
            match notice {
                Notice::Saved { path, cause } => {
                    events.emit(Event::SavedWindow { path: &path, cause: &cause })
                }
                Notice::Failed(error) => events
                    .emit(Event::Diagnostic(save_error(error).with_severity(Severity::Warning))),
                Notice::LimitReached => events.emit(note(
                    "`--save-when` has reached `--max-saves`, so this save is its last".to_owned(),
                )),
                Notice::TooMany => events
                    .emit(note("SIGUSR1 saves no more, as it has reached `--max-saves`".into())),
                Notice::TooEarly => {
                    events.emit(note("SIGUSR1 saves nothing before `--delay` has ended".into()))
                }
                Notice::Unsaved(count) => {
                    let times = if count == 1 { "time" } else { "times" };
                    events.emit(note(format!(
                        "`--save-when` was met {count} more {times} with no trace of its own; `--save-gap` and `--max-saves` set the limits"
                    )));
                }
                Notice::NeverMet(trigger) => {
                    *self.misses.entry(trigger.to_string()).or_default() += 1
                }
            }
        }
    }

    pub fn finish(mut self, sampled: Option<&Sampled>, events: &mut dyn Events) {
        events.emit(Event::LiveEnded);
        sampled
            .and_then(Sampled::control)
            .into_iter()
            .for_each(|control| self.report(control, events));
        for trigger in self.triggers.iter().map(Trigger::to_string) {
            if self.misses.get(&trigger).copied().unwrap_or(0) < self.ended_clients {
                continue;
            }
            let hint = match self.ended_clients {
                0 => "it needs zones or frames, and no Tracy client was recorded",
                _ => {
                    "it takes the exact name of a zone, or `frame`; each poll of an async span is a zone of its own"
                }
            };
            let note =
                Diagnostic::new(Severity::Note, format!("nothing met `--save-when '{trigger}'`"));
            events.emit(Event::Diagnostic(note.hint(hint)));
        }
    }
}
