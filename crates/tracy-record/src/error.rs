use std::io;
use std::path::PathBuf;

/// Why there is no connection to a client.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectError {
    /// Nothing accepted the connection. A client that is starting up will, soon.
    #[error("{0}")]
    Unreachable(#[source] io::Error),
    /// The client was recorded before, and is not an on-demand one.
    #[error("the client was already recorded, and accepts only one connection")]
    AlreadyRecorded,
    /// The other side closed the connection or stayed silent during the handshake.
    #[error("the handshake failed ({0})")]
    Dropped(#[source] io::Error),
    /// The other side answered as no Tracy client does.
    #[error("what answers there is not a Tracy client: {0}")]
    NotAClient(String),
    /// The client's protocol is not among [`PROTOCOLS`](crate::PROTOCOLS).
    #[error("the client is {}, which the built-in recorder does not support", tracy_versions::describe_protocol(*protocol))]
    UnsupportedProtocol {
        /// The one that it accepted.
        protocol: u32,
        /// Its connection, which is its only one unless it is an on-demand client. The welcome comes next on it.
        stream: std::net::TcpStream,
    },
}

/// Why a recording could not be kept or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The trace, or the working files beside it, could not be written. An older trace there is untouched.
    #[error("cannot write `{}`: {cause}", path.display())]
    Write {
        /// The trace.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
        /// The partial file, if it holds something that [`recover`](crate::recover) can still save.
        partial: Option<PathBuf>,
    },
    /// A running recorder holds this partial file.
    #[error("another recorder is writing `{}`", .0.display())]
    InUse(PathBuf),
    /// A partial file could not be read.
    #[error("cannot recover `{}`: {problem}", path.display())]
    Unrecoverable {
        /// The partial file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
}
