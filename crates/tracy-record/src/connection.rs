//! The handshake.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use crate::wire::welcome::{ON_DEMAND_BYTES, Welcome};
use crate::wire::{Dialect, PROTOCOLS};
use crate::{ConnectError, Control, Destination, Error, Options, Recording};

const CONNECT_LIMIT: Duration = Duration::from_secs(2);
/// For all tries together.
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
/// Tracy has taken ten years to count to 83.
const HIGHEST_GUESS: u32 = 160;

const WELCOME: u8 = 1;
const OTHER_PROTOCOL: u8 = 2;
const ALREADY_RECORDED: u8 = 3;

/// A client that has said who it is, and has begun to send events.
///
/// Unless it is an on-demand client, it accepts no other connection after this one.
#[derive(Debug)]
pub struct Connection {
    pub(crate) stream: TcpStream,
    pub(crate) welcome: Welcome,
}

impl Connection {
    /// Connects to the client at `address`. A client does not tell its protocol but stays usable after a
    /// wrong guess, so each is tried in turn, beginning with `likely_protocol`.
    pub fn open(address: SocketAddr, likely_protocol: Option<u32>) -> Result<Self, ConnectError> {
        let deadline = Instant::now() + HANDSHAKE_LIMIT;
        let likely = likely_protocol.filter(|protocol| PROTOCOLS.contains(protocol));
        let spoken = likely
            .into_iter()
            .chain(PROTOCOLS.into_iter().filter(|&protocol| Some(protocol) != likely));
        let others = (1..=HIGHEST_GUESS).rev().filter(|protocol| !PROTOCOLS.contains(protocol));
        for protocol in spoken.chain(others) {
            let mut stream = TcpStream::connect_timeout(&address, CONNECT_LIMIT)
                .map_err(ConnectError::Unreachable)?;
            // Polling a free port on one's own machine can connect a socket to itself.
            if stream.local_addr().is_ok_and(|local| local == address) {
                return Err(ConnectError::Unreachable(io::ErrorKind::ConnectionRefused.into()));
            }
            stream.set_nodelay(true).map_err(ConnectError::Dropped)?;
            stream
                .write_all(&[&b"TracyPrf"[..], &protocol.to_le_bytes()].concat())
                .map_err(ConnectError::Dropped)?;
            match read(&mut stream, 1, deadline)?[0] {
                WELCOME => {
                    let Some(dialect) = Dialect::of(protocol) else {
                        return Err(ConnectError::UnsupportedProtocol { protocol, stream });
                    };
                    return read_welcome(&mut stream, dialect, deadline)
                        .map(|welcome| Self { stream, welcome });
                }
                OTHER_PROTOCOL => {}
                ALREADY_RECORDED => return Err(ConnectError::AlreadyRecorded),
                byte => {
                    return Err(ConnectError::NotAClient(format!(
                        "it answered the handshake with byte {byte:#04x}"
                    )));
                }
            }
        }
        Err(ConnectError::NotAClient(format!("it refused every protocol up to {HIGHEST_GUESS}")))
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
        crate::receive::record(self, destination, options, control)
    }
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
    let broke_off = |kind, why: String| Err(ConnectError::Dropped(io::Error::new(kind, why)));
    let (mut bytes, mut filled) = (vec![0; length], 0);
    while filled < length {
        let Some(time_left) =
            deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
        else {
            return broke_off(
                io::ErrorKind::TimedOut,
                format!("no answer in {} s", HANDSHAKE_LIMIT.as_secs()),
            );
        };
        match stream
            .set_read_timeout(Some(time_left))
            .and_then(|()| stream.read(&mut bytes[filled..]))
        {
            Ok(0) => {
                return broke_off(io::ErrorKind::UnexpectedEof, "the connection was closed".into());
            }
            Ok(count) => filled += count,
            Err(error) if is_transient(&error) => {}
            Err(error) => return Err(ConnectError::Dropped(error)),
        }
    }
    Ok(bytes)
}

/// Whether a read merely timed out or met a signal.
pub fn is_transient(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut | io::ErrorKind::Interrupted
    )
}
