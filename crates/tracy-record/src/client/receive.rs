//! The loop between a client's socket and the translator.
//!
//! A recording that ends by itself waits until every query is answered. One that is stopped early takes no
//! more events, but still waits a little for answers, so that its zones have their names.

use std::io;
use std::net::TcpStream;
use std::time::{Duration, Instant};

use tracy_trace::Warning;

use super::exit::extend_to_exit;
use super::own_samples::{RunEnd, add_own_samples, no_samples};
use super::pace::Pace;
use super::sampling::{LocalClient, missing_samples_warning};
use super::socket::{READ_TIMEOUT, ReadOutcome, Socket};
use super::translate::{Peer, Translator};
use crate::control::{Control, Options, Samples};
use crate::destination::Destination;
use crate::error::Error;
use crate::host::Exit;
use crate::journal::{ClientEntry, Entry};
use crate::recording::{Ending, Recording};
use crate::wire::frames;
use crate::wire::welcome::Welcome;

/// How long an exiting client may be silent while answers are due. Loading a large program's debug
/// information takes that long.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// How long answers are awaited after an early stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);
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
    let translator =
        Translator::new(welcome.clone(), destination.folder(), &options.source_roots, peer);
    let pace = Pace::new(translator.progress().time);
    let mut receiver = Receiver {
        socket,
        translator,
        destination: &mut destination,
        options,
        control,
        started: Instant::now(),
        received_bytes: 0,
        earlier_sample_bytes: sample_bytes(options),
        silence: Duration::ZERO,
        is_disconnected: false,
        pace,
        stopped_at: None,
        exit: None,
    };
    let outcome = receiver.run();
    let Receiver { socket, translator, pace, stopped_at, exit, .. } = receiver;

    if welcome.on_demand && options.waits_at_exit && !translator.is_terminated() {
        let dialect = welcome.dialect;
        let drain = move || socket.drain(dialect);
        // If no thread can be started, the socket is dropped, which is the next best thing.
        let _ = std::thread::Builder::new().name("drain".into()).spawn(drain);
    } else {
        socket.close();
    }
    let ending = outcome.map_err(|cause| destination.write_error(cause))?;
    let log = translator.sampler_log();
    let has_lost_start = welcome.on_demand && options.waits_at_exit && !translator.has_waited();
    let mut builder = translator.finish();
    let mut is_end_known = !matches!(ending, Ending::ProgramExited | Ending::ConnectionLost);
    match (exit, stopped_at) {
        _ if builder.has_crashed() => {}
        (Some(exit), _) => is_end_known |= extend_to_exit(&mut builder, &welcome, exit),
        (None, Some(time)) => builder.extend_to(time),
        (None, None) => {}
    }
    let samples_warning = missing_samples_warning(&builder, &welcome, log, local_client.as_ref());
    let mut recording = Recording::new(builder, ending, samples_warning, destination);
    recording.add_label(&options.label);
    recording.add_warnings(pace.warning());
    recording.add_warnings(has_lost_start.then(|| on_demand_warning(&welcome)));
    match &options.samples {
        Samples::FromClient => {}
        Samples::Missing(cause) => recording.add_warnings([no_samples(cause)]),
        Samples::FromFeed(feed) => {
            let end = if is_end_known { RunEnd::Known } else { RunEnd::Unknown };
            add_own_samples(&mut recording, &welcome, feed, end, options)?;
        }
    }
    Ok(recording)
}

/// For a program that was started here. Whoever connects to a running one expects no earlier events.
fn on_demand_warning(welcome: &Welcome) -> Warning {
    let lost_ticks = welcome.connection_ticks.saturating_sub(welcome.ready_ticks).max(0);
    let message = format!(
        "The client is built on-demand, so the first {:.0} ms of the run are missing, with every zone that \
         began in them. Build it without `ondemand` or `TRACY_ON_DEMAND`, or with `cargo tracy build`.",
        (lost_ticks as f64 * welcome.ns_per_tick / 1e6).ceil()
    );
    Warning::new("on-demand", message)
}

struct Receiver<'a> {
    socket: Socket,
    translator: Translator,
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
    /// On the client's clock, if the recording was stopped with the program known to be running.
    stopped_at: Option<i64>,
    exit: Option<Exit>,
}

impl Receiver<'_> {
    fn run(&mut self) -> io::Result<Ending> {
        let welcome = self.translator.welcome();
        let entry =
            ClientEntry::Welcome { protocol: welcome.dialect.protocol, bytes: &welcome.bytes };
        self.destination.clear()?;
        self.destination.append([Entry::Client(entry)])?;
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

        let batch = self.socket.take_batch();
        let entries = frames::each(batch.frames).map(ClientEntry::Frame).map(Entry::Client);
        self.destination.append(entries)?;
        if let Samples::FromFeed(feed) = &self.options.samples {
            self.destination.copy_feed(feed)?;
        }
        self.received_bytes += batch.frames.len() as u64;
        for frame in frames::each(batch.frames) {
            if let Err(problem) = self.translator.take_frame(frame) {
                return Ok(Some(problem));
            }
            // After each frame, since one read can bring millions of events.
            self.pace.observe(self.started.elapsed(), self.translator.progress());
        }
        if batch.damage.is_some() {
            return Ok(batch.damage);
        }

        self.translator.builder().check()?;
        self.socket.send(self.translator.queries().take_sendable());
        self.control.report(self.translator.builder().zone_count(), self.received_bytes);
        Ok(None)
    }

    fn look_for_exit(&mut self) {
        // With events missing, the trace ends long before the exit.
        if !self.translator.is_terminated() && self.pace.is_behind() {
            return;
        }
        let process = self.translator.welcome().process_id;
        self.exit = self.options.exit_watch.as_ref().and_then(|watch| watch.exit_of(process));
    }

    fn expects_answers(&mut self) -> bool {
        !self.is_disconnected && !self.translator.queries().are_all_answered()
    }

    /// How the recording has ended, if nothing more is to come from the client.
    fn client_ending(&mut self) -> Option<Ending> {
        if self.translator.is_terminated() {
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
        if self.translator.is_terminated() {
            // The client now sends little but answers, which the limits should not cut off.
            None
        } else if self.control.is_stopped() {
            Some(Ending::Stopped)
        } else if is_too_long {
            Some(Ending::DurationReached)
        } else if is_too_large || self.translator.builder().is_full() {
            Some(Ending::SizeReached)
        } else {
            None
        }
    }

    /// Stops taking events, and waits for the answers that are due.
    fn stop(&mut self, ending: Ending) -> io::Result<Ending> {
        self.stopped_at = self.pace.time_if_caught_up(self.started.elapsed());
        self.look_for_exit();
        self.translator.stop();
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
    if let Samples::FromFeed(feed) = &options.samples { feed.size() } else { 0 }
}
