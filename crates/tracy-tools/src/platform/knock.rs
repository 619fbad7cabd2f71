//! Finds out whether a socket is a client's, where `/proc` does not say and a handshake would do harm.
//!
//! A client that waits for a recorder wakes every 10 ms. Once it has accepted a connection, it sleeps until
//! that says something. A connection that ends in silence costs a client nothing.

use std::fs::{File, TryLockError};
use std::net::{SocketAddr, TcpStream};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::clients::Client;

const INTERVAL: Duration = Duration::from_millis(10);
/// A client that has not woken in this many looks has our connection.
const QUIET_LOOKS: u32 = 6;
/// One that has woken this often has had time to accept it.
const WAKINGS: u64 = 5;
const TIMEOUT: Duration = Duration::from_millis(500);
const TURN_TIMEOUT: Duration = Duration::from_secs(3);

/// `None` if the client's thread never rests.
pub fn is_answered_by(address: SocketAddr, client: Client) -> Option<bool> {
    let _turn = wait_for_turn();
    let _silent = TcpStream::connect_timeout(&address, TIMEOUT).ok()?;
    let started = Instant::now();
    let (mut first, mut last, mut quiet_looks) = (None, None, 0);
    while started.elapsed() < TIMEOUT {
        let sleeps = client.sleeps();
        quiet_looks = if sleeps.is_some() && sleeps == last { quiet_looks + 1 } else { 0 };
        last = sleeps;
        first = first.or(sleeps);
        if quiet_looks == QUIET_LOOKS {
            return Some(true);
        }
        if sleeps.zip(first).is_some_and(|(now, first)| now >= first + WAKINGS) {
            return Some(false);
        }
        sleep(INTERVAL);
    }
    None
}

/// Another recorder's knock would silence our client too. All in one network share the file that is locked.
fn wait_for_turn() -> Option<File> {
    let network = File::open("/proc/self/ns/net").ok()?;
    let started = Instant::now();
    while matches!(network.try_lock(), Err(TryLockError::WouldBlock))
        && started.elapsed() < TURN_TIMEOUT
    {
        sleep(INTERVAL);
    }
    Some(network)
}
