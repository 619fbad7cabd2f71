//! Connects to the clients of a command that we started, and to no others.
//!
//! On Linux, a client is a thread of one of our descendants, and only ports that its process owns are
//! tried. Where its descriptors cannot be read, or the port is an unusual one, a [`knock`] must first show
//! that the client is behind it. Elsewhere the command gets a private port, and whatever answers there is
//! assumed to be it.

use std::collections::{HashMap, HashSet};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use super::handshake::{Handshake, HandshakeError};
use super::plan::Ports;
use super::ports::{self, DEFAULT_PORTS};
use super::unreached::{Cause, Unreached};
use crate::diagnostic::{Diagnostic, Result};
use crate::platform::clients::{self, Client};
use crate::platform::sockets::{self, Socket};
use crate::platform::{knock, listeners_in};

/// A client listens within milliseconds of starting its thread.
const LISTEN_TIMEOUT: Duration = Duration::from_secs(1);
/// Its thread first sleeps for 10 ms.
const FIRST_LISTEN_TIMEOUT: Duration = Duration::from_millis(15);
const FIRST_LISTEN_INTERVAL: Duration = Duration::from_micros(300);
/// Longer, since a client that is merely slow would lose its trace.
const GIVE_UP_TIMEOUT: Duration = Duration::from_secs(3);

pub enum Sighting {
    Found(Found),
    Unreached(Unreached),
}

/// The result of a handshake with one of our clients.
pub struct Found {
    pub handshake: Result<Handshake>,
    pub address: SocketAddr,
    /// Known where the process tree can be seen.
    pub client: Option<Client>,
}

#[derive(Default)]
pub struct Finder {
    port: Option<u16>,
    likely_protocol: Option<u32>,
    can_see_tree: bool,
    /// Clients that were not reached yet.
    waiting: HashMap<Client, Search>,
    /// Clients that were reached or given up.
    done: HashSet<Client>,
    /// The inodes of the sockets that were tried, are older than the command or are a stranger's.
    spent_sockets: HashSet<u64>,
    answered_ports: HashSet<u16>,
}

/// What is known of a client that was not reached yet.
struct Search {
    program: String,
    /// Its `TRACY_PORT`, which a script in between may have changed.
    port: Option<u16>,
    since: Instant,
    /// In how many polls others had all the ports that it tries.
    blocked_polls: u32,
    /// The inodes of the sockets that it is known not to be behind.
    other_sockets: HashSet<u64>,
    /// With the socket's inode.
    failure: Option<(u64, HandshakeError)>,
}

impl Search {
    fn knock(&mut self, client: Client, socket: &Socket) -> bool {
        if self.other_sockets.contains(&socket.inode) {
            return false;
        }
        let answer = knock::is_answered_by(socket.address, client);
        if answer == Some(false) {
            self.other_sockets.insert(socket.inode);
        }
        answer == Some(true)
    }

    /// One poll is not enough: its own socket looks like another's if it is closed during that poll.
    fn saw_ports_taken(&self) -> bool {
        self.blocked_polls > 1
    }
}

impl Finder {
    pub fn new(ports: Ports, likely_protocol: Option<u32>) -> Result<Self> {
        let can_see_tree = clients::can_be_found();
        let listeners = sockets::listeners();
        let port = match ports {
            Ports::Fixed(port) => Some(port),
            Ports::Default if can_see_tree && !ports::are_all_taken(DEFAULT_PORTS, &listeners) => {
                None
            }
            _ => Some(ports::free_port()?),
        };
        let spent_sockets = listeners.iter().map(|listener| listener.inode).collect();
        Ok(Self { port, likely_protocol, can_see_tree, spent_sockets, ..Self::default() })
    }

    /// The value for `TRACY_PORT`.
    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// Why no client can have that port.
    pub fn port_problem(&self) -> Option<Cause> {
        let port = self.port?;
        Some(Cause::CannotListen(port, ports::listen_error(port)?))
    }

    /// Whether a client was seen that may yet be reached.
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Whether a client was ever seen in this process.
    pub fn has_seen(&self, process: u32) -> bool {
        self.waiting.keys().chain(&self.done).any(|client| client.process == process)
    }

