//! Connects to the clients of a command that we started, and to no others.
//!
//! On Linux, a client is a thread of one of our descendants, and only ports that its process owns are
//! tried. Elsewhere the command gets a private port, and whatever answers there is assumed to be it.

use std::collections::{HashMap, HashSet};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::handshake::Handshake;
use super::plan::Ports;
use crate::diagnostic::{Context, Diagnostic, Event, Events, Result};
use crate::platform::clients::{self, Client, Listener};

/// Where a client listens when `TRACY_PORT` is not set: the first of these that is free.
const DEFAULT_PORTS: RangeInclusive<u16> =
    tracy_record::DEFAULT_PORT..=tracy_record::DEFAULT_PORT + 19;
/// A client listens within milliseconds of starting its thread.
const LISTEN_TIMEOUT: Duration = Duration::from_secs(1);

/// The result of a handshake with one of our clients.
pub struct Found {
    pub handshake: Result<Handshake>,
    pub address: SocketAddr,
    /// Known where the process tree can be seen.
    pub client: Option<Client>,
}

#[derive(Default)]
pub struct Finder {
    /// The value for `TRACY_PORT`.
    pub port: Option<u16>,
    likely_protocol: Option<u32>,
    can_see_tree: bool,
    /// Clients that were not reached yet, and when each was first seen.
    waiting: HashMap<Client, Instant>,
    /// Clients that were reached or given up.
    done: HashSet<Client>,
    /// By their inode.
    tried_sockets: HashSet<u64>,
    has_port_answered: bool,
}

impl Finder {
    pub fn new(ports: Ports, likely_protocol: Option<u32>) -> Result<Self> {
        let can_see_tree = clients::can_be_found();
        let port = match ports {
            Ports::Fixed(port) => Some(port),
            Ports::Default if can_see_tree && has_free_default_port(&clients::listeners()) => None,
            _ => Some(free_port()?),
        };
        Ok(Self { port, likely_protocol, can_see_tree, ..Self::default() })
    }

    /// Whether a client was seen that may yet be reached.
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Looks once. `tree` is our descendants, parents first, so that a socket is tried for the process
    /// that opened it before it is for a child that inherited it.
    pub fn poll(&mut self, tree: &[u32], events: &mut dyn Events) -> Vec<Found> {
        if !self.can_see_tree {
            return self.poll_port().into_iter().collect();
        }
        let running = tree.iter().flat_map(|&process| Client::all_in(process));
        let new: Vec<Client> = running.filter(|client| !self.done.contains(client)).collect();
        self.waiting.retain(|client, _| new.contains(client));
        let listeners = if new.is_empty() { Vec::new() } else { clients::listeners() };

        let mut all_found = Vec::new();
        for client in new {
            let first_seen = self.waiting.entry(client).or_insert_with(Instant::now);
            let is_overdue = first_seen.elapsed() > LISTEN_TIMEOUT;
            let mut candidates = client.own_listeners(&listeners);
            // With a default port to spare, a client that is not on one was built with a port of its own.
            if !(is_overdue && self.port.is_none() && has_free_default_port(&listeners)) {
                let expected = self.port.map_or(DEFAULT_PORTS, |port| port..=port);
                candidates.retain(|listener| expected.contains(&listener.address.port()));
            }
            match self.connect(client, &candidates, tree) {
                Some(found) => all_found.push(found),
                None if is_overdue => events.emit(Event::Diagnostic(self.not_recorded(client))),
                None => continue,
            }
            self.waiting.remove(&client);
            self.done.insert(client);
        }
        all_found
    }

    /// Tries each socket that was not tried before.
    fn connect(&mut self, client: Client, candidates: &[Listener], tree: &[u32]) -> Option<Found> {
        let mut refused = None;
        for &Listener { address, inode } in candidates {
            if !self.tried_sockets.insert(inode) {
                continue;
            }
            let found = |handshake| Some(Found { handshake, address, client: Some(client) });
            match Handshake::connect(address, self.likely_protocol) {
                Ok(handshake) => return found(check_process(handshake, client, tree)),
                Err(error) if error.is_already_recorded() => refused = found(Err(error.into())),
                // The program may have a server of its own on such a port.
                Err(_) => {}
            }
        }
        refused
    }

    fn not_recorded(&self, client: Client) -> Diagnostic {
        let cause = match self.port {
            Some(port) => &format!(
                "it does not listen on port {port}, which only one process can have. To record child processes, \
                 pass `--children` to `run` or use `record` without `--port`"
            ),
            None => {
                "it got none of the 20 ports that a client tries. Run fewer instrumented processes at once"
            }
        };
        let name = clients::process_name(client.process);
        Diagnostic::warning(format!(
            "`{name}` (process {}) is not recorded: {cause}",
            client.process
        ))
    }

    fn poll_port(&mut self) -> Option<Found> {
        let port = self.port.filter(|_| !self.has_port_answered)?;
        for address in [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()] {
            let handshake = match Handshake::connect(address, self.likely_protocol) {
                Err(error) if error.is_unreachable() => continue,
                result => result.map_err(Diagnostic::from),
            };
            self.has_port_answered = true;
            return Some(Found { handshake, address, client: None });
        }
        None
    }
}

fn free_port() -> Result<u16> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|free| free.local_addr());
    Ok(address.context("cannot find a free port on loopback")?.port())
}

fn has_free_default_port(listeners: &[Listener]) -> bool {
    DEFAULT_PORTS
        .into_iter()
        .any(|port| listeners.iter().all(|listener| listener.address.port() != port))
}

/// Another process can take a port between looking and connecting.
fn check_process(handshake: Handshake, client: Client, tree: &[u32]) -> Result<Handshake> {
    let Handshake::Supported(connection) = &handshake else { return Ok(handshake) };
    let reported = connection.process_id();
    let is_in_tree = tree.iter().any(|&process| u64::from(process) == reported);
    if is_in_tree || client.has_namespace_id(reported) {
        return Ok(handshake);
    }
    let message = format!(
        "process {reported} answered in place of process {}, and was not recorded",
        client.process
    );
    Err(Diagnostic::error(message).hint("run the command again"))
}
