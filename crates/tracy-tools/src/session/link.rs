//! The outcomes of a handshake.

use std::net::{SocketAddr, TcpStream};

use tracy_record::{ConnectError, Connection};

use crate::error::Error;

/// A client that has accepted us.
pub enum Link {
    Spoken(Connection),
    /// Its protocol is not one of the built-in recorder's, but one of upstream's tools may speak it.
    Foreign {
        protocol: u32,
        stream: TcpStream,
    },
}

/// A failed handshake.
pub struct Refusal {
    pub cause: ConnectError,
    pub address: SocketAddr,
}

impl Link {
    pub fn open(address: SocketAddr, likely_protocol: Option<u32>) -> Result<Self, Refusal> {
        match Connection::open(address, likely_protocol) {
            Ok(connection) => Ok(Self::Spoken(connection)),
            Err(ConnectError::UnsupportedProtocol { protocol, stream }) => {
                Ok(Self::Foreign { protocol, stream })
            }
            Err(cause) => Err(Refusal { cause, address }),
        }
    }

    pub fn protocol(&self) -> u32 {
        match self {
            Self::Spoken(connection) => connection.protocol(),
            Self::Foreign { protocol, .. } => *protocol,
        }
    }

    pub fn program(&self) -> String {
        match self {
            Self::Spoken(connection) => connection.program(),
            Self::Foreign { .. } => "program".into(),
        }
    }
}

impl Refusal {
    pub fn is_unreachable(&self) -> bool {
        matches!(self.cause, ConnectError::Unreachable(_))
    }
}

impl From<Refusal> for Error {
    fn from(Refusal { cause, address }: Refusal) -> Self {
        let hint = match cause {
            ConnectError::AlreadyRecorded => {
                "restart the program, or to record it more than once, build it with the feature\n`tracy-instrument/on-demand` or `tracy-client/ondemand`"
            }
            _ => {
                "check that a Tracy client listens there, and that no other profiler is connected to it"
            }
        };
        Self::new(format!("cannot record {address}: {cause}")).hint(hint)
    }
}
