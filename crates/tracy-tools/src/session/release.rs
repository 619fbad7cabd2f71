//! Lets a program exit whose client waits for a recorder that will not come.
//!
//! The gentlest way that works is taken: a connection that is closed again at once, then ending the
//! client's thread, and last, killing the program. The last two wait until the program is at its exit.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tracy_record::ExitWatch;

use super::child::ChildProcess;
use super::handshake::Handshake;
use super::ports;
use crate::diagnostic::{Diagnostic, Event, Events};
use crate::platform::clients::Client;
use crate::platform::{self, sockets};

const INTERVAL: Duration = Duration::from_millis(250);
/// How long a program must be seen waiting at its exit before it is released.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// A client that has accepted a connection.
#[derive(Clone, Copy)]
pub struct Endpoint {
    pub address: SocketAddr,
    /// Known where the process tree can be seen.
    pub client: Option<Client>,
    pub is_on_demand: bool,
}

impl Endpoint {
    /// Where the process tree cannot be seen, the client is assumed to be in the command's own process.
    pub fn is_running(&self, child: &ChildProcess) -> bool {
        self.client.map_or(child.exit.is_none(), |client| client.is_running())
    }
}

pub struct Releaser {
    exit_watch: ExitWatch,
    on_demand: Vec<Endpoint>,
    stuck: Vec<StuckClient>,
    last_poll: Option<Instant>,
}

impl Releaser {
    pub fn new(exit_watch: ExitWatch) -> Self {
        Self { exit_watch, on_demand: Vec::new(), stuck: Vec::new(), last_poll: None }
    }

    /// A client whose connection has ended. Only an on-demand one waits for another.
    pub fn add_disconnected(&mut self, endpoint: Endpoint) {
        if endpoint.is_on_demand {
            self.on_demand.push(endpoint);
        }
    }

    /// A client that waits for a connection that we cannot make.
    pub fn add_unreachable(&mut self, client: Client) {
        let known = self.stuck.iter_mut().find(|stuck| stuck.client == client);
        match known {
            Some(stuck) => stuck.is_known_to_wait = true,
            None => self.stuck.push(StuckClient::new(client, true)),
        }
    }

    /// A client that should not wait, since it seems to have got no port, or its connection is over.
    /// That may be a mistake.
    pub fn watch(&mut self, client: Client) {
        self.stuck.push(StuckClient::new(client, false));
    }

    /// Whether a program seems to be at its exit, and is about to be released.
    pub fn is_busy(&self) -> bool {
        self.stuck.iter().any(|stuck| stuck.exiting_since.is_some() && stuck.client.is_running())
    }

    /// Whether a program runs that will need to be released.
    pub fn expects_work(&self) -> bool {
        self.stuck.iter().any(|stuck| stuck.is_known_to_wait && stuck.client.is_running())
    }

    /// For when we cannot stay until those programs' exits.
    pub fn leave(&self, events: &mut dyn Events) {
        for StuckClient { client, .. } in self.stuck.iter().filter(|stuck| stuck.is_known_to_wait) {
            if !has_recorder(client) && client.end().is_err() && client.is_running() {
                let message = format!(
                    "`{}` (process {}) runs on, and will wait at its exit until it is killed",
                    client.program(),
                    client.process
                );
                events.emit(Event::Diagnostic(Diagnostic::warning(message)));
            }
        }
    }

    pub fn poll(&mut self, child: &ChildProcess, events: &mut dyn Events) {
        if self.last_poll.is_some_and(|last| last.elapsed() < INTERVAL) {
            return;
        }
        self.reconnect(child);
        self.release_those_at_exit(events);
        self.last_poll = Some(Instant::now());
    }

    fn reconnect(&mut self, child: &ChildProcess) {
        self.on_demand.retain(|endpoint| endpoint.is_running(child));
        let is_closed = |endpoint: &mut Endpoint| {
            Handshake::connect(endpoint.address, None).is_err_and(|error| error.is_unreachable())
        };
        let closed: Vec<_> = self.on_demand.extract_if(.., is_closed).collect();
        for client in closed.into_iter().filter_map(|endpoint| endpoint.client) {
            self.add_unreachable(client);
        }
    }

    fn release_those_at_exit(&mut self, events: &mut dyn Events) {
        self.stuck.retain(|stuck| stuck.client.is_running());
        for stuck in &mut self.stuck {
            stuck.update(self.exit_watch.is_exiting(stuck.client.process));
        }
        for stuck in self.stuck.extract_if(.., |stuck| stuck.is_overdue()) {
            let client = stuck.client;
            let name = format!("`{}` (process {})", client.program(), client.process);
            if client.end().is_ok() {
                // Without workers to watch, the program may only have been idle.
                if stuck.had_workers && !self.exit_watch.is_exiting(client.process) {
                    events.emit(Event::Diagnostic(unfinished_shutdown(&name)));
                }
            } else if client.is_running() {
                let state = if client.has_crashed() { "crashed" } else { "ended" };
                events.emit(Event::Diagnostic(Diagnostic::warning(format!(
                    "killing {name}, which has {state} but waits for a recorder; its exit status \
                     and any output that it had not flushed are lost"
                ))));
                platform::kill_process(client.process);
            }
        }
    }
}

/// Only the client's own thread can report that it has shut down.
fn unfinished_shutdown(program: &str) -> Diagnostic {
    Diagnostic::warning(format!(
        "{program} has asked its client to shut down, which cannot finish without a recorder"
    ))
    .hint("if it waits for `HasShutdownFinished`, interrupt it")
}

/// Someone else may record a client that we cannot reach.
fn has_recorder(client: &Client) -> bool {
    sockets::has_connection(client.process, ports::tried_with(client.port_variable()))
}

/// A client that may keep its program from exiting.
struct StuckClient {
    client: Client,
    is_known_to_wait: bool,
    had_workers: bool,
    sleeps: Option<u64>,
    exiting_since: Option<Instant>,
}

impl StuckClient {
    fn new(client: Client, is_known_to_wait: bool) -> Self {
        let mut stuck = Self {
            client,
            is_known_to_wait,
            had_workers: false,
            sleeps: None,
            exiting_since: None,
        };
        stuck.update(false);
        stuck
    }

    fn update(&mut self, is_seen_exiting: bool) {
        let has_workers = self.client.has_workers();
        self.had_workers |= has_workers;
        // A client can be built without workers. Unless we saw them end, the program must be idle too.
        let sleeps = self.client.program_sleeps();
        let is_idle = sleeps.is_some() && self.sleeps.is_none_or(|before| Some(before) == sleeps);
        self.sleeps = sleeps;
        let seems_to_exit =
            self.had_workers || self.is_known_to_wait && is_idle && self.client.may_be_joined();
        let is_at_exit = !has_workers && (is_seen_exiting || seems_to_exit);
        let is_exiting = (is_at_exit || self.client.has_crashed())
            && !self.client.is_stopped()
            && !has_recorder(&self.client);
        self.exiting_since = is_exiting.then(|| self.exiting_since.unwrap_or_else(Instant::now));
    }

    fn is_overdue(&self) -> bool {
        self.exiting_since.is_some_and(|since| since.elapsed() > EXIT_TIMEOUT)
    }
}
