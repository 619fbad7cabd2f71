//! The ports that a started client tries.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::RangeInclusive;

use crate::diagnostic::{Context, Result};
use crate::platform::sockets::Socket;

/// Where a client listens when `TRACY_PORT` is not set: the first of these that is free.
pub const DEFAULT_PORTS: RangeInclusive<u16> =
    tracy_record::DEFAULT_PORT..=tracy_record::DEFAULT_PORT + 19;

/// `variable` is the client's `TRACY_PORT`.
pub fn tried_with(variable: Option<u16>) -> RangeInclusive<u16> {
    variable.map_or(DEFAULT_PORTS, |port| port..=port)
}

pub fn free_port() -> Result<u16> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|free| free.local_addr());
    Ok(address.context("cannot find a free port on loopback")?.port())
}

pub fn are_all_taken(mut ports: RangeInclusive<u16>, listeners: &[Socket]) -> bool {
    ports.all(|port| listeners.iter().any(|listener| listener.address.port() == port))
}

/// Why nothing can listen on this port, as found by trying.
pub fn listen_error(port: u16) -> Option<io::Error> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).err()
}
