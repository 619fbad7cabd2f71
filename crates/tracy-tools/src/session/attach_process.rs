//! Records a running process by its id, and leaves it running.

use std::time::Duration;

use tracy_record::{Destination, Ending, Process};
use tracy_sample::Sampler;

use super::attach::{is_left_to_sample, record_client};
use super::child::interrupted_twice;
use super::destination::create_destination;
use super::handshake::Handshake;
use super::outcome::Outcome;
use super::plan::{Plan, SampleSource};
use super::sampled::{Sampled, Scope};
use super::sampler::{self, Started};
use super::saving::Saving;
use super::watch::Watch;
use super::{ports, siblings};
use crate::diagnostic::{Diagnostic, Event, Events, Result, Severity};
use crate::platform::clients::{self, Client};
use crate::platform::{InterruptGuard, sockets};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// If the process has a client, its zones are recorded too.
pub fn attach_process(id: u32, plan: Plan, events: &mut dyn Events) -> Result<Outcome> {
    let process = process_of(id)?;
    let interrupts = InterruptGuard::install();
    let destination = create_destination(&plan.output, events)?;
    let start = |events: &mut dyn Events| {
        sampler::start(&plan, Some(process), destination.folder(), events)
    };
    // A named method may fail, which must not use up the client's only connection.
    let named =
        matches!(plan.sampling.source, SampleSource::Own(_)).then(|| start(events)).transpose()?;
    let handshake = connect(process, &plan, events);
    let started = match (named, &handshake) {
        (Some(started), _) => started,
        (None, Some(handshake)) if is_left_to_sample(handshake, &plan) => Started::NotWanted,
        (None, _) => start(events)?,
    };
    if let Some(handshake) = handshake {
        return record_client(handshake, &started, plan, destination, interrupts, events);
    }
    let Some(sampler) = started.sampler() else {
        let error = Diagnostic::error(format!(
            "process {process} has no Tracy client to record, and is not sampled"
        ));
        return Err(started.explain(error));
    };
    // From the announcement on there is a trace, however soon the process ends.
    sampler.catch_up();
    events.emit(Event::Attached { program: &Process::new(process.into()).thread_name(process) });
    let mut outcome = sample(process, sampler, &plan, destination, &interrupts, events)?;
    outcome.interrupt = interrupts.release();
    siblings::remove_stale(&plan.output, &outcome.traces, events);
    Ok(outcome)
}

/// `top` and `htop` list threads too.
fn process_of(id: u32) -> Result<u32> {
    if !clients::can_be_found() {
        return Err(Diagnostic::usage("`--pid` needs Linux")
            .hint("record a Tracy client with `--connect HOST:PORT`"));
    }
    Process::new(id.into()).thread_status(id, "Tgid").parse().map_err(|_| {
        Diagnostic::error(format!("there is no process {id}"))
            .hint("`pgrep NAME` gives a running one's id")
    })
}

/// Only a port that the process owns, and that its client would take, is tried.
fn connect(process: u32, plan: &Plan, events: &mut dyn Events) -> Option<Handshake> {
    let client = Client::all_in(process).next()?;
    let own = sockets::open_in(process).unwrap_or_default();
    let ports = ports::tried_with(client.port_variable());
    let mut listeners = sockets::listeners().into_iter();
    let error = match listeners
        .rfind(|one| own.contains(&one.inode) && ports.contains(&one.address.port()))
    {
        Some(listener) => match Handshake::connect(listener.address, plan.likely_protocol) {
            Ok(handshake) => return Some(handshake),
            Err(error) => error.into(),
        },
        None => Diagnostic::error("the process's Tracy client is on none of the usual ports")
            .hint("name its port with `--connect` in place of `--pid`"),
    };
    events.emit(Event::Diagnostic(
        error.with_severity(Severity::Warning).note("its zones are not recorded"),
    ));
    None
}

fn sample(
    process: u32,
    sampler: &Sampler,
    plan: &Plan,
    mut destination: Destination,
    interrupts: &InterruptGuard,
    events: &mut dyn Events,
) -> Result<Outcome> {
    let mut sampled = Sampled::new(process, Scope::Process, plan);
    let mut watch = Watch::new(&plan.options, events);
    let ending = loop {
        sampled.poll(sampler, Some(&mut destination), events)?;
        watch.poll(&[], Some(&sampled), events);
        let ending = match interrupts.latest() {
            Some(_) => Some(Ending::Stopped),
            // Between two of its programs, it has none.
            None if sampled.has_ended() && !clients::is_running(process) => {
                Some(Ending::ProgramExited)
            }
            None => sampled.limit_reached(&plan.options),
        };
        match ending {
            Some(ending) => break ending,
            None => std::thread::sleep(POLL_INTERVAL),
        }
    };
    sampled.catch_up(sampler);
    let (chosen, _) = sampled.finish(sampled.ranked(&plan.options), &ending, &plan.options);
    watch.finish(Some(&sampled), events);
    if chosen.is_empty() {
        return Err(Diagnostic::error(format!(
            "process {process} ended before it was sampled, so there is no trace"
        )));
    }
    let saving = Saving::start(plan, chosen, Some(destination), None, Vec::new(), events)?;
    while !saving.is_finished() {
        if let Some(interrupt) = interrupts.latest().filter(|interrupt| interrupt.is_repeated) {
            return Err(saving.abandon(interrupted_twice(interrupt)));
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    let mut outcome = Outcome::default();
    saving.finish(&mut outcome, events);
    if let Some(note) = sampled.note() {
        events.emit(Event::Diagnostic(note));
    }
    Ok(outcome)
}
