//! Finds the Tracy clients among our own descendants, and the ports that they own, through Linux's `/proc`.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;

/// What a client calls the thread that owns its sockets.
const CLIENT_THREAD: &str = "Tracy Profiler";
const LISTENING: &str = "0A";

pub fn can_be_found() -> bool {
    cfg!(target_os = "linux") && Path::new("/proc/self/net/tcp").exists()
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

pub fn name(process: u32) -> String {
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
    pub fn has_inner_id(&self, id: u64) -> bool {
        let status = read(format!("/proc/{}/status", self.process));
        let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
        ids.split_whitespace().any(|inner| inner.parse() == Ok(id))
    }

    /// Those of `listeners` that this client's process holds, newest first.
    pub fn own(&self, listeners: &[Listener]) -> Vec<Listener> {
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
    let tables = read("/proc/self/net/tcp".into()) + &read("/proc/self/net/tcp6".into());
    tables.lines().filter_map(parse_listener).collect()
}

fn parse_listener(row: &str) -> Option<Listener> {
    let columns: Vec<&str> = row.split_whitespace().collect();
    let (host, port) =
        columns.get(1).filter(|_| columns.get(3) == Some(&LISTENING))?.split_once(':')?;
    // An address is printed as 32-bit words in the machine's byte order.
    let word =
        |start| Some(u32::from_str_radix(host.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..host.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.into_flattened();
    let ip = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(octets) => IpAddr::from(octets),
        Err(_) => Ipv6Addr::from(<[u8; 16]>::try_from(&bytes[..]).ok()?).to_canonical(),
    };
    let ip = if ip.is_unspecified() {
        Ipv4Addr::LOCALHOST.into()
    } else {
        Some(ip).filter(IpAddr::is_loopback)?
    };
    Some(Listener {
        address: SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?),
        inode: columns.get(9)?.parse().ok()?,
    })
}

/// Processes come and go while they are looked at, so what cannot be read is empty.
pub(super) fn read(path: String) -> String {
    fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default()
}

pub(super) fn numbered_entries(folder: String) -> impl Iterator<Item = u32> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}
