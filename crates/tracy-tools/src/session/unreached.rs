//! Why a client of a command that we started is not recorded.

use std::fmt::{self, Display};
use std::io;

use super::handshake::HandshakeError;
use crate::diagnostic::Diagnostic;
use crate::platform::clients::Client;

const KEEP_DESCRIPTORS: &str = "keep the client's sockets open while you profile, or close \
    descriptors before the client starts, as in a launcher";

pub struct Unreached {
    pub client: Client,
    /// Its name, since the process may be gone.
    pub program: String,
    pub cause: Cause,
}

pub enum Cause {
    /// Another of the command's clients has the one port.
    PortHasClient(u16),
    CannotListen(u16, io::Error),
    DefaultPortsTaken,
    OtherNetwork,
    Handshake(HandshakeError),
    /// It has no listening socket, though a port was free.
    ClosedDescriptors,
    /// It is on none of the usual ports, and its descriptors cannot be listed.
    HiddenDescriptors(io::Error),
}

impl Unreached {
    pub fn warning(&self) -> Diagnostic {
        let Self { client, program, cause } = self;
        let process = client.process;
        Diagnostic::warning(format!("`{program}` (process {process}) is not recorded: {cause}"))
            .hint(cause.hint())
    }

    /// A client that got no port lets its program exit. One that did waits for a connection.
    pub fn waits_at_exit(&self) -> bool {
        use Cause::{CannotListen, DefaultPortsTaken, PortHasClient};
        !matches!(self.cause, PortHasClient(_) | CannotListen(..) | DefaultPortsTaken)
    }
}

impl Cause {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::PortHasClient(_) => {
                "to record child processes, pass `--children` to `run` or use `record` without `--port`"
            }
            Self::CannotListen(..) => "choose another port, or leave the choice to `record`",
            Self::DefaultPortsTaken => "run fewer instrumented processes at once",
            Self::OtherNetwork => {
                "run the recorder inside that namespace, or let the sandbox share this network"
            }
            Self::Handshake(failure) if failure.is_unreachable() => {
                "check that loopback is up, and that no firewall blocks it; `cargo tracy doctor` tries it"
            }
            Self::Handshake(_) => {
                "check that no other profiler is connected to it, and that its client is not modified"
            }
            Self::ClosedDescriptors => KEEP_DESCRIPTORS,
            Self::HiddenDescriptors(_) => {
                "if it has a port of its own, name that with `record --port`; if it closes its \
                 descriptors, keep the client's sockets open"
            }
        }
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PortHasClient(port) => {
                write!(f, "another client has port {port}, which only one process can have")
            }
            Self::CannotListen(port, cause) => {
                write!(f, "a client cannot listen on port {port}: {cause}")
            }
            Self::DefaultPortsTaken => f.write_str("it got none of the 20 ports that a client tries"),
            Self::OtherNetwork => {
                f.write_str("it is in another network namespace, which our loopback does not reach")
            }
            Self::Handshake(failure) => failure.fmt(f),
            Self::ClosedDescriptors => f.write_str(
                "its client has no listening socket, as when a program closes all its file descriptors",
            ),
            Self::HiddenDescriptors(cause) => write!(
                f,
                "its client listens on none of the ports that it was given, and its file descriptors \
                 in `/proc` cannot be read: {cause}"
            ),
        }
    }
}

/// For a client that runs on after its connection was lost.
pub fn closed_connection(client: Client) -> Diagnostic {
    Diagnostic::warning(format!(
        "`{}` (process {}) runs on unrecorded: its client's connection was closed, as when a program \
         closes all its file descriptors",
        client.program(),
        client.process
    ))
    .hint(KEEP_DESCRIPTORS)
}
