//! Finds the Tracy clients among our own descendants, and the ports that they own, through Linux's `/proc`.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;

use super::procfs::{self, numbered_entries, read};

/// What a client calls the thread that owns its sockets.
const CLIENT_THREAD: &str = "Tracy Profiler";
const LISTENING: &str = "0A";

pub fn can_be_found() -> bool {
    procfs::is_available()
}

/// A running client. It is known by its thread, since a process that calls `exec` keeps its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client {
    pub process: u32,
    thread: u32,
}

/// A listening socket.
#[derive(Clone, Copy, Debug)]
pub struct Listener {
    pub address: SocketAddr,
    /// The same in every process that inherited the socket.
    pub inode: u64,
}

pub fn process_name(process: u32) -> String {
    read(format!("/proc/{process}/comm")).trim_end().into()
}

impl Client {
    pub fn all_in(process: u32) -> impl Iterator<Item = Self> {
        numbered_entries(format!("/proc/{process}/task"))
            .map(move |thread| Self { process, thread })
            .filter(Self::is_running)
    }

    pub fn is_running(&self) -> bool {
        read(format!("/proc/{}/task/{}/comm", self.process, self.thread)).trim_end()
            == CLIENT_THREAD
    }

    /// Whether its process has this id inside a PID namespace, such as a sandbox's.
    pub fn has_namespace_id(&self, id: u64) -> bool {
        let status = read(format!("/proc/{}/status", self.process));
        let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
        ids.split_whitespace().any(|inner| inner.parse() == Ok(id))
    }

    /// Those of `listeners` that this client's process has open, newest first.
    pub fn own_listeners(&self, listeners: &[Listener]) -> Vec<Listener> {
        let descriptors =
            fs::read_dir(format!("/proc/{}/fd", self.process)).into_iter().flatten().flatten();
        let inode =
            |link: &Path| link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok();
        let inodes: HashSet<u64> =
            descriptors.filter_map(|entry| inode(&fs::read_link(entry.path()).ok()?)).collect();
        let mut own: Vec<_> =
            listeners.iter().copied().filter(|listener| inodes.contains(&listener.inode)).collect();
        own.sort_by_key(|listener| std::cmp::Reverse(listener.inode));
        own
    }
}

/// Every TCP socket that listens where loopback reaches it.
pub fn listeners() -> Vec<Listener> {
    let tables = read("/proc/self/net/tcp") + &read("/proc/self/net/tcp6");
    tables.lines().filter_map(parse_listener).collect()
}

/// A row of the kernel's socket table, if it is a listener that loopback reaches.
fn parse_listener(row: &str) -> Option<Listener> {
    let columns: Vec<&str> = row.split_whitespace().collect();
    let [_, local_address, _, LISTENING, _, _, _, _, _, inode, ..] = columns[..] else {
        return None;
    };
    let (host, port) = local_address.split_once(':')?;
    let ip = match parse_ip(host)? {
        ip if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        ip if ip.is_loopback() => ip,
        _ => return None,
    };
    let port = u16::from_str_radix(port, 16).ok()?;
    Some(Listener { address: SocketAddr::new(ip, port), inode: inode.parse().ok()? })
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
