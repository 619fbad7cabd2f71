//! Starts a command and records each program in it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use tracy_record::{Destination, Ending, ExitWatch, Samples, has_begun_work, is_notable};

use super::child::{ChildProcess, interrupted_twice};
use super::destination::create_destination;
use super::finder::{Finder, Found, Sighting};
use super::handshake::Handshake;
use super::idle;
use super::job::Job;
use super::no_client::{self, NoClient};
use super::outcome::Outcome;
use super::plan::{Engine, Plan, Ports};
use super::release::{Endpoint, Releaser};
use super::sampled::{Sampled, Scope};
use super::sampler::{self, Started};
use super::saving::Saving;
use super::siblings;
use super::unreached::{self, Unreached};
use super::watch::Watch;
use crate::cargo::RECORDER_VARIABLE;
use crate::diagnostic::{Diagnostic, Event, Events, Result, Severity};
use crate::platform::clients::Client;
use crate::platform::{self, Interrupt, InterruptGuard};

/// While a client is expected: a program that crashes before it is reached leaves nothing.
const FAST_POLL_INTERVAL: Duration = Duration::from_millis(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// Finding further clients means reading a file for every thread of the tree.
const SEARCH_INTERVAL: Duration = Duration::from_millis(40);
/// How long processes that outlive the command get to show a client, which takes 200 ms to start.
const DESCENDANT_TIMEOUT: Duration = Duration::from_secs(2);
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
    set_client_variables(&mut command, finder.port());
    plan.options.waits_at_exit = true;
    plan.options.stop_grace = STOP_GRACE;
    let exit_watch = ExitWatch::start();
    plan.options.exit_watch = Some(exit_watch.clone());
    let sampler = sampler::start(&plan, None, destination.folder(), events)?;
    sampler.set_client_variables(plan.sampling, &mut command);
    let watch = Watch::new(&plan.options, events);
    platform::adopt_orphans();
    let child = ChildProcess::spawn(command, sampler.sampler(), &interrupts)?;
    let scope = if ports == Ports::Default { Scope::Tree } else { Scope::Process };
    let supervisor = Supervisor {
        sampled: Sampled::new(child.id(), scope, &plan),
        watch,
        sampler,
        saving: None,
        plan,
        events,
        finder,
        child,
        first_destination: Some(destination),
        tree: Vec::new(),
        last_search: Instant::now(),
        clients_found: 0,
        jobs: Vec::new(),
        releaser: Releaser::new(exit_watch),
        unreached_programs: HashSet::new(),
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
    command.env(RECORDER_VARIABLE, if port.is_some() { "first" } else { "all" });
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
    sampler: Started,
    sampled: Sampled,
    saving: Option<Saving>,
    watch: Watch,
    /// Until the first client takes it, or a sampled program does at the end.
    first_destination: Option<Destination>,
    /// Our descendants at the last search.
    tree: Vec<u32>,
    last_search: Instant,
    clients_found: usize,
    jobs: Vec<(Job, Endpoint)>,
    releaser: Releaser,
    /// The names of those that were reported as not recorded. A script may start one a thousand times.
    unreached_programs: HashSet<String>,
    has_reported_stop: bool,
    has_reported_wait: bool,
    outcome: Outcome,
}

impl Supervisor<'_> {
    fn supervise(mut self, interrupts: &InterruptGuard) -> Result<Outcome> {
        loop {
            self.child.poll()?;
            self.poll_sampled();
            let expects_client = self.expects_client();
            if expects_client || self.is_search_due() {
                self.search();
            }
            self.collect_finished_jobs();
            let jobs = Vec::from_iter(self.jobs.iter().map(|(job, _)| job));
            self.watch.poll(&jobs, Some(&self.sampled), self.events);
            self.releaser.poll(&self.child, self.events);
            match interrupts.latest() {
                Some(interrupt) if interrupt.is_repeated => return Err(self.quit(interrupt)),
                Some(interrupt) => self.stop(interrupt),
                None => {}
            }
            if let Some(status) = self.final_status() {
                self.save_sampled(Ending::CommandEnded);
                if self.saving.is_none() {
                    return Ok(self.finish(status));
                }
            }
            self.report_long_wait();
            let is_urgent = expects_client || self.saving.is_some();
            std::thread::sleep(if is_urgent { FAST_POLL_INTERVAL } else { POLL_INTERVAL });
        }
    }

    /// Looking for one costs CPU time that a program without a client could use.
    fn expects_client(&self) -> bool {
        let has_settled = self.sampler.sampler().is_some() && self.sampled.are_all_settled();
        self.finder.is_waiting() || self.clients_found == 0 && !has_settled
    }

    fn poll_sampled(&mut self) {
        let Some(sampler) = self.sampler.sampler() else { return };
        if let Some(saving) = self.saving.take_if(|saving| saving.is_finished()) {
            saving.finish(&mut self.outcome, self.events);
        }
        if let Err(error) = self.sampled.poll(sampler, self.first_destination.as_mut(), self.events)
        {
            self.outcome.add_failure(error, self.events);
            self.sampled.finish(Vec::new(), &Ending::Stopped, &self.plan.options);
        }
        // A client that is still to come gets the named file, and limits of its own.
        if let Some(ending) = self.sampled.limit_reached(&self.plan.options)
            && !self.finder.is_waiting()
            && let Some(first) = self.sampled.ranked(&self.plan.options).first()
            && is_notable(first)
            && (first.has_ended() || self.sampled.is_settled(first.program().process_id))
        {
            self.save_sampled(ending);
        }
    }

    /// Starts to save the traces of the programs without a client, unless that was done.
    fn save_sampled(&mut self, ending: Ending) {
        let Some(sampler) = self.sampler.sampler().filter(|_| !self.sampled.is_over()) else {
            return;
        };
        self.sampled.catch_up(sampler);
        self.outcome.lasted = self.sampled.lasted();
        let mut feeds = self.sampled.ranked(&self.plan.options);
        // With little to show, a run that went wrong is not worth the older trace that it would replace.
        let has_succeeded = self.child.exit.is_some_and(|exit| exit.status.success());
        let has_client =
            self.clients_found > 0 || self.finder.is_waiting() || self.has_missed_client();
        feeds.retain(|feed| {
            is_notable(feed) || !has_client && (has_succeeded || has_begun_work(feed))
        });
        let (chosen, journal) = self.sampled.finish(feeds, &ending, &self.plan.options);
        if chosen.is_empty() {
            // What it holds is no more than was just left out.
            self.first_destination.iter_mut().for_each(Destination::drop_feeds);
            journal.map(Destination::complete);
            return;
        }
        let taken = self.taken_paths();
        match Saving::start(
            &self.plan,
            chosen,
            self.first_destination.take(),
            journal,
            taken,
            self.events,
        ) {
            Ok(saving) => self.saving = Some(saving),
            Err(error) => self.outcome.add_failure(error, self.events),
        }
    }

    /// Whether a client could not be reached, or has no port to be reached on.
    fn has_missed_client(&self) -> bool {
        !self.unreached_programs.is_empty() || self.finder.port_problem().is_some()
    }

    fn taken_paths(&self) -> Vec<PathBuf> {
        let recording = self.jobs.iter().map(|(job, _)| &job.path);
        let saving = self.saving.iter().flat_map(|saving| &saving.paths);
        recording
            .chain(saving)
            .chain(self.outcome.traces.iter().map(|trace| &trace.path))
            .cloned()
            .collect()
    }

    fn is_search_due(&self) -> bool {
        self.child.exit.is_some() || self.last_search.elapsed() > SEARCH_INTERVAL
    }

    /// Updates the process tree, and starts recording any new clients in it.
    fn search(&mut self) {
        self.tree = platform::descendants();
        if let Some(watch) = &self.plan.options.exit_watch {
            let has_settled = self.sampled.are_all_settled();
            let is_starting = |id| !has_settled && !self.sampled.is_settled(id);
            let may_have_client = |&id: &u32| is_starting(id) || self.finder.has_seen(id);
            watch.follow(&Vec::from_iter(self.tree.iter().copied().filter(may_have_client)));
        }
        if let Some(sampler) = self.sampler.sampler() {
            sampler.follow(&self.tree);
        }
        self.child.reap_orphans(&self.tree);
        for sighting in self.finder.poll(&self.tree) {
            match sighting {
                Sighting::Found(found) => self.record(found),
                Sighting::Unreached(unreached) => self.give_up(unreached),
            }
        }
        self.last_search = Instant::now();
    }

    fn record(&mut self, found: Found) {
        self.clients_found += 1;
        let is_on_demand = found.handshake.as_ref().is_ok_and(Handshake::is_on_demand);
        let endpoint = Endpoint { address: found.address, client: found.client, is_on_demand };
        match found.handshake.and_then(|handshake| self.start_job(handshake, found.client)) {
            Ok(job) => self.jobs.push((job, endpoint)),
            Err(error) => {
                self.outcome.add_failure(error, self.events);
                self.releaser.add_disconnected(endpoint);
            }
        }
    }

    fn start_job(&mut self, handshake: Handshake, client: Option<Client>) -> Result<Job> {
        let claim = |(sampler, client): (_, Client)| self.sampled.claim(sampler, client.process);
        let feed = self.sampler.sampler().zip(client).and_then(claim);
        let samples =
            feed.map_or_else(|| self.sampler.other_samples(self.plan.sampling), Samples::FromFeed);
        let destination = match self.first_destination.take() {
            Some(destination) => destination,
            None => {
                let program = handshake.program();
                let path = siblings::path_for(&self.plan.output, &program, &self.taken_paths());
                create_destination(&path, self.events)?
            }
        };
        Job::start(&self.plan, handshake, samples, destination)
    }

    fn give_up(&mut self, unreached: Unreached) {
        if self.unreached_programs.insert(unreached.program.clone()) {
            self.events.emit(Event::Diagnostic(unreached.warning()));
        }
        if unreached.waits_at_exit() {
            self.releaser.add_unreachable(unreached.client);
        } else {
            self.releaser.watch(unreached.client);
        }
    }

    fn collect_finished_jobs(&mut self) {
        for (job, endpoint) in &self.jobs {
            if !endpoint.is_running(&self.child) {
                job.control.program_ended();
            }
        }
        for (job, endpoint) in self.jobs.extract_if(.., |(job, _)| job.is_finished()) {
            self.watch.job_ended(&job, self.events);
            let mut ending = None;
            match job.finish() {
                Ok(Some(trace)) => {
                    ending = trace.ending.clone();
                    self.outcome.add_trace(trace, self.events);
                }
                Ok(None) => {}
                Err(error) => self.outcome.add_failure(error, self.events),
            }
            let is_lost = ending == Some(Ending::ConnectionLost);
            if let Some(client) = endpoint.client.filter(Client::is_running) {
                if is_lost {
                    self.events.emit(Event::Diagnostic(unreached::closed_connection(client)));
                }
                // A client whose socket was closed in the middle of a read never ends.
                if is_lost || ending == Some(Ending::ProgramExited) {
                    self.releaser.watch(client);
                }
            }
            // After any other ending, the built-in recorder holds the connection until the client exits.
            if is_lost || self.plan.engine != Engine::Builtin {
                self.releaser.add_disconnected(endpoint);
            }
        }
    }

    /// After the first interrupt.
    fn stop(&mut self, interrupt: Interrupt) {
        if !self.has_reported_stop {
            self.has_reported_stop = true;
            // Ctrl-C makes the terminal drop unread output. If that is the end of a drawing, the cursor stays in the
            // panel, where the program's last lines would overwrite each other.
            self.watch.end_live_view(self.events);
            self.events.emit(Event::Stopping);
        }
        for (job, _) in &self.jobs {
            job.control.stop();
        }
        self.save_sampled(Ending::Stopped);
        // Only once the traces are saved, since the program must be alive to send its names.
        if self.jobs.is_empty() && self.saving.is_none() {
            self.child.forward_once(interrupt);
        }
    }

    /// After the second interrupt.
    fn quit(mut self, interrupt: Interrupt) -> Diagnostic {
        self.child.kill();
        self.watch.end_live_view(self.events);
        let mut error = interrupted_twice(interrupt);
        for trace in &self.outcome.traces {
            self.events.emit(Event::Saved { path: &trace.path, warnings: &trace.warnings });
        }
        siblings::remove_stale(&self.plan.output, &self.outcome.traces, self.events);
        for (job, _) in self.jobs {
            error = job.abandon(error, self.events);
        }
        if let Some(saving) = self.saving {
            error = saving.abandon(error);
        }
        error
    }

    /// The command's status, once there is nothing left to wait for.
    fn final_status(&self) -> Option<ExitStatus> {
        let exit = self.child.exit?;
        let is_busy = !self.jobs.is_empty()
            || self.finder.is_waiting()
            || self.releaser.is_busy()
            || self.releaser.expects_work() && !self.has_reported_stop;
        let may_find_more = !self.tree.is_empty() && exit.time.elapsed() <= DESCENDANT_TIMEOUT;
        (!is_busy && !may_find_more).then_some(exit.status)
    }

    fn report_long_wait(&mut self) {
        let is_late = self.child.exit.is_some_and(|exit| exit.time.elapsed() > DESCENDANT_TIMEOUT);
        let mut clients = self.jobs.iter().filter_map(|(_, endpoint)| endpoint.client);
        let mut has_descendant =
            || clients.any(|client| client.is_running()) || self.releaser.expects_work();
        if is_late && !self.has_reported_wait && has_descendant() {
            self.has_reported_wait = true;
            self.events.emit(Event::WaitingForDescendant);
        }
    }

    fn finish(mut self, status: ExitStatus) -> Outcome {
        let has_missed_client = self.has_missed_client();
        self.watch.finish(Some(&self.sampled), self.events);
        self.releaser.leave(self.events);
        if let Some(note) = self.sampled.note() {
            self.events.emit(Event::Diagnostic(note));
        }
        let has_samples = !self.outcome.traces.is_empty();
        let was_missed = self.clients_found == 0 && !has_missed_client && status.success();
        let silent_client =
            was_missed.then(|| no_client::silent_client(&self.child.name)).flatten();
        if self.clients_found == 0
            && self.outcome.status == 0
            && (!has_samples || has_missed_client)
        {
            let no_client = NoClient {
                command: &self.child.name,
                status,
                has_samples,
                was_seen: !self.unreached_programs.is_empty(),
                port_problem: self.finder.port_problem(),
            };
            let error = no_client.error(&self.sampler);
            if self.plan.min_sampled.is_none() || has_missed_client {
                self.outcome.add_failure(error, self.events);
            } else if self.sampler.sampler().is_none() {
                self.events.emit(Event::Diagnostic(error.with_severity(Severity::Warning)));
            }
        }
        if let Some(warning) = silent_client {
            self.events.emit(Event::Diagnostic(warning));
        }
        if !status.success() {
            self.outcome.status = platform::exit_code(status);
        }
        siblings::remove_stale(&self.plan.output, &self.outcome.traces, self.events);
        idle::drop_traces(&self.plan, &mut self.outcome.traces, self.events);
        self.outcome.traces.sort_by_key(|trace| trace.path != self.plan.output);
        self.outcome
    }
}
