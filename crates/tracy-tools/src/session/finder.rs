//! Connects to the clients of a command that we started, and to no others.

use std::collections::{HashMap, HashSet};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use tracy_record::ConnectError;

use super::{Link, Ports, Refusal};
use crate::error::{Context, Error, Result};
use crate::platform::clients::{self, Client, Listener};
use crate::terminal;

/// Where a client listens when `TRACY_PORT` is not set: the first of these that is free.
const DEFAULT_PORTS: RangeInclusive<u16> = 8086..=8105;
/// A client listens within milliseconds of starting its thread.
const LISTEN_LIMIT: Duration = Duration::from_secs(1);

/// The result of a handshake with one of our clients.
pub struct Found {
    pub link: Result<Link>,
    pub address: SocketAddr,
    /// Known where the process tree can be seen.
    pub client: Option<Client>,
}

pub struct Finder {
    /// The value for `TRACY_PORT`.
    pub port: Option<u16>,
    likely_protocol: Option<u32>,
    sees_tree: bool,
    /// Clients that were not reached yet, and since when.
    waiting: HashMap<Client, Instant>,
    settled: HashSet<Client>,
    tried_sockets: HashSet<u64>,
    has_answered: bool,
}

impl Finder {
    pub fn new(ports: Ports, likely_protocol: Option<u32>) -> Result<Self> {
        let sees_tree = clients::can_be_found();
        let port = match ports {
            Ports::Fixed(port) => Some(port),
            Ports::Default if sees_tree && has_free_default_port(&clients::listeners()) => None,
            _ => {
                let probe = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
                    .and_then(|listener| listener.local_addr());
                Some(probe.context("cannot find a free port on loopback")?.port())
            }
        };
        let (waiting, settled, tried_sockets) = Default::default();
        Ok(Self {
            port,
            likely_protocol,
            sees_tree,
            waiting,
            settled,
            tried_sockets,
            has_answered: false,
        })
    }

    /// Whether a client was seen that may yet be reached.
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Looks once. `tree` is our descendants, parents first, so that a socket is tried for its maker
    /// before it is for a child that inherited it.
    pub fn poll(&mut self, tree: &[u32]) -> Vec<Found> {
        if !self.sees_tree {
            return self.poll_port().into_iter().collect();
        }
        let running = tree.iter().flat_map(|&process| Client::all_in(process));
        let new: Vec<Client> = running.filter(|client| !self.settled.contains(client)).collect();
        self.waiting.retain(|client, _| new.contains(client));
        let listeners = if new.is_empty() { Vec::new() } else { clients::listeners() };
        new.into_iter().filter_map(|client| self.reach(client, &listeners, tree)).collect()
    }

    fn reach(&mut self, client: Client, listeners: &[Listener], tree: &[u32]) -> Option<Found> {
        let is_overdue =
            self.waiting.entry(client).or_insert_with(Instant::now).elapsed() > LISTEN_LIMIT;
        let expected = self.port.map_or(DEFAULT_PORTS, |port| port..=port);
        // With a port to spare, a client that is not on one was built with a port of its own.
        let may_be_elsewhere =
            is_overdue && self.port.is_none() && has_free_default_port(listeners);
        let mut refusal = None;
        for Listener { address, inode } in client.own(listeners) {
            if !(expected.contains(&address.port()) || may_be_elsewhere)
                || !self.tried_sockets.insert(inode)
            {
                continue;
            }
            match Link::open(address, self.likely_protocol) {
                Ok(link) => {
                    return Some(self.settle(client, address, check_process(link, client, tree)));
                }
                Err(used_up @ Refusal { cause: ConnectError::AlreadyRecorded, .. }) => {
                    refusal = Some(used_up)
                }
                // The program may have a server of its own on such a port.
                Err(_) => {}
            }
        }
        if refusal.is_none() && is_overdue {
            self.give_up(client);
        }
        refusal.map(|refusal| self.settle(client, refusal.address, Err(refusal.into())))
    }

    fn settle(&mut self, client: Client, address: SocketAddr, link: Result<Link>) -> Found {
        self.waiting.remove(&client);
        self.settled.insert(client);
        Found { link, address, client: Some(client) }
    }

    fn give_up(&mut self, client: Client) {
        self.waiting.remove(&client);
        self.settled.insert(client);
        let why = match self.port {
            Some(port) => format!(
                "it does not listen on port {port}, which only one process can have. To record child processes, \
                 pass `--children` to `run` or use `record` without `--port`"
            ),
            None => "it got none of the 20 ports that a client tries. Run fewer instrumented processes at once".into(),
        };
        terminal::warning(format!(
            "`{}` (process {}) is not recorded: {why}",
            clients::name(client.process),
            client.process
        ));
    }

    /// Without a view of the process tree, whatever answers on the private port is taken for ours.
    fn poll_port(&mut self) -> Option<Found> {
        let port = self.port.filter(|_| !self.has_answered)?;
        let loopbacks: [SocketAddr; 2] =
            [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
        let (address, link) = loopbacks.into_iter().find_map(|address| {
            match Link::open(address, self.likely_protocol) {
                Err(refusal) if refusal.is_unreachable() => None,
                answer => Some((address, answer.map_err(Error::from))),
            }
        })?;
        self.has_answered = true;
        Some(Found { link, address, client: None })
    }
}

fn has_free_default_port(listeners: &[Listener]) -> bool {
    DEFAULT_PORTS
        .into_iter()
        .any(|port| listeners.iter().all(|listener| listener.address.port() != port))
}

/// A port can change hands between looking and connecting.
fn check_process(link: Link, client: Client, tree: &[u32]) -> Result<Link> {
    let Link::Spoken(connection) = &link else { return Ok(link) };
    let reported = connection.process_id();
    if tree.iter().any(|&process| u64::from(process) == reported) || client.has_inner_id(reported) {
        return Ok(link);
    }
    let error = format!(
        "process {reported} answered in place of process {}, and was not recorded",
        client.process
    );
    Err(Error::new(error).hint("run the command again"))
}
