//! Records a program that someone else started.

use std::fmt::Display;
use std::io::ErrorKind;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use tracy_record::{DEFAULT_PORT, Destination, Samples};
use tracy_sample::Sampler;

use super::child::interrupted_twice;
use super::destination::create_destination;
use super::handshake::Handshake;
use super::job::Job;
use super::outcome::{Outcome, Trace};
use super::plan::{Plan, SampleSource};
use super::sampler::{self, Started};
use super::siblings;
use super::watch::Watch;
use crate::diagnostic::{Diagnostic, Event, Events, Result, Severity};
use crate::platform::clients::Client;
use crate::platform::{self, InterruptGuard, sockets};

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A shorter wait for a client is not worth a message.
const QUIET_WAIT: Duration = Duration::from_millis(500);
/// A machine that has lost power or its network closes no connection.
const SILENCE_LIMIT: Duration = Duration::from_secs(120);

/// Waits for a client at `target`, which is `HOST:PORT`, `HOST` or `:PORT`, and records it.
pub fn attach(target: &str, plan: Plan, events: &mut dyn Events) -> Result<Outcome> {
    // Before interrupts are caught, since a name server can be slow to answer.
    let addresses = resolve_address(target)?;
    let interrupts = InterruptGuard::install();
    let destination = create_destination(&plan.output, events)?;
    let (handshake, address) = wait_for_client(target, &addresses, &plan, &interrupts, events)?;
    let sampler = match process_to_sample(&handshake, address, &plan) {
        Some(process) => {
            // The connection is the client's only one, so nothing may fail now.
            sampler::start(&plan, Some(process), destination.folder(), events).unwrap_or_else(
                |error| {
                    events.emit(Event::Diagnostic(error.with_severity(Severity::Warning)));
                    Started::NotWanted
                },
            )
        }
        None => Started::NotWanted,
    };
    record_client(handshake, &sampler, plan, destination, interrupts, events)
}

/// The client's process, if it is on this machine and is not left to sample itself.
fn process_to_sample(handshake: &Handshake, address: SocketAddr, plan: &Plan) -> Option<u32> {
    let Handshake::Supported(connection) = handshake else { return None };
    let process = connection.process_id().try_into().ok()?;
    // Through a tunnel, the id is that of another machine's process.
    let is_here = address.ip().is_loopback()
        && Client::all_in(process).any(|client| !client.is_in_other_network())
        && sockets::has_connection(process, address.port()..=address.port());
    (is_here && !is_left_to_sample(handshake, plan)).then_some(process)
}

/// Whether the client samples already, and the user has named no sampler.
pub fn is_left_to_sample(handshake: &Handshake, plan: &Plan) -> bool {
    plan.sampling.source == SampleSource::Auto
        && matches!(handshake, Handshake::Supported(connection) if connection.announces_samples())
}

/// Records a client that has accepted our connection. `sampler` is attached to its process, if to any.
pub fn record_client(
    handshake: Handshake,
    sampler: &Started,
    mut plan: Plan,
    destination: Destination,
    interrupts: InterruptGuard,
    events: &mut dyn Events,
) -> Result<Outcome> {
    events.emit(Event::Attached { program: &handshake.program() });
    plan.options.silence_limit = Some(SILENCE_LIMIT);
    let feed = sampler.sampler().and_then(|sampler| {
        sampler.catch_up();
        sampler.take_feeds().into_iter().next()
    });
    let samples = feed.map_or_else(|| sampler.other_samples(plan.sampling), Samples::FromFeed);
    let job = Job::start(&plan, handshake, samples, destination)?;
    let watch = Watch::new(&plan.options, events);
    let trace = wait_for_job(job, watch, sampler, &interrupts, events)?;

    let mut outcome = Outcome { interrupt: interrupts.release(), ..Outcome::default() };
    if let Some(trace) = trace {
        outcome.add_trace(trace, events);
    }
    siblings::remove_stale(&plan.output, &outcome.traces, events);
    Ok(outcome)
}

fn resolve_address(target: &str) -> Result<Vec<SocketAddr>> {
    let is_only_port = target.starts_with(':') && !target.starts_with("::");
    let with_host = if is_only_port { &format!("localhost{target}") } else { target };
    let error = |cause: &dyn Display| {
        Diagnostic::error(format!("cannot find `{target}`: {cause}"))
            .hint("give a host and a port, as in `localhost:8086`")
    };
    // A second colon would make it an IPv6 address.
    if let Some((_, port)) = target.split_once(':')
        && !port.contains(':')
        && port.parse::<u16>().is_err()
    {
        return Err(error(&format!("`{port}` is not a port number")));
    }
    let addresses = with_host.to_socket_addrs().or_else(|error| match error.kind() {
        ErrorKind::InvalidInput => {
            (target.trim_matches(['[', ']']), DEFAULT_PORT).to_socket_addrs()
        }
        _ => Err(error),
    });
    addresses.map(Iterator::collect).map_err(|cause| error(&cause))
}

fn wait_for_client(
    target: &str,
    addresses: &[SocketAddr],
    plan: &Plan,
    interrupts: &InterruptGuard,
    events: &mut dyn Events,
) -> Result<(Handshake, SocketAddr)> {
    let started = Instant::now();
    let mut has_reported_wait = false;
    loop {
        for &address in addresses {
            let cause = match Handshake::connect(address, plan.likely_protocol) {
                Err(error) if error.is_unreachable() => error.cause,
                result => return Ok((result?, address)),
            };
            if !has_reported_wait && started.elapsed() > QUIET_WAIT {
                has_reported_wait = true;
                events.emit(Event::WaitingForClient { address: target, cause: cause.to_string() });
            }
        }
        if let Some(interrupt) = interrupts.latest() {
            let message = format!("no client answered at {target}, so there is no trace");
            return Err(Diagnostic::error(message)
                .hint("start the instrumented program, and check the address and the port")
                .with_status(interrupt.exit_code()));
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn wait_for_job(
    job: Job,
    mut watch: Watch,
    sampler: &Started,
    interrupts: &InterruptGuard,
    events: &mut dyn Events,
) -> Result<Option<Trace>> {
    while !job.is_finished() {
        match interrupts.latest() {
            Some(interrupt) if interrupt.is_repeated => {
                // Upstream's capture program, if it is the engine.
                platform::descendants_to_stop().into_iter().for_each(platform::kill_process);
                watch.end_live_view(events);
                return Err(job.abandon(interrupted_twice(interrupt), events));
            }
            Some(_) => {
                watch.end_live_view(events);
                job.control.stop();
            }
            None => {}
        }
        // The program's children are not recorded.
        sampler.sampler().into_iter().flat_map(Sampler::take_feeds).for_each(|feed| feed.abandon());
        watch.poll(&[&job], None, events);
        if job.control.bytes() > 0 {
            events.emit(Event::Progress { zones: job.control.zones(), bytes: job.control.bytes() });
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    watch.job_ended(&job, events);
    watch.finish(None, events);
    job.finish()
}
