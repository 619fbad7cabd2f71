//! Starts a command and records each client in it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use tracy_record::Destination;

use super::finder::{Finder, Found};
use super::job::{Job, claim};
use super::{Engine, Link, Outcome, Plan, Ports};
use crate::error::{Context, Error, Result};
use crate::platform::clients::Client;
use crate::platform::{self, Interrupt};
use crate::terminal;

/// Until the first client: a program that crashes before it is reached leaves nothing.
const EAGER_POLL: Duration = Duration::from_millis(2);
const POLL: Duration = Duration::from_millis(10);
/// Finding further clients means reading a file for every thread of the tree.
const SEARCH_INTERVAL: Duration = Duration::from_millis(40);
/// How long processes that outlive the command get to show a client, which takes 200 ms to start.
const STRAGGLER_GRACE: Duration = Duration::from_secs(2);

const GREETING_INTERVAL: Duration = Duration::from_millis(500);

/// Runs `command` to its end. Errors are about starting it; later ones are in the [`Outcome`].
pub fn launch(mut command: Command, mut plan: Plan, ports: Ports) -> Result<Outcome> {
    let first_destination = Some(claim(&plan.output)?);
    let finder = Finder::new(ports, plan.likely_protocol)?;
    match finder.port {
        Some(port) => command.env("TRACY_PORT", port.to_string()),
        None => command.env_remove("TRACY_PORT"),
    };
    // The first makes a short program wait for us. The second keeps a client that we did not build private.
    command.env("TRACY_NO_EXIT", "1").env("TRACY_ONLY_LOCALHOST", "1");
    plan.options.waits_at_exit = true;
    platform::adopt_orphans();
    platform::catch_interrupts();
    let name = command.get_program().to_string_lossy().into_owned();
    let child = command.spawn().map_err(|error| {
        Error::new(format!("cannot start `{name}`: {error}"))
            .hint("check the path, and that the file is executable")
    })?;
    let (jobs, outcome, on_demand) = Default::default();
    let greeted = Instant::now();
    Launch {
        plan,
        finder,
        first_destination,
        child,
        exit: None,
        jobs,
        outcome,
        clients_found: 0,
        on_demand,
        greeted,
    }
    .supervise(&name)
}

struct Launch {
    plan: Plan,
    finder: Finder,
    first_destination: Option<Destination>,
    child: Child,
    exit: Option<(ExitStatus, Instant)>,
    jobs: Vec<(Job, Option<Client>)>,
    outcome: Outcome,
    clients_found: usize,
    on_demand: Vec<(Option<Client>, SocketAddr)>,
    greeted: Instant,
}

impl Launch {
    fn supervise(mut self, name: &str) -> Result<Outcome> {
        let (mut tree, mut searched) = (Vec::new(), Instant::now());
        let (mut stopping, mut passed_on, mut told_of_wait) = (None, false, false);
        let status = loop {
            if self.exit.is_none() {
                self.exit = self
                    .child
                    .try_wait()
                    .context("cannot wait for the program")?
                    .map(|status| (status, Instant::now()));
            }
            let is_eager = self.clients_found == 0 || self.finder.is_waiting();
            if is_eager || self.exit.is_some() || searched.elapsed() > SEARCH_INTERVAL {
                (tree, searched) = (self.search(), Instant::now());
            }
            self.collect_jobs();
            self.release_on_demand_clients();

            if let Some(interrupt) = Interrupt::latest() {
                if interrupt.is_repeated {
                    platform::kill(&mut self.child, &platform::descendants_to_stop());
                    return Err(quit(interrupt, !self.jobs.is_empty()));
                }
                stopping.get_or_insert_with(|| {
                    terminal::status("Stopping", "and saving; interrupt again to quit at once");
                });
                self.jobs.iter().for_each(|(job, _)| job.control.stop());
                // Only once the traces are saved, since the program must be alive to give its names.
                if self.jobs.is_empty() && !std::mem::replace(&mut passed_on, true) {
                    let root = self.exit.is_none().then(|| self.child.id());
                    let others = platform::descendants_to_stop()
                        .into_iter()
                        .filter(|&process| Some(process) != root);
                    root.into_iter()
                        .chain(others)
                        .for_each(|process| platform::pass_on(interrupt, process));
                }
            }

            if let Some((status, since)) = self.exit {
                let is_late = since.elapsed() > STRAGGLER_GRACE;
                if self.jobs.is_empty() && !self.finder.is_waiting() && (tree.is_empty() || is_late)
                {
                    break status;
                }
                let is_alive = |(_, client): &(Job, Option<Client>)| {
                    client.is_some_and(|client| client.is_running())
                };
                if is_late
                    && self.jobs.iter().any(is_alive)
                    && !std::mem::replace(&mut told_of_wait, true)
                {
                    terminal::status(
                        "Waiting",
                        "for an instrumented process that outlives the command; interrupt to save now",
                    );
                }
            }
            std::thread::sleep(if is_eager { EAGER_POLL } else { POLL });
        };
        if self.clients_found == 0 {
            self.outcome.add(Outcome::failure(&never_connected(name, status)));
        }
        self.outcome.status = Some(platform::exit_code(status))
            .filter(|&code| code != 0)
            .unwrap_or(self.outcome.status);
        Ok(self.outcome)
    }

