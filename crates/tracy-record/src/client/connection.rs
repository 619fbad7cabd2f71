//! The handshake.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use super::receive;
use super::timed::{TimedReader, is_transient};
use crate::control::{Control, Options};
use crate::destination::Destination;
use crate::error::{ConnectError, Error};
use crate::recording::Recording;
use crate::wire::handshake::{self, Reply};
use crate::wire::welcome::{ON_DEMAND_BYTES, Welcome};
use crate::wire::{Dialect, PROTOCOLS};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// For all tries together.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Tracy has taken ten years to count to 83.
const MAX_PROTOCOL: u32 = 160;

/// A client that has said who it is, and has begun to send events.
///
/// Unless it is an on-demand client, it accepts no other connection after this one.
#[derive(Debug)]
pub struct Connection {
    stream: TcpStream,
    welcome: Welcome,
}

impl Connection {
    /// Connects to the client at `address`. A client does not tell its protocol but stays usable after a
    /// wrong guess, so each is tried in turn, beginning with `likely_protocol`.
    pub fn open(address: SocketAddr, likely_protocol: Option<u32>) -> Result<Self, ConnectError> {
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        for protocol in protocols_to_try(likely_protocol) {
            let mut stream = connect(address)?;
            match offer(&mut stream, protocol, deadline)? {
                Reply::OtherProtocol => continue,
                Reply::AlreadyRecorded => return Err(ConnectError::AlreadyRecorded),
                Reply::Accepted => {}
            }
            let Some(dialect) = Dialect::of(protocol) else {
                return Err(ConnectError::UnsupportedProtocol { protocol, stream });
            };
            let welcome = read_welcome(&mut stream, dialect, deadline)?;
            return Ok(Self { stream, welcome });
        }
        Err(ConnectError::NotAClient(format!("it refused every protocol up to {MAX_PROTOCOL}")))
    }

    /// The client's protocol.
    pub fn protocol(&self) -> u32 {
        self.welcome.dialect.protocol
    }

    /// The client's process id, as it sees it.
    pub fn process_id(&self) -> u64 {
        self.welcome.process_id
    }

    /// The name of the client's executable.
    pub fn program(&self) -> String {
        String::from_utf8_lossy(&self.welcome.program).into_owned()
    }

    /// Whether the client can be connected to again after this connection.
    pub fn is_on_demand(&self) -> bool {
        self.welcome.on_demand
    }

    /// Whether the client has set out to take samples itself.
    pub fn announces_samples(&self) -> bool {
        self.welcome.sampling_period > 0
    }

    /// The socket, and the welcome that was read from it, for passing the client on to another recorder.
    pub fn into_parts(self) -> (TcpStream, Vec<u8>) {
        (self.stream, self.welcome.bytes)
    }

    /// Receives events until the client ends, `control` says so, or a limit in `options` is reached.
    ///
    /// Whatever the client does, the result can be saved; an error means that the disk failed.
    pub fn record(
        self,
        destination: Destination,
        options: &Options,
        control: &Control,
    ) -> Result<Recording, Error> {
        receive::record(self.stream, self.welcome, destination, options, control)
    }
}

/// The supported ones first. The others are tried too, so that an error can name the client's.
fn protocols_to_try(likely: Option<u32>) -> impl Iterator<Item = u32> {
    let mut supported = PROTOCOLS;
    supported.sort_by_key(|&protocol| Some(protocol) != likely);
    let others = (1..=MAX_PROTOCOL).rev().filter(|protocol| !PROTOCOLS.contains(protocol));
    supported.into_iter().chain(others)
}

fn connect(address: SocketAddr) -> Result<TcpStream, ConnectError> {
    let stream =
        TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).map_err(ConnectError::Unreachable)?;
    // Polling a free port on one's own machine can connect a socket to itself.
    if stream.local_addr().is_ok_and(|local| local == address) {
        return Err(ConnectError::Unreachable(io::ErrorKind::ConnectionRefused.into()));
    }
    stream.set_nodelay(true).map_err(ConnectError::Dropped)?;
    Ok(stream)
}

fn offer(stream: &mut TcpStream, protocol: u32, deadline: Instant) -> Result<Reply, ConnectError> {
    stream.write_all(&handshake::offer(protocol)).map_err(ConnectError::Dropped)?;
    let byte = read(stream, 1, deadline)?[0];
    Reply::parse(byte).ok_or_else(|| {
        ConnectError::NotAClient(format!("it answered the handshake with byte {byte:#04x}"))
    })
}

fn read_welcome(
    stream: &mut TcpStream,
    dialect: Dialect,
    deadline: Instant,
) -> Result<Welcome, ConnectError> {
    let mut bytes = read(stream, Welcome::size(dialect), deadline)?;
    if Welcome::parse(dialect, &bytes).map_err(ConnectError::NotAClient)?.on_demand {
        bytes.extend(read(stream, ON_DEMAND_BYTES, deadline)?);
    }
    Welcome::parse(dialect, &bytes).map_err(ConnectError::NotAClient)
}

fn read(stream: &mut TcpStream, length: usize, deadline: Instant) -> Result<Vec<u8>, ConnectError> {
    let dropped = |kind, cause: &str| ConnectError::Dropped(io::Error::new(kind, cause));
    let mut bytes = vec![0; length];
    let mut filled = 0;
    while filled < length {
        let time_left = deadline.saturating_duration_since(Instant::now());
        if time_left.is_zero() {
            let cause = format!("no answer in {} s", HANDSHAKE_TIMEOUT.as_secs());
            return Err(dropped(io::ErrorKind::TimedOut, &cause));
        }
        let mut reader = TimedReader::new(&*stream, time_left).map_err(ConnectError::Dropped)?;
        match reader.read(&mut bytes[filled..]) {
            Ok(0) => {
                return Err(dropped(io::ErrorKind::UnexpectedEof, "the connection was closed"));
            }
            Ok(count) => filled += count,
            Err(error) if is_transient(&error) => {}
            Err(error) => return Err(ConnectError::Dropped(error)),
        }
    }
    Ok(bytes)
}
