//! Reads that wait only for a while, and can be tried again.

use std::borrow::Borrow;
use std::io::{self, Read};
use std::net::TcpStream;
use std::time::Duration;

/// A socket whose reads give up after a timeout, with an error for which [`is_transient`] holds.
///
/// On Windows a receive that has timed out may lose bytes, so there the wait comes before the read. Elsewhere a read
/// is a single system call.
#[derive(Debug)]
pub struct TimedReader<S = TcpStream> {
    stream: S,
    #[cfg(windows)]
    timeout: rustix::event::Timespec,
}

impl<S: Borrow<TcpStream>> TimedReader<S> {
    /// Takes a socket or a reference to one. `timeout` is not zero.
    pub fn new(stream: S, timeout: Duration) -> io::Result<Self> {
        #[cfg(not(windows))]
        stream.borrow().set_read_timeout(Some(timeout))?;
        Ok(Self {
            stream,
            #[cfg(windows)]
            timeout: timeout.try_into().map_err(io::Error::other)?,
        })
    }

    /// The socket, for all but reading.
    pub fn stream(&self) -> &TcpStream {
        self.stream.borrow()
    }
}

impl<S: Borrow<TcpStream>> Read for TimedReader<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(windows)]
        {
            use rustix::event::{PollFd, PollFlags, poll};

            // A socket that is closed or broken counts as ready too.
            if poll(&mut [PollFd::new(self.stream(), PollFlags::IN)], Some(&self.timeout))? == 0 {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
        self.stream().read(buffer)
    }
}

/// Whether a read merely timed out or met a signal.
pub fn is_transient(error: &io::Error) -> bool {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error.kind(), WouldBlock | TimedOut | Interrupted)
}
