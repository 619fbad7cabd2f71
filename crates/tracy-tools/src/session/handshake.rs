//! The outcomes of a handshake.

use std::fmt::{self, Display};
use std::net::{SocketAddr, TcpStream};

use tracy_record::{ConnectError, Connection};

use crate::diagnostic::{Code, Diagnostic};

/// A client that has accepted our connection.
#[allow(clippy::large_enum_variant, reason = "there is one for each client")]
pub enum Handshake {
    Supported(Connection),
    /// The built-in recorder lacks its protocol, but one of upstream's tools may have it.
    Unsupported {
        protocol: u32,
        stream: TcpStream,
    },
}

pub struct HandshakeError {
    pub cause: ConnectError,
    pub address: SocketAddr,
}

impl Handshake {
    pub fn connect(
        address: SocketAddr,
        likely_protocol: Option<u32>,
    ) -> Result<Self, HandshakeError> {
        match Connection::open(address, likely_protocol) {
            Ok(connection) => Ok(Self::Supported(connection)),
            Err(ConnectError::UnsupportedProtocol { protocol, stream }) => {
                Ok(Self::Unsupported { protocol, stream })
            }
            Err(cause) => Err(HandshakeError { cause, address }),
        }
    }

    pub fn protocol(&self) -> u32 {
        match self {
            Self::Supported(connection) => connection.protocol(),
            Self::Unsupported { protocol, .. } => *protocol,
        }
    }

    pub fn program(&self) -> String {
        match self {
            Self::Supported(connection) => connection.program(),
            Self::Unsupported { .. } => "program".into(),
        }
    }

    pub fn is_on_demand(&self) -> bool {
        matches!(self, Self::Supported(connection) if connection.is_on_demand())
    }
}

impl HandshakeError {
    pub fn is_unreachable(&self) -> bool {
        matches!(self.cause, ConnectError::Unreachable(_))
    }

    pub fn is_already_recorded(&self) -> bool {
        matches!(self.cause, ConnectError::AlreadyRecorded)
    }
}

impl Display for HandshakeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.address;
        match &self.cause {
            ConnectError::Unreachable(cause) => write!(f, "cannot connect to {address}: {cause}"),
            // Its own message would repeat these words.
            ConnectError::Dropped(cause) => {
                write!(f, "the handshake with {address} failed: {cause}")
            }
            cause => write!(f, "the handshake with {address} failed: {cause}"),
        }
    }
}

impl From<HandshakeError> for Diagnostic {
    fn from(failure: HandshakeError) -> Self {
        let error = Self::error(format!("cannot record {}: {}", failure.address, failure.cause));
        if failure.is_already_recorded() {
            error.with_code(Code::AlreadyRecorded).hint(
                "restart the program, or to record it more than once, build it with the feature\n\
                 `tracy-instrument/on-demand` or `tracy-client/ondemand`",
            )
        } else {
            error.with_code(Code::HandshakeFailed).hint(
                "check that a Tracy client listens there, and that no other profiler is connected to it",
            )
        }
    }
}
