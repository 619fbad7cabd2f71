//! The loop between a client's socket and the translator.
//!
//! A recording that ends by itself waits until every query is answered. One that is stopped early takes no
//! more events, but still waits a little for answers, so that its zones have their names.

use std::io;
use std::net::TcpStream;
use std::time::{Duration, Instant};

use tracy_sample::Feed;

use super::anchors::{Anchors, anchor_now};
use super::conclude::{Received, conclude};
use super::flight::{ClientFlight, Present, welcome_entry};
use super::follow::Follower;
use super::intake::Intake;
use super::pace::Pace;
use super::sampling::LocalClient;
use super::socket::{READ_TIMEOUT, ReadOutcome, Socket};
use super::translate::{Peer, Translator};
use crate::control::{Control, Options};
use crate::destination::Destination;
use crate::error::Error;
use crate::host::Exit;
use crate::journal::{ClientEntry, Entry};
use crate::live::LIVE_INTERVAL;
use crate::recording::{Ending, Recording};
use crate::wire::frames;
use crate::wire::welcome::Welcome;

/// How long an exiting client may be silent while answers are due. Loading a large program's debug
/// information takes that long.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// How long answers are awaited after an early stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);
const ANCHOR_INTERVAL: Duration = Duration::from_secs(1);
const GRACE_POLL_INTERVAL: Duration = Duration::from_millis(2);

pub fn record(
    stream: TcpStream,
    welcome: Welcome,
    mut destination: Destination,
    options: &Options,
    control: &Control,
) -> Result<Recording, Error> {
    let is_local = stream.peer_addr().is_ok_and(|peer| peer.ip().to_canonical().is_loopback());
    let peer = if is_local { Peer::Local } else { Peer::Remote };
    let local_client = is_local.then(|| LocalClient::find(&welcome)).flatten();
    let socket = Socket::new(stream).map_err(|cause| destination.write_error(cause))?;
    let intake = match begin(&welcome, peer, &mut destination, options) {
        Ok(intake) => intake,
        Err(cause) => {
            let_go(socket, &welcome, options, false);
            return Err(destination.write_error(cause));
        }
    };
    let mut receiver = Receiver {
        socket,
        intake,
        welcome: &welcome,
        peer,
        destination: &mut destination,
        options,
        control,
        started: Instant::now(),
        received_bytes: 0,
        earlier_sample_bytes: sample_bytes(options),
        silence: Duration::ZERO,
        is_disconnected: false,
        pace: Pace::new(welcome.run_start()),
        anchors: Anchors::default(),
        next_anchor: Duration::ZERO,
        next_activity: LIVE_INTERVAL,
        stopped_at: None,
        exit: None,
        early_exit: None,
    };
    let outcome = receiver.run().and_then(|ending| receiver.add_anchor(true).map(|()| ending));
    let Receiver { socket, intake, pace, anchors, stopped_at, exit, .. } = receiver;
    let_go(socket, &welcome, options, intake.is_terminated());

    let ending = outcome.map_err(|cause| destination.write_error(cause))?;
    let lag_warning = pace.warning();
    let received =
        Received { welcome, intake, ending, stopped_at, exit, anchors, local_client, lag_warning };
    conclude(received, destination, options, control)
}

/// Starts the journal.
fn begin(
    welcome: &Welcome,
    peer: Peer,
    destination: &mut Destination,
    options: &Options,
) -> io::Result<Intake> {
    destination.clear()?;
    destination.append([welcome_entry(welcome)])?;
    if let Some(flight) = &options.flight {
        return Ok(Intake::Window(Box::new(ClientFlight::new(
            welcome.clone(),
            peer,
            flight,
            options,
            destination,
        )?)));
    }
    let mut translator =
        Translator::new(welcome.clone(), destination.folder(), &options.source_roots, peer);
    translator.follower = options.is_live.then(|| Box::new(Follower::new(welcome, options)));
    Ok(Intake::Whole(Box::new(translator)))
}

