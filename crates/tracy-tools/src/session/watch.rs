//! What passes between the user and the recordings while they run.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tracy_record::{Control, Notice, Options, Trigger};

use super::destination::save_error;
use super::job::Job;
use super::live::Live;
use super::sampled::Sampled;
use crate::diagnostic::{Diagnostic, Event, Events, Severity};
use crate::platform;

/// A client that has not started by then may never.
const CLIENT_PATIENCE: Duration = Duration::from_secs(3);

pub struct Watch {
    live: Option<Live>,
    has_window: bool,
    triggers: Vec<Trigger>,
    /// For each of those, how many clients have ended without meeting it.
    misses: HashMap<String, usize>,
    ended_clients: usize,
    started: Instant,
    duration: Option<Duration>,
    /// Until a client is seen, or the user is told that the triggers have none.
    expects_client: bool,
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
            started: Instant::now(),
            duration: options.duration,
            expects_client: !flight.triggers.is_empty(),
            triggers: flight.triggers,
            misses: HashMap::new(),
            ended_clients: 0,
        }
    }

    pub fn poll(&mut self, jobs: &[&Job], sampled: Option<&Sampled>, events: &mut dyn Events) {
        let clients = || jobs.iter().map(|job| &*job.control);
        self.pass_on_request(jobs, sampled, events);
        self.expects_client &= jobs.is_empty();
        if self.expects_client && self.started.elapsed() > CLIENT_PATIENCE {
            self.expects_client = false;
            events.emit(note(
                "`--save-when` needs zones or frames, and no Tracy client has started so far"
                    .into(),
            ));
        }
        for control in clients().chain(sampled.and_then(Sampled::control)) {
            self.report(control, events);
        }
        if let Some(live) = self.live.as_mut().filter(|live| live.is_due()) {
            let programs = live.look(jobs, &sampled.map(Sampled::in_scope).unwrap_or_default());
            if !programs.is_empty() {
                events.emit(Event::Live(&programs));
            }
        }
    }

    fn pass_on_request(&self, jobs: &[&Job], sampled: Option<&Sampled>, events: &mut dyn Events) {
        let others = sampled.and_then(Sampled::control).filter(|_| jobs.is_empty());
        let is_over = sampled.is_some_and(Sampled::is_over)
            || self.duration.is_some_and(|limit| self.started.elapsed() >= limit);
        let refusal = if !self.has_window {
            Some("SIGUSR1 saves a trace only with `--keep-last`")
        } else if jobs.is_empty() && is_over {
            Some("SIGUSR1 saves nothing, as the recording has ended")
        } else if jobs.is_empty() && others.is_none() {
            // With nobody to take it, a request waits.
            return;
        } else {
            None
        };
        if !platform::take_save_request() {
            return;
        }
        match refusal {
            Some(cause) => events.emit(note(cause.into())),
            None => {
                jobs.iter().map(|job| &*job.control).chain(others).for_each(Control::request_save)
            }
        }
    }

    /// Call this once its thread has finished.
    pub fn job_ended(&mut self, job: &Job, events: &mut dyn Events) {
        self.ended_clients += 1;
        self.report(&job.control, events);
    }

    fn report(&mut self, control: &Control, events: &mut dyn Events) {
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

    pub fn end_live_view(&mut self, events: &mut dyn Events) {
        self.live = None;
        events.emit(Event::LiveEnded);
    }

    pub fn finish(mut self, sampled: Option<&Sampled>, events: &mut dyn Events) {
        self.end_live_view(events);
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
                    "none took that long, or none has that name: it takes the exact name of a zone, or `frame`; each poll of an async span is a zone of its own"
                }
            };
            let note =
                Diagnostic::new(Severity::Note, format!("nothing met `--save-when '{trigger}'`"));
            events.emit(Event::Diagnostic(note.hint(hint)));
        }
    }
}

fn note(message: String) -> Event<'static> {
    Event::Diagnostic(Diagnostic::new(Severity::Note, message))
}
