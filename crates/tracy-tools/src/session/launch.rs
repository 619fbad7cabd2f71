//! Starts a command and records each client in it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use tracy_record::{Destination, ExitWatch};

use super::child::{ChildProcess, interrupted_twice};
use super::destination::create_destination;
use super::finder::{Finder, Found};
use super::handshake::Handshake;
use super::job::Job;
use super::outcome::Outcome;
use super::plan::{Engine, Plan, Ports};
use crate::diagnostic::{Diagnostic, Event, Events, Result};
use crate::platform::clients::Client;
use crate::platform::{self, Interrupt, InterruptGuard};

/// While a client is expected: a program that crashes before it is reached leaves nothing.
const FAST_POLL_INTERVAL: Duration = Duration::from_millis(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// Finding further clients means reading a file for every thread of the tree.
const SEARCH_INTERVAL: Duration = Duration::from_millis(40);
/// How long processes that outlive the command get to show a client, which takes 200 ms to start.
const DESCENDANT_TIMEOUT: Duration = Duration::from_secs(2);
const RECONNECT_INTERVAL: Duration = Duration::from_millis(500);
/// Many polls, so that a busy machine still passes an interrupt to the recorders in time.
const STOP_GRACE: Duration = Duration::from_millis(200);

/// Runs `command` to its end. An error means that it did not start or was given up; other failures are
/// in the [`Outcome`].
pub fn launch(
    mut command: Command,
    mut plan: Plan,
    ports: Ports,
    events: &mut dyn Events,
) -> Result<Outcome> {
    // First, so that no signal leaves an empty partial file.
    let interrupts = InterruptGuard::install();
    let destination = create_destination(&plan.output, events)?;
    let finder = Finder::new(ports, plan.likely_protocol)?;
    set_client_variables(&mut command, finder.port);
    plan.options.waits_at_exit = true;
    plan.options.stop_grace = STOP_GRACE;
    plan.options.exit_watch = Some(ExitWatch::start());
    platform::adopt_orphans();
    let supervisor = Supervisor {
        plan,
        events,
        finder,
        child: ChildProcess::spawn(command, &interrupts)?,
        first_destination: Some(destination),
        tree: Vec::new(),
        last_search: Instant::now(),
        clients_found: 0,
        jobs: Vec::new(),
        on_demand_clients: Vec::new(),
        last_reconnect: Instant::now(),
        has_reported_stop: false,
        has_reported_wait: false,
        outcome: Outcome::default(),
    };
    let outcome = supervisor.supervise(&interrupts)?;
    Ok(Outcome { interrupt: interrupts.release(), ..outcome })
}

fn set_client_variables(command: &mut Command, port: Option<u16>) {
    match port {
        Some(port) => command.env("TRACY_PORT", port.to_string()),
        None => command.env_remove("TRACY_PORT"),
    };
    // A short program waits for us.
    command.env("TRACY_NO_EXIT", "1");
    // A client that we did not build stays private.
    command.env("TRACY_ONLY_LOCALHOST", "1");
}

struct Supervisor<'a> {
    plan: Plan,
    events: &'a mut dyn Events,
    finder: Finder,
    child: ChildProcess,
    /// Until the first client takes it.
    first_destination: Option<Destination>,
    /// Our descendants at the last search.
    tree: Vec<u32>,
    last_search: Instant,
    clients_found: usize,
    /// Each with its client, where the process tree can be seen.
    jobs: Vec<(Job, Option<Client>)>,
    /// Those that were handed to upstream's tools.
    on_demand_clients: Vec<(SocketAddr, Option<Client>)>,
    last_reconnect: Instant,
    has_reported_stop: bool,
    has_reported_wait: bool,
    outcome: Outcome,
}