    /// Looks once. `tree` is our descendants, parents first, so that a socket is tried for the process
    /// that opened it before it is for a child that inherited it.
    pub fn poll(&mut self, tree: &[u32]) -> Vec<Sighting> {
        if !self.can_see_tree {
            return Vec::from_iter(self.poll_port().map(Sighting::Found));
        }
        let running = tree.iter().flat_map(|&process| Client::all_in(process));
        let new: Vec<Client> = running.filter(|client| !self.done.contains(client)).collect();
        let mut sightings = self.take_ended(&new);
        // Taken before the sockets are listed, since a handshake below can be slow.
        let now = Instant::now();
        let listeners = match new[..] {
            [] => Vec::new(),
            [only] => self.first_listeners(only).unwrap_or_else(sockets::listeners),
            _ => sockets::listeners(),
        };
        for &client in &new {
            sightings.extend(self.search(client, &listeners, tree, now));
        }
        if new.is_empty() && tree.iter().any(|&process| clients::is_hidden(process)) {
            sightings.extend(self.search_hidden(tree).map(Sighting::Found));
        }
        sightings
    }

    /// The quick way to a client that has just started: its process's own sockets, once one has its port.
    fn first_listeners(&self, client: Client) -> Option<Vec<Socket>> {
        if self.waiting.contains_key(&client) || client.is_in_other_network() {
            return None;
        }
        let expected = ports::tried_with(self.port);
        let deadline = Instant::now() + FIRST_LISTEN_TIMEOUT;
        while Instant::now() < deadline {
            let own = self.unspent(&listeners_in(client.process).ok()?);
            if own.iter().any(|listener| expected.contains(&listener.address.port())) {
                return Some(own);
            }
            std::thread::sleep(FIRST_LISTEN_INTERVAL);
        }
        None
    }

    /// Forgets the clients that ended before they were reached, and reports those whose reason is known.
    fn take_ended(&mut self, running: &[Client]) -> Vec<Sighting> {
        let ended: Vec<_> =
            self.waiting.extract_if(|client, _| !running.contains(client)).collect();
        let explain = |(client, search): (Client, Search)| {
            let cause = match search.failure {
                Some((_, failure)) => Cause::Handshake(failure),
                None if search.saw_ports_taken() => self.taken_ports_cause(search.port),
                None => return None,
            };
            Some(Sighting::Unreached(Unreached { client, program: search.program, cause }))
        };
        ended.into_iter().filter_map(explain).collect()
    }

    fn search(
        &mut self,
        client: Client,
        listeners: &[Socket],
        tree: &[u32],
        now: Instant,
    ) -> Option<Sighting> {
        let mut search = self.waiting.remove(&client).unwrap_or_else(|| Search {
            program: client.program(),
            port: client.port_variable().or(self.port),
            since: now,
            blocked_polls: 0,
            other_sockets: HashSet::new(),
            failure: None,
        });
        if client.is_stopped() {
            search.since = now;
            self.waiting.insert(client, search);
            return None;
        }
        let waited = now - search.since;
        let candidates = self.candidates(client, &mut search, listeners, tree, waited);
        if let Some(found) = self.connect(client, &mut search, &candidates, tree) {
            if found.client.is_some() {
                self.done.insert(client);
            } else {
                self.waiting.insert(client, search);
            }
            return Some(Sighting::Found(found));
        }
        if waited <= if search.saw_ports_taken() { LISTEN_TIMEOUT } else { GIVE_UP_TIMEOUT } {
            self.waiting.insert(client, search);
            return None;
        }
        self.done.insert(client);
        let program = search.program.clone();
        let cause = self.cause(client, search, listeners);
        Some(Sighting::Unreached(Unreached { client, program, cause }))
    }

    /// The sockets that may be this client's and were not tried yet.
    fn candidates(
        &mut self,
        client: Client,
        search: &mut Search,
        listeners: &[Socket],
        tree: &[u32],
        waited: Duration,
    ) -> Vec<Socket> {
        let mut candidates = self.unspent(listeners);
        let expected = ports::tried_with(search.port);
        // With a port to spare, a client that is not on it was built or started with a port of its own.
        let is_elsewhere = waited > LISTEN_TIMEOUT && !search.saw_ports_taken();
        let has_port = |listener: &Socket| expected.contains(&listener.address.port());
        if let Ok(own) = sockets::open_in(client.process) {
            candidates.retain(|listener| own.contains(&listener.inode));
            // The others may be the program's own servers.
            candidates.retain(|listener| {
                has_port(listener) || is_elsewhere && search.knock(client, listener)
            });
        } else {
            // `sudo` drops our variables.
            let has_default_port =
                |listener: &Socket| DEFAULT_PORTS.contains(&listener.address.port());
            candidates.retain(|listener| {
                has_port(listener) || is_elsewhere && has_default_port(listener)
            });
            candidates.retain(|listener| client.has_user(listener.user));
            self.drop_strangers(&mut candidates, tree);
            let own = candidates.into_iter().find(|listener| search.knock(client, listener));
            candidates = Vec::from_iter(own);
        }
        let is_blocked = candidates.is_empty() && search.failure.is_none();
        if is_blocked && ports::are_all_taken(expected, listeners) && !client.is_in_other_network()
        {
            search.blocked_polls += 1;
        }
        candidates
    }