    /// Starts recording any new clients, and returns the processes that are left.
    fn search(&mut self) -> Vec<u32> {
        let tree = platform::descendants();
        tree.iter()
            .filter(|&&process| process != self.child.id())
            .for_each(|&orphan| platform::reap(orphan));
        for Found { link, address, client } in self.finder.poll(&tree) {
            self.clients_found += 1;
            if self.plan.engine != Engine::Builtin
                && matches!(&link, Ok(Link::Spoken(connection)) if connection.is_on_demand())
            {
                self.on_demand.push((client, address));
            }
            match link.and_then(|link| self.start_job(link)) {
                Ok(job) => self.jobs.push((job, client)),
                Err(error) => self.outcome.add(Outcome::failure(&error)),
            }
        }
        tree
    }

    fn start_job(&mut self, link: Link) -> Result<Job> {
        let destination = match self.first_destination.take() {
            Some(destination) => destination,
            None => claim(&numbered(&self.plan.output, self.clients_found, &link.program()))?,
        };
        Job::start(self.plan.engine, link, destination, self.plan.options.clone())
    }

    fn collect_jobs(&mut self) {
        for (job, client) in &self.jobs {
            if client.map_or(self.exit.is_some(), |client| !client.is_running()) {
                job.control.program_ended();
            }
        }
        self.jobs
            .extract_if(.., |(job, _)| job.is_finished())
            .for_each(|(job, _)| self.outcome.add(job.finish()));
    }

    /// An on-demand client that lost its connection early waits at its exit for another. The built-in
    /// recorder keeps the first one open; upstream's tools do not, so the client is greeted now and then.
    fn release_on_demand_clients(&mut self) {
        self.on_demand
            .retain(|(client, _)| client.map_or(self.exit.is_none(), |client| client.is_running()));
        if self.jobs.is_empty() && self.greeted.elapsed() > GREETING_INTERVAL {
            self.on_demand.iter().for_each(|&(_, address)| drop(Link::open(address, None)));
            self.greeted = Instant::now();
        }
    }
}

/// `out.tracy` becomes `out.2-worker.tracy` for the second client, if that is called `worker`.
fn numbered(first: &Path, number: usize, program: &str) -> PathBuf {
    let program = program.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
    first.with_extension(format!("{number}-{program}.tracy"))
}

pub fn quit(interrupt: Interrupt, has_unsaved: bool) -> Error {
    let error = Error::new("interrupted twice").with_status(interrupt.exit_code());
    if has_unsaved {
        error.hint("`tracy-tools recover FILE.partial -o FILE` saves what had arrived")
    } else {
        error
    }
}

fn never_connected(name: &str, status: ExitStatus) -> Error {
    let error = Error::new(format!(
        "`{name}` ended ({status}) and no Tracy client had connected, so there is no trace"
    ));
    match status.code() {
        Some(0) => {
            error.hint("build it with its Tracy client on, as `cargo build --features tracy` does")
        }
        _ => error
            .note("a program that dies in its first milliseconds leaves nothing to record")
            .hint("check that it runs by itself, and that it is built with its Tracy client on"),
    }
}
