//! A client of which only a window of time is kept. See [`crate::flight`].

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracy_sample::Feed;

use super::clock::client_clock;
use super::own_samples::{RunEnd, add_samples};
use super::sampling::missing_samples_warning;
use super::track::Tracker;
use super::translate::{Peer, Translator};
use super::window::{self, Wanted};
use crate::control::{Control, Options};
use crate::destination::Destination;
use crate::flight::{Flight, MAX_KEEP, nanoseconds};
use crate::journal::{ClientEntry, Entry, MAX_PIECE_BYTES, Snapshot, Window};
use crate::recording::{Ending, Recording};
use crate::saves::{Save, Saves};
use crate::wire::welcome::Welcome;

/// The least time between two checkpoints. It is also that during a delay.
const MIN_INTERVAL_NS: i64 = 100_000_000;
/// A client that runs reports the load of the CPUs more often than this.
const SILENCE_NS: i64 = 250_000_000;
/// A client that exits is silent until it has loaded its program's symbols. So for this long, a silence may turn out to
/// lie after the run's end, and the window before it is kept too.
const MAX_EXIT_NS: i64 = 600_000_000_000;
/// Checkpoints take at most one part in this many of the time, however much memory the program has live.
const CHECKPOINT_PARTS: u32 = 20;
/// A trace counts zones in 32 bits, so a window with more than this many is cut short.
const MAX_ZONES: u64 = 1 << 31;

/// Where a journal begins.
#[derive(Clone, Copy)]
struct Start {
    /// It has all events from this time on.
    time: i64,
    zone_count: u64,
}

/// How far the client has got.
#[derive(Clone, Copy)]
pub struct Present {
    /// The time that its clock has reached, unless earlier events are still to come.
    pub time: Option<i64>,
    /// Since the connection.
    pub elapsed: Duration,
    /// Whether the program has been seen to exit.
    pub is_exiting: bool,
}

pub struct ClientFlight {
    pub tracker: Tracker,
    /// For a program that was running already, the delay's end is known only once it has come.
    window: Window,
    delay: Duration,
    journal: Arc<File>,
    start: Start,
    next_start: Option<Start>,
    /// Counts from the connection.
    no_checkpoint_before: Duration,
    is_trim_due: bool,
    now: i64,
    saves: Saves,
}

impl ClientFlight {
    /// The journal must hold the welcome.
    pub fn new(
        welcome: Welcome,
        peer: Peer,
        flight: &Flight,
        options: &Options,
        destination: &mut Destination,
    ) -> io::Result<Self> {
        let run_start = welcome.run_start();
        let is_start_known = options.waits_at_exit || welcome.on_demand || flight.delay.is_zero();
        let mut window = flight.window(if is_start_known { run_start } else { i64::MAX });
        window.earliest = if flight.delay.is_zero() { 0 } else { window.earliest };
        destination.append([Entry::Window(window)])?;
        Ok(Self {
            tracker: Tracker::new(welcome, peer, options),
            window,
            delay: flight.delay,
            journal: Arc::new(File::open(destination.journal()?.path())?),
            start: Start { time: 0, zone_count: 0 },
            next_start: None,
            no_checkpoint_before: Duration::ZERO,
            is_trim_due: false,
            now: 0,
            saves: Saves::new(flight, destination.path(), run_start),
        })
    }

    /// Returns what is wrong with the frame, if anything is.
    pub fn take_frame(
        &mut self,
        frame: &[u8],
        destination: &mut Destination,
    ) -> io::Result<Option<String>> {
        let problem = self.tracker.take_frame(frame).err();
        let answers = self.tracker.answered().take_new_entries();
        let entries = [ClientEntry::Time(self.tracker.latest_time()), ClientEntry::Frame(frame)];
        let answers = answers.iter().map(|entry| ClientEntry::Answer(entry));
        destination.append(entries.into_iter().chain(answers).map(Entry::Client))?;
        Ok(problem)
    }

    /// What the journal that begins at `start` can give.
    fn window_from(&self, start: Start) -> Window {
        Window { earliest: self.window.earliest.max(start.time), ..self.window }
    }

    /// Call this between frames, after the feed has been copied.
    pub fn poll(
        &mut self,
        present: Present,
        destination: &mut Destination,
        options: &Options,
        control: &Control,
    ) -> io::Result<()> {
        let by_clock = present.time.filter(|_| !present.is_exiting);
        self.now = self.now.max(self.tracker.latest_time()).max(by_clock.unwrap_or(0));
        if self.window.earliest == i64::MAX && present.elapsed >= self.delay && by_clock.is_some() {
            self.window.earliest = self.now;
            destination.append([Entry::Window(self.window)])?;
        }
        self.plan_saves(control);
        let is_busy = self.saves.is_busy(control);
        // The window stays where the program ended, however long its client then takes.
        if !self.tracker.has_crashed()
            && !self.tracker.is_terminated()
            && !self.tracker.is_stopped()
        {
            self.move_window(present.elapsed, destination, options)?;
            // The window moves on with a silent client too, and a reader of the journal must know how far.
            if self.now - self.tracker.latest_time() > SILENCE_NS {
                let time = if present.is_exiting { self.tracker.latest_time() } else { self.now };
                destination.append([Entry::Client(ClientEntry::Time(time))])?;
            }
        }
        if let Some(feed) = options.feed().filter(|_| self.is_trim_due && !is_busy) {
            self.is_trim_due = false;
            let copied = feed.size();
            destination.copy_feed(feed)?;
            self.trim(feed, copied)?;
        }
        let is_complete = present.time.is_some() && self.tracker.queries().are_all_answered();
        let due = self.saves.take_due(self.now, is_complete);
        due.map_or(Ok(()), |save| self.start_save(save, options, control))
    }