    fn unspent(&self, listeners: &[Socket]) -> Vec<Socket> {
        let is_unspent = |listener: &&Socket| !self.spent_sockets.contains(&listener.inode);
        listeners.iter().filter(is_unspent).copied().collect()
    }

    /// A handshake would use up the only connection of someone else's client.
    fn drop_strangers(&mut self, candidates: &mut Vec<Socket>, tree: &[u32]) {
        let strangers =
            candidates.extract_if(.., |listener| sockets::is_open_outside(tree, listener.inode));
        self.spent_sockets.extend(strangers.map(|listener| listener.inode));
    }

    fn connect(
        &mut self,
        client: Client,
        search: &mut Search,
        candidates: &[Socket],
        tree: &[u32],
    ) -> Option<Found> {
        let mut refused = None;
        for &Socket { address, inode, .. } in candidates {
            match self.handshake(address, inode) {
                Ok(handshake) => {
                    let handshake = check_process(handshake, Some(client), tree);
                    // An answer from a stranger leaves the client still to be found.
                    let client = handshake.is_ok().then_some(client);
                    return Some(Found { handshake, address, client });
                }
                Err(error) if error.is_already_recorded() => {
                    refused =
                        Some(Found { handshake: Err(error.into()), address, client: Some(client) });
                }
                // The program may have a server of its own on such a port, so the search goes on.
                Err(error) => _ = search.failure.get_or_insert((inode, error)),
            }
        }
        refused
    }

    fn handshake(&mut self, address: SocketAddr, inode: u64) -> Result<Handshake, HandshakeError> {
        self.spent_sockets.insert(inode);
        let handshake = Handshake::connect(address, self.likely_protocol)?;
        self.answered_ports.insert(address.port());
        Ok(handshake)
    }

    /// For a process that may have a client, though not even its threads can be seen.
    fn search_hidden(&mut self, tree: &[u32]) -> Option<Found> {
        let mut candidates = self.unspent(&sockets::listeners());
        candidates
            .retain(|listener| ports::tried_with(self.port).contains(&listener.address.port()));
        self.drop_strangers(&mut candidates, tree);
        let &Socket { address, inode, .. } = candidates.first()?;
        let handshake = self.handshake(address, inode).map_err(Diagnostic::from);
        let handshake = handshake.and_then(|handshake| check_process(handshake, None, tree));
        Some(Found { handshake, address, client: None })
    }

    fn cause(&self, client: Client, search: Search, listeners: &[Socket]) -> Cause {
        if client.is_in_other_network() {
            return Cause::OtherNetwork;
        }
        if let Some((inode, failure)) = search.failure {
            // Closing the socket is one way to break a handshake.
            let is_open = listeners.iter().any(|listener| listener.inode == inode);
            return if is_open { Cause::Handshake(failure) } else { Cause::ClosedDescriptors };
        }
        if search.saw_ports_taken() || search.port.and_then(ports::listen_error).is_some() {
            return self.taken_ports_cause(search.port);
        }
        match sockets::open_in(client.process) {
            Ok(_) => Cause::ClosedDescriptors,
            Err(cause) => Cause::HiddenDescriptors(cause),
        }
    }

    fn taken_ports_cause(&self, port: Option<u16>) -> Cause {
        match port {
            None => Cause::DefaultPortsTaken,
            Some(port) if self.answered_ports.contains(&port) => Cause::PortHasClient(port),
            Some(port) => {
                let error = ports::listen_error(port);
                Cause::CannotListen(port, error.unwrap_or(std::io::ErrorKind::AddrInUse.into()))
            }
        }
    }

    fn poll_port(&mut self) -> Option<Found> {
        let port = self.port.filter(|port| !self.answered_ports.contains(port))?;
        for address in [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()] {
            let handshake = match Handshake::connect(address, self.likely_protocol) {
                Err(error) if error.is_unreachable() => continue,
                result => result.map_err(Diagnostic::from),
            };
            self.answered_ports.insert(port);
            return Some(Found { handshake, address, client: None });
        }
        None
    }
}

/// Another process can take a port between looking and connecting.
fn check_process(handshake: Handshake, client: Option<Client>, tree: &[u32]) -> Result<Handshake> {
    let Handshake::Supported(connection) = &handshake else { return Ok(handshake) };
    let reported = connection.process_id();
    let is_in_tree = tree.iter().any(|&process| u64::from(process) == reported);
    if is_in_tree || client.is_some_and(|client| client.has_process_id(reported)) {
        return Ok(handshake);
    }
    let message =
        format!("process {reported} answered in place of our client, and was not recorded");
    Err(Diagnostic::error(message).hint("run the command again"))
}
