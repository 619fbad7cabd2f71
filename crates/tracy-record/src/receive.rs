//! The loop between a client's socket and the model.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use crate::connection::is_transient;
use crate::model::{Decoder, Model, Peer};
use crate::wire::events::{self, Kind};
use crate::wire::queries::{self, Query};
use crate::wire::{Dialect, frames};
use crate::{Connection, Control, Destination, Ending, Error, Options, Recording};

/// How long a read waits before the loop looks at its limits again.
const TICK: Duration = Duration::from_millis(50);
/// How long an exiting client may be silent while answers are due. Loading a large program's debug
/// information takes that long.
const ANSWER_SILENCE: Duration = Duration::from_secs(60);
/// How long answers are awaited after an early stop.
const CLOSING_LIMIT: Duration = Duration::from_secs(3);

pub fn record(
    connection: Connection,
    mut destination: Destination,
    options: &Options,
    control: &Control,
) -> Result<Recording, Error> {
    let Connection { stream, welcome } = connection;
    let (dialect, must_be_drained) = (welcome.dialect, welcome.on_demand && options.waits_at_exit);
    let is_local = stream.peer_addr().is_ok_and(|peer| peer.ip().to_canonical().is_loopback());
    let peer = if is_local { Peer::Local } else { Peer::Remote };
    let mut link = Link::new(stream).map_err(|cause| destination.failure(cause))?;
    let outcome = destination.begin(&welcome).and_then(|()| {
        let mut decoder =
            Decoder::new(Model::new(welcome, destination.folder(), &options.source_roots, peer));
        let ending = receive(&mut link, &mut decoder, &mut destination, options, control)?;
        Ok((decoder.model, ending))
    });
    let said_goodbye = outcome.as_ref().is_ok_and(|(model, _)| model.said_goodbye);
    if must_be_drained && !said_goodbye {
        // If no thread can be had, the link is dropped, which is the next best thing.
        let _ = std::thread::Builder::new().name("drain".into()).spawn(move || link.drain(dialect));
    } else {
        link.hang_up();
    }
    let (model, ending) = outcome.map_err(|cause| destination.failure(cause))?;
    Ok(Recording::new(model, ending, destination, is_local))
}

fn receive(
    link: &mut Link,
    decoder: &mut Decoder,
    destination: &mut Destination,
    options: &Options,
    control: &Control,
) -> io::Result<Ending> {
    let (started, mut received) = (Instant::now(), 0);
    // Counted in reads that timed out, so that time spent suspended with the program is not silence.
    let mut silence = Duration::ZERO;
    let mut closing: Option<(Ending, Instant)> = None;
    loop {
        let was_gone_before_read = control.has_program_ended();
        let arrival = link.read();
        silence = if arrival == Arrival::Nothing { silence + TICK } else { Duration::ZERO };
        let (whole, damage) = link.whole_frames();
        destination.append(whole)?;
        received += whole.len() as u64;
        if let Some(problem) =
            frames::each(whole).find_map(|frame| decoder.take_frame(frame).err()).or(damage)
        {
            return Ok(Ending::Garbage(problem));
        }
        let model = &mut decoder.model;
        model.scratch.check()?;
        link.send(model.queries().take_sendable());
        control.report(model.zone_count(), received);

        let is_gone =
            arrival == Arrival::Closed || (was_gone_before_read && arrival == Arrival::Nothing);
        let is_answered = model.queries().unanswered() == 0;
        if let Some((ending, _)) =
            closing.take_if(|(_, since)| is_gone || is_answered || since.elapsed() > CLOSING_LIMIT)
        {
            return Ok(ending);
        } else if closing.is_some() {
            continue;
        } else if model.said_goodbye
            && (is_gone || is_answered || silence > ANSWER_SILENCE || control.is_stopped())
        {
            return Ok(Ending::ProgramExited);
        } else if is_gone || options.silence_limit.is_some_and(|limit| silence > limit) {
            return Ok(if control.is_stopped() { Ending::Stopped } else { Ending::ConnectionLost });
        }
        let limits = [
            (control.is_stopped(), Ending::Stopped),
            (
                options.duration.is_some_and(|limit| started.elapsed() >= limit),
                Ending::DurationReached,
            ),
            (
                options.max_bytes.is_some_and(|limit| received >= limit) || model.is_full(),
                Ending::SizeReached,
            ),
        ];
        // After its goodbye the client sends little but answers, which the limits should not cut off.
        if let Some((_, ending)) =
            limits.into_iter().find(|(reached, _)| *reached && !model.said_goodbye)
        {
            model.closing = true;
            destination.mark_closing()?;
            closing = Some((ending, Instant::now()));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Bytes,
    Nothing,
    Closed,
}

/// Both directions of the socket.
struct Link {
    stream: TcpStream,
    buffer: Vec<u8>,
    /// The part of `buffer` that was read and not yet taken.
    unread: std::ops::Range<usize>,
    /// To a thread of its own: a client that is busy sending does not read, and neither side may wait for
    /// the other.
    outbox: Sender<Vec<u8>>,
}

impl Link {
    fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_read_timeout(Some(TICK))?;
        let (outbox, packets) = channel::<Vec<u8>>();
        let mut writer = stream.try_clone()?;
        std::thread::Builder::new()
            .name("queries".into())
            .spawn(move || packets.into_iter().try_for_each(|bytes| writer.write_all(&bytes)))?;
        Ok(Self { stream, buffer: vec![0; 2 * frames::LARGEST_PACKED], unread: 0..0, outbox })
    }

    fn read(&mut self) -> Arrival {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        match self.stream.read(&mut self.buffer[self.unread.end..]) {
            Ok(count @ 1..) => {
                self.unread.end += count;
                Arrival::Bytes
            }
            Err(error) if is_transient(&error) => Arrival::Nothing,
            _ => Arrival::Closed,
        }
    }

    /// Takes the frames that have arrived whole, and says what is wrong with the next, if anything.
    fn whole_frames(&mut self) -> (&[u8], Option<String>) {
        let unread = &self.buffer[self.unread.clone()];
        let length = frames::each(unread).map(|frame| 4 + frame.len()).sum();
        self.unread.start += length;
        (&unread[..length], frames::first(&unread[length..]).err())
    }

    fn send(&self, packets: Vec<u8>) {
        if !packets.is_empty() {
            // A broken connection shows on the reading side.
            let _ = self.outbox.send(packets);
        }
    }

    /// Lets the client go. One that is exiting waits for this, and takes no closed socket in its place.
    fn hang_up(mut self) {
        self.send(queries::packet(Query::Goodbye, 0, 0).to_vec());
        // Closing with bytes unread would reset the connection, and the goodbye could be lost.
        let deadline = Instant::now() + 4 * TICK;
        while Instant::now() < deadline && self.read() == Arrival::Bytes {
            self.unread = 0..0;
        }
        let _ = self.stream.shutdown(Shutdown::Both);
    }

    /// Discards events until the client says goodbye, which it does in a frame of that one byte.
    fn drain(mut self, dialect: Dialect) {
        let goodbye =
            events::shapes(dialect).iter().position(|shape| shape.kind == Kind::Terminate);
        let is_goodbye =
            |frame: &[u8]| matches!(frame, [0x10, id] if Some(usize::from(*id)) == goodbye);
        while self.read() != Arrival::Closed {
            let (whole, damage) = self.whole_frames();
            if damage.is_some() || frames::each(whole).any(is_goodbye) {
                break;
            }
        }
        self.hang_up();
    }
}