    fn plan_saves(&mut self, control: &Control) {
        let window = self.window_from(self.start);
        let (follower, texts) = self.tracker.followed();
        for met in follower.take_slow(texts) {
            self.saves.offer(met, window, control);
        }
        self.saves.take_request(self.now, window, control);
    }

    fn move_window(
        &mut self,
        elapsed: Duration,
        destination: &mut Destination,
        options: &Options,
    ) -> io::Result<()> {
        let is_endless = self.window.keep < i64::MAX;
        let is_full = |start: Start| {
            is_endless && self.tracker.zone_count() - start.zone_count > MAX_ZONES / 2
        };
        let earliest_end = self.tracker.latest_time().max(self.now - MAX_EXIT_NS);
        let needed_from = self.window.start(earliest_end).min(self.saves.needed_from());
        if let Some(next) = self.next_start {
            if next.time <= needed_from || is_full(next) {
                let journal = destination.journal()?;
                journal.promote()?;
                self.journal = Arc::new(File::open(journal.path())?);
                self.start = next;
                self.next_start = None;
                self.is_trim_due = true;
            }
            return Ok(());
        }
        let is_long =
            needed_from > self.start.time && self.now - self.start.time >= MIN_INTERVAL_NS;
        let is_moving = is_endless || self.now < self.window.earliest;
        if is_moving && (is_long || is_full(self.start)) && elapsed >= self.no_checkpoint_before {
            let began = Instant::now();
            self.begin_next(destination, options)?;
            self.no_checkpoint_before = elapsed + began.elapsed() * CHECKPOINT_PARTS;
        }
        Ok(())
    }

    fn begin_next(&mut self, destination: &mut Destination, options: &Options) -> io::Result<()> {
        let start = Start { time: self.now + 1, zone_count: self.tracker.zone_count() };
        let checkpoint =
            postcard::to_allocvec(&self.tracker.checkpoint()).map_err(io::Error::other)?;
        let answers: Vec<_> = self.tracker.answered().entries().collect();
        let welcome = self.tracker.welcome();
        let opening = [welcome_entry(welcome), Entry::Window(self.window_from(start))];
        let pieces = checkpoint.chunks(MAX_PIECE_BYTES).map(ClientEntry::Checkpoint);
        let answers = answers.iter().map(|entry| ClientEntry::Answer(entry));
        let rest = pieces
            .chain(answers)
            .chain([ClientEntry::Time(self.tracker.latest_time())])
            .map(Entry::Client);
        let journal = destination.journal()?;
        journal.begin_next(opening.into_iter().chain(rest))?;
        options.feed().map_or(Ok(()), |feed| journal.copy_to_next(feed))?;
        self.next_start = Some(start);

        Ok(())
    }

    fn trim(&self, feed: &Feed, copied: u64) -> io::Result<()> {
        match client_clock(self.tracker.welcome(), feed.program().clocks) {
            Some(time_of) => feed.trim(copied, |reading| time_of(reading) >= self.start.time),
            None => {
                feed.abandon();
                Ok(())
            }
        }
    }

    fn start_save(&mut self, save: Save, options: &Options, control: &Control) -> io::Result<()> {
        let journal = Snapshot::new(self.journal.clone())?;
        let welcome = self.tracker.welcome().clone();
        let options = options.clone();
        self.saves.start(save, control, move |times, destination| {
            let replayed = window::replay(
                &journal,
                &welcome,
                Wanted::Within(times),
                destination.folder(),
                &options,
            );
            let (translator, _) = replayed.map_err(|cause| destination.write_error(cause))?;
            let welcome = translator.welcome().clone();
            let log = translator.sampler_log();
            let mut builder = translator.finish();
            builder.extend_to(i64::MAX);
            builder.cut_open_zones();
            let warning = missing_samples_warning(&builder, &welcome, log, None);
            let mut recording =
                Recording::new(builder, Ending::RanOn, warning, destination, &options);
            add_samples(&mut recording, &welcome, RunEnd::Known, &options)?;
            Ok(recording)
        });
        Ok(())
    }

    /// Whether a recording that keeps all after its delay has reached what a trace can hold.
    pub fn is_full(&self) -> bool {
        let is_too_long = self.now.saturating_sub(self.window.earliest) > nanoseconds(MAX_KEEP);
        self.window.keep == i64::MAX
            && (is_too_long || self.tracker.zone_count() - self.start.zone_count > 2 * MAX_ZONES)
    }

    /// Finishes the numbered traces, and replays the last window. The program ran until `exit`, or else at
    /// least until `stopped_at`.
    pub fn finish(
        mut self,
        exit: Option<i64>,
        stopped_at: Option<i64>,
        destination: &Destination,
        options: &Options,
        control: &Control,
    ) -> io::Result<(Translator, bool)> {
        self.plan_saves(control);
        self.saves.take_last_request(self.now, self.window_from(self.start), control);
        let end = exit.or(stopped_at).filter(|_| !self.tracker.has_crashed());
        let end = end.unwrap_or(0).max(self.tracker.latest_time());
        while let Some(save) = self.saves.take_last(end, control) {
            self.start_save(save, options, control)?;
        }
        self.saves.finish(control);
        let welcome = self.tracker.welcome().clone();
        drop(self.tracker);
        window::replay(
            &Snapshot::new(self.journal)?,
            &welcome,
            if exit.is_some() { Wanted::Until { exit: end } } else { Wanted::Last { end } },
            destination.folder(),
            options,
        )
    }
}

pub fn welcome_entry(welcome: &Welcome) -> Entry<'_> {
    Entry::Client(ClientEntry::Welcome {
        protocol: welcome.dialect.protocol,
        bytes: &welcome.bytes,
    })
}
