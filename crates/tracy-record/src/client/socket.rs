//! Both directions of a client's socket, after the handshake.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::ops::Range;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use super::timed::{TimedReader, is_transient};
use crate::wire::{Dialect, frames, queries};

/// How long a read waits, so that the caller can look at its limits again.
pub const READ_TIMEOUT: Duration = Duration::from_millis(50);
/// How long closing waits for the client to stop sending.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq)]
pub enum ReadOutcome {
    Bytes,
    TimedOut,
    Closed,
}

/// What has arrived and can be used.
pub struct Batch<'a> {
    /// Whole frames, each with its size.
    pub frames: &'a [u8],
    /// What is wrong with the bytes after them, if anything.
    pub damage: Option<String>,
}

pub struct Socket {
    reader: TimedReader,
    buffer: Vec<u8>,
    /// The part of `buffer` that was read and not yet taken.
    unread: Range<usize>,
    /// To a thread of its own: a client that is busy sending does not read, and neither side may wait for
    /// the other.
    outgoing: Sender<Vec<u8>>,
}

impl Socket {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        let (outgoing, packets) = channel::<Vec<u8>>();
        let mut writer = stream.try_clone()?;
        let reader = TimedReader::new(stream, READ_TIMEOUT)?;
        std::thread::Builder::new()
            .name("queries".into())
            .spawn(move || packets.into_iter().try_for_each(|bytes| writer.write_all(&bytes)))?;
        Ok(Self { reader, buffer: vec![0; 2 * frames::MAX_COMPRESSED], unread: 0..0, outgoing })
    }

    pub fn read(&mut self) -> ReadOutcome {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        match self.reader.read(&mut self.buffer[self.unread.end..]) {
            Ok(count @ 1..) => {
                self.unread.end += count;
                ReadOutcome::Bytes
            }
            Err(error) if is_transient(&error) => ReadOutcome::TimedOut,
            _ => ReadOutcome::Closed,
        }
    }

    pub fn take_batch(&mut self) -> Batch<'_> {
        let unread = &self.buffer[self.unread.clone()];
        let length = frames::each(unread).map(|frame| frames::SIZE_BYTES + frame.len()).sum();
        self.unread.start += length;
        Batch { frames: &unread[..length], damage: frames::first(&unread[length..]).err() }
    }

    pub fn send(&self, packets: Vec<u8>) {
        if !packets.is_empty() {
            // A broken connection shows on the reading side.
            let _ = self.outgoing.send(packets);
        }
    }

    /// Lets the client go. One that is exiting waits for this, and takes no closed socket in its place.
    pub fn close(mut self) {
        self.send(queries::TERMINATE.to_vec());
        // Closing with bytes unread would reset the connection, and that last packet could be lost.
        let deadline = Instant::now() + CLOSE_TIMEOUT;
        while Instant::now() < deadline && self.read() == ReadOutcome::Bytes {
            self.unread = 0..0;
        }
        let _ = self.reader.stream().shutdown(Shutdown::Both);
    }

    /// Discards events until the client ends, and then closes.
    pub fn drain(mut self, dialect: Dialect) {
        let last_frame = frames::terminate_frame(dialect);
        while self.read() != ReadOutcome::Closed {
            let batch = self.take_batch();
            if batch.damage.is_some() || frames::each(batch.frames).any(|frame| frame == last_frame)
            {
                break;
            }
        }
        self.close();
    }
}