fn let_go(socket: Socket, welcome: &Welcome, options: &Options, is_terminated: bool) {
    if welcome.on_demand && options.waits_at_exit && !is_terminated {
        let dialect = welcome.dialect;
        let drain = move || socket.drain(dialect);
        // If no thread can be started, the socket is dropped, which is the next best thing.
        let _ = std::thread::Builder::new().name("drain".into()).spawn(drain);
    } else {
        socket.close();
    }
}

struct Receiver<'a> {
    socket: Socket,
    intake: Intake,
    welcome: &'a Welcome,
    peer: Peer,
    destination: &'a mut Destination,
    options: &'a Options,
    control: &'a Control,
    started: Instant,
    received_bytes: u64,
    /// Those of the client's start-up, which do not count against the size limit.
    earlier_sample_bytes: u64,
    /// Counted in reads that timed out, so that time spent suspended with the program is not silence.
    silence: Duration,
    is_disconnected: bool,
    pace: Pace,
    anchors: Anchors,
    /// These two count from `started`.
    next_anchor: Duration,
    next_activity: Duration,
    /// On the client's clock, if the recording was stopped with the program known to be running.
    stopped_at: Option<i64>,
    exit: Option<Exit>,
    /// The same, as seen while the client was silent. The watch forgets a program that is killed.
    early_exit: Option<Exit>,
}