impl Supervisor<'_> {
    fn supervise(mut self, interrupts: &InterruptGuard) -> Result<Outcome> {
        loop {
            self.child.poll()?;
            let expects_client = self.clients_found == 0 || self.finder.is_waiting();
            if expects_client || self.is_search_due() {
                self.search();
            }
            self.collect_finished_jobs();
            self.release_on_demand_clients();
            match interrupts.latest() {
                Some(interrupt) if interrupt.is_repeated => return Err(self.quit(interrupt)),
                Some(interrupt) => self.stop(interrupt),
                None => {}
            }
            if let Some(status) = self.final_status() {
                return Ok(self.finish(status));
            }
            self.report_long_wait();
            std::thread::sleep(if expects_client { FAST_POLL_INTERVAL } else { POLL_INTERVAL });
        }
    }

    fn is_search_due(&self) -> bool {
        self.child.exit.is_some() || self.last_search.elapsed() > SEARCH_INTERVAL
    }

    /// Updates the process tree, and starts recording any new clients in it.
    fn search(&mut self) {
        self.tree = platform::descendants();
        if let Some(watch) = &self.plan.options.exit_watch {
            watch.follow(&self.tree);
        }
        self.child.reap_orphans(&self.tree);
        for found in self.finder.poll(&self.tree, self.events) {
            self.clients_found += 1;
            if let Err(error) = self.start_job(found) {
                self.outcome.add_failure(error, self.events);
            }
        }
        self.last_search = Instant::now();
    }

    fn start_job(&mut self, found: Found) -> Result<()> {
        let handshake = found.handshake?;
        if self.plan.engine != Engine::Builtin && handshake.is_on_demand() {
            self.on_demand_clients.push((found.address, found.client));
        }
        let destination = match self.first_destination.take() {
            Some(destination) => destination,
            None => {
                let path =
                    numbered_path(&self.plan.output, self.clients_found, &handshake.program());
                create_destination(&path, self.events)?
            }
        };
        self.jobs.push((Job::start(&self.plan, handshake, destination)?, found.client));
        Ok(())
    }

    fn collect_finished_jobs(&mut self) {
        for (job, client) in &self.jobs {
            if !is_running(*client, &self.child) {
                job.control.program_ended();
            }
        }
        for (job, _) in self.jobs.extract_if(.., |(job, _)| job.is_finished()) {
            match job.finish() {
                Ok(Some(trace)) => self.outcome.add_trace(trace, self.events),
                Ok(None) => {}
                Err(error) => self.outcome.add_failure(error, self.events),
            }
        }
    }

    /// An on-demand client that lost its connection early waits at its exit for another. The built-in
    /// recorder keeps the first one open; upstream's tools do not, so we reconnect now and then.
    fn release_on_demand_clients(&mut self) {
        self.on_demand_clients.retain(|&(_, client)| is_running(client, &self.child));
        if self.jobs.is_empty() && self.last_reconnect.elapsed() > RECONNECT_INTERVAL {
            for &(address, _) in &self.on_demand_clients {
                drop(Handshake::connect(address, None));
            }
            self.last_reconnect = Instant::now();
        }
    }

    /// After the first interrupt.
    fn stop(&mut self, interrupt: Interrupt) {
        if !self.has_reported_stop {
            self.has_reported_stop = true;
            self.events.emit(Event::Stopping);
        }
        for (job, _) in &self.jobs {
            job.control.stop();
        }
        // Only once the traces are saved, since the program must be alive to send its names.
        if self.jobs.is_empty() {
            self.child.forward_once(interrupt);
        }
    }

    /// After the second interrupt.
    fn quit(mut self, interrupt: Interrupt) -> Diagnostic {
        self.child.kill();
        let mut error = interrupted_twice(interrupt);
        for (job, _) in self.jobs {
            error = job.abandon(error);
        }
        error
    }

    /// The command's status, once there is nothing left to wait for.
    fn final_status(&self) -> Option<ExitStatus> {
        let exit = self.child.exit?;
        let is_busy = !self.jobs.is_empty() || self.finder.is_waiting();
        let may_find_more = !self.tree.is_empty() && exit.time.elapsed() <= DESCENDANT_TIMEOUT;
        (!is_busy && !may_find_more).then_some(exit.status)
    }

    fn report_long_wait(&mut self) {
        let is_late = self.child.exit.is_some_and(|exit| exit.time.elapsed() > DESCENDANT_TIMEOUT);
        let mut clients = self.jobs.iter().filter_map(|&(_, client)| client);
        if is_late && !self.has_reported_wait && clients.any(|client| client.is_running()) {
            self.has_reported_wait = true;
            self.events.emit(Event::WaitingForDescendant);
        }
    }

    fn finish(mut self, status: ExitStatus) -> Outcome {
        if self.clients_found == 0 {
            self.outcome.add_failure(no_client_error(&self.child.name, status), self.events);
        }
        if !status.success() {
            self.outcome.status = platform::exit_code(status);
        }
        self.outcome
    }
}

/// Where the process tree cannot be seen, the client is assumed to be in the command's own process.
fn is_running(client: Option<Client>, child: &ChildProcess) -> bool {
    client.map_or(child.exit.is_none(), |client| client.is_running())
}

/// `out.tracy` becomes `out.2-worker.tracy` for the second client, if that is called `worker`.
fn numbered_path(first: &Path, number: usize, program: &str) -> PathBuf {
    let program = program.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
    first.with_extension(format!("{number}-{program}.tracy"))
}

fn no_client_error(name: &str, status: ExitStatus) -> Diagnostic {
    let error = Diagnostic::error(format!(
        "`{name}` ended ({status}) and no Tracy client had connected, so there is no trace"
    ));
    if status.success() {
        error.hint("build it with its Tracy client on, as `cargo build --features tracy` does")
    } else {
        error
            .note("a program that dies in its first milliseconds leaves nothing to record")
            .hint("check that it runs by itself, and that it is built with its Tracy client on")
    }
}
