//! The TCP sockets on this machine, and who has them open, through Linux's `/proc`.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::Path;

use super::procfs::{numbered_entries, read};

const ESTABLISHED: &str = "01";
const LISTENING: &str = "0A";

/// A TCP socket, by its own end.
#[derive(Clone, Copy, Debug)]
pub struct Socket {
    pub address: SocketAddr,
    /// The same in every process that inherited the socket.
    pub inode: u64,
    /// Who opened it.
    pub user: u32,
}

impl Socket {
    /// This listener with the address by which loopback reaches it, if it does.
    pub(super) fn on_loopback(mut self) -> Option<Self> {
        if self.address.ip().is_unspecified() {
            self.address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        self.address.ip().is_loopback().then_some(self)
    }
}

/// Every TCP socket that listens where loopback reaches it, newest first.
pub fn listeners() -> Vec<Socket> {
    let tables = read("/proc/self/net/tcp") + &read("/proc/self/net/tcp6");
    let mut all: Vec<_> = tables.lines().filter_map(parse_listener).collect();
    all.sort_by_key(|listener| std::cmp::Reverse(listener.inode));
    all
}

/// The inodes of a process's sockets. Only root may list those of one that is setuid or not dumpable.
pub fn open_in(process: u32) -> io::Result<HashSet<u64>> {
    let inode = |link: &Path| {
        link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse::<u64>().ok()
    };
    let mut inodes = HashSet::new();
    for entry in fs::read_dir(format!("/proc/{process}/fd"))?.flatten() {
        match fs::read_link(entry.path()) {
            Ok(link) => inodes.extend(inode(&link)),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error),
            // It was closed meanwhile.
            Err(_) => {}
        }
    }
    Ok(inodes)
}

/// Whether a process that is not in `tree` is known to have this socket open.
pub fn is_open_outside(tree: &[u32], inode: u64) -> bool {
    numbered_entries("/proc".into())
        .filter(|process| !tree.contains(process))
        .any(|process| open_in(process).is_ok_and(|inodes| inodes.contains(&inode)))
}

/// Whether a process has accepted a connection on one of these ports, in whatever network it is.
pub fn has_connection(process: u32, ports: RangeInclusive<u16>) -> bool {
    let Ok(own) = open_in(process) else { return false };
    let table = |name| read(format!("/proc/{process}/net/{name}"));
    (table("tcp") + &table("tcp6"))
        .lines()
        .filter_map(|row| parse(row, ESTABLISHED))
        .any(|socket| own.contains(&socket.inode) && ports.contains(&socket.address.port()))
}

/// A row of the kernel's socket table, if it is a listener that loopback reaches.
fn parse_listener(row: &str) -> Option<Socket> {
    parse(row, LISTENING)?.on_loopback()
}

fn parse(row: &str, wanted_state: &str) -> Option<Socket> {
    let columns: Vec<&str> = row.split_whitespace().collect();
    let [_, local_address, _, state, _, _, _, user, _, inode, ..] = columns[..] else {
        return None;
    };
    let (host, port) = local_address.split_once(':').filter(|_| state == wanted_state)?;
    let address = SocketAddr::new(parse_ip(host)?, u16::from_str_radix(port, 16).ok()?);
    Some(Socket { address, inode: inode.parse().ok()?, user: user.parse().ok()? })
}

/// The table prints an address as 32-bit words in the machine's byte order.
fn parse_ip(hex: &str) -> Option<IpAddr> {
    let mut bytes = Vec::new();
    for start in (0..hex.len()).step_by(8) {
        let word = u32::from_str_radix(hex.get(start..start + 8)?, 16).ok()?;
        bytes.extend(word.to_ne_bytes());
    }
    match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(octets) => Some(octets.into()),
        Err(_) => Some(Ipv6Addr::from(<[u8; 16]>::try_from(&bytes[..]).ok()?).to_canonical()),
    }
}