impl Receiver<'_> {
    fn run(&mut self) -> io::Result<Ending> {
        self.add_anchor(false)?;
        loop {
            if let Some(problem) = self.receive_batch()? {
                return Ok(Ending::Garbage(problem));
            }
            if let Some(ending) = self.client_ending() {
                self.look_for_exit();
                return Ok(ending);
            }
            if let Some(ending) = self.limit_reached() {
                return self.stop(ending);
            }
        }
    }

    /// Takes what one read brings, and sends the queries that follow. Returns any damage in the stream.
    fn receive_batch(&mut self) -> io::Result<Option<String>> {
        // Looked at first, since the program may send more and end between the read and a later look.
        let had_program_ended = self.control.has_program_ended();
        let outcome = self.socket.read();
        self.silence = match outcome {
            ReadOutcome::TimedOut => self.silence + READ_TIMEOUT,
            _ => Duration::ZERO,
        };
        self.is_disconnected = match outcome {
            ReadOutcome::Bytes => false,
            ReadOutcome::TimedOut => had_program_ended,
            ReadOutcome::Closed => true,
        };

        if self.early_exit.is_none() && !self.silence.is_zero() {
            self.early_exit = self
                .options
                .exit_watch
                .as_ref()
                .and_then(|watch| watch.certain_exit_of(self.welcome.process_id));
        }

        let batch = self.socket.take_batch();
        if let Some(feed) = self.options.feed() {
            self.destination.copy_feed(feed)?;
        }
        self.received_bytes += batch.frames.len() as u64;
        for frame in frames::each(batch.frames) {
            if let Some(problem) = self.intake.take_frame(frame, self.destination)? {
                return Ok(Some(problem));
            }
            // After each frame, since one read can bring millions of events.
            self.pace.observe(self.started.elapsed(), self.intake.progress());
        }
        if batch.damage.is_some() {
            return Ok(batch.damage);
        }

        self.socket.send(self.intake.queries().take_sendable());
        self.control.report(self.intake.zone_count(), self.received_bytes);
        self.keep_time()?;
        Ok(None)
    }

    /// Does what is due by the clock.
    fn keep_time(&mut self) -> io::Result<()> {
        let elapsed = self.started.elapsed();
        let time = self.pace.time_if_caught_up(elapsed);
        if elapsed >= self.next_anchor {
            self.add_anchor(true)?;
        }
        if let Some((follower, texts)) =
            self.intake.followed().filter(|_| elapsed >= self.next_activity)
        {
            self.next_activity = elapsed + LIVE_INTERVAL;
            let now = self.welcome.time_of(follower.note_latest()).max(time.unwrap_or(0));
            follower
                .activity(now, texts)
                .into_iter()
                .for_each(|activity| self.control.show(activity));
        }
        match &mut self.intake {
            Intake::Window(flight) => {
                let present = Present { time, elapsed, is_exiting: self.early_exit.is_some() };
                flight.poll(present, self.destination, self.options, self.control)
            }
            Intake::Whole(_) => Ok(()),
        }
    }

    /// At first, the events have not yet shown what time it is for the client.
    fn add_anchor(&mut self, may_estimate: bool) -> io::Result<()> {
        let elapsed = self.started.elapsed();
        self.next_anchor = elapsed + ANCHOR_INTERVAL;
        let estimate = self.pace.time_if_caught_up(elapsed).filter(|_| may_estimate);
        let Some(anchor) = anchor_now(self.welcome, self.peer, estimate) else { return Ok(()) };
        self.destination
            .append([Entry::Client(ClientEntry::Anchor(anchor.to_app_info().as_bytes()))])?;
        self.anchors.add(anchor);
        Ok(())
    }

    fn look_for_exit(&mut self) {
        // With events missing, the trace ends long before the exit.
        if !self.intake.is_terminated() && self.pace.is_behind() {
            return;
        }
        let process = self.welcome.process_id;
        let look = || self.options.exit_watch.as_ref()?.exit_of(process);
        self.exit = self.early_exit.or_else(look);
    }

    fn expects_answers(&mut self) -> bool {
        !self.is_disconnected && !self.intake.queries().are_all_answered()
    }

    /// How the recording has ended, if nothing more is to come from the client.
    fn client_ending(&mut self) -> Option<Ending> {
        if self.intake.is_terminated() {
            let gives_up = self.silence > ANSWER_TIMEOUT || self.control.is_stopped();
            if gives_up || !self.expects_answers() {
                return Some(Ending::ProgramExited);
            }
        }
        let is_silent = self.options.silence_limit.is_some_and(|limit| self.silence > limit);
        if !self.is_disconnected && !is_silent {
            return None;
        }
        let time = self.pace.time_if_caught_up(self.started.elapsed().saturating_sub(self.silence));
        if !self.is_stopped_within_grace() {
            return Some(Ending::ConnectionLost);
        }
        self.stopped_at = time;
        Some(Ending::Stopped)
    }

    fn is_stopped_within_grace(&self) -> bool {
        let started = Instant::now();
        while !self.control.is_stopped() && started.elapsed() < self.options.stop_grace {
            std::thread::sleep(GRACE_POLL_INTERVAL);
        }
        self.control.is_stopped()
    }

    fn limit_reached(&self) -> Option<Ending> {
        let is_too_long =
            self.options.duration.is_some_and(|limit| self.started.elapsed() >= limit);
        let sample_bytes = sample_bytes(self.options) - self.earlier_sample_bytes;
        let is_too_large =
            self.options.max_bytes.is_some_and(|limit| self.received_bytes + sample_bytes >= limit);
        if self.intake.is_terminated() {
            // The client now sends little but answers, which the limits should not cut off.
            None
        } else if self.control.is_stopped() {
            Some(Ending::Stopped)
        } else if is_too_long {
            Some(Ending::DurationReached)
        } else if is_too_large || self.intake.is_full() {
            Some(Ending::SizeReached)
        } else {
            None
        }
    }

    /// Stops taking events, and waits for the answers that are due.
    fn stop(&mut self, ending: Ending) -> io::Result<Ending> {
        self.stopped_at = self.pace.time_if_caught_up(self.started.elapsed());
        self.look_for_exit();
        self.intake.stop();
        self.destination.append([Entry::Client(ClientEntry::Stop)])?;
        let deadline = Instant::now() + STOP_TIMEOUT;
        loop {
            if let Some(problem) = self.receive_batch()? {
                return Ok(Ending::Garbage(problem));
            }
            if !self.expects_answers() || Instant::now() > deadline {
                return Ok(ending);
            }
        }
    }
}

fn sample_bytes(options: &Options) -> u64 {
    options.feed().map_or(0, Feed::size)
}
