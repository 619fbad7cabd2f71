//! The windows of the programs that have no client. Each counts from its own start.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use tracy_sample::Feed;

use crate::control::{Control, Options};
use crate::destination::Destination;
use crate::error::Error;
use crate::flight::{Flight, nanoseconds};
use crate::journal::{Entry, Window};
use crate::recording::Recording;
use crate::saves::{Save, Saves};

const MIN_TRIM_INTERVAL: Duration = Duration::from_secs(1);
/// A program's end is seen this late at most.
const SLACK_NS: i64 = 200_000_000;

/// Keeps feeds and their partial file from growing.
pub struct SampledFlight {
    /// Takes requests to save, and gives notices.
    pub control: Control,
    window: Window,
    interval: Duration,
    options: Options,
    /// Their times count from `started`.
    saves: Saves,
    /// The program that a save is of, and how long after `started` it began.
    target: Option<(Feed, i64)>,
    started: Instant,
    last_trim: Instant,
}

impl SampledFlight {
    /// Absent unless `options` have a flight. Numbered traces go beside `output`.
    pub fn new(output: &Path, options: &Options) -> Option<Self> {
        let flight = Flight { triggers: Vec::new(), ..options.flight.clone()? };
        Some(Self {
            control: Control::default(),
            window: flight.window(0),
            interval: flight.keep.unwrap_or_default().max(MIN_TRIM_INTERVAL),
            options: options.clone(),
            saves: Saves::new(&flight, output, 0),
            target: None,
            started: Instant::now(),
            last_trim: Instant::now(),
        })
    }

    fn now(&self) -> i64 {
        nanoseconds(self.started.elapsed())
    }

    /// Call this often, before the `kept` feeds are copied to their `journal`. The first of `all` is the one to save,
    /// or once that has ended, the busiest that runs.
    pub fn poll(
        &mut self,
        all: &[Feed],
        kept: &[Feed],
        journal: Option<&mut Destination>,
    ) -> Result<(), Error> {
        let now = self.now();
        let is_due =
            !self.saves.is_busy(&self.control) && self.last_trim.elapsed() >= self.interval;
        let is_trimmed = is_due && self.trim(all, now);
        if let Some(journal) = journal {
            self.restart(journal, kept, is_trimmed).map_err(|cause| journal.write_error(cause))?;
        }
        let running = || all.iter().filter(|feed| !feed.has_ended());
        let first = all.first().filter(|feed| !feed.has_ended());
        // A request that waits for its turn is for the program that ran when it came.
        let is_awaited = self.target.is_some() && self.control.has_save_request();
        if self.saves.needed_from() == i64::MAX && !is_awaited {
            let feed = first.or(running().max_by_key(|feed| feed.busy_ns()));
            self.target = feed.map(|feed| (feed.clone(), now - nanoseconds(feed.age())));
        }
        match &self.target {
            Some((feed, _)) if feed.has_ended() => self.take_last_request(),
            Some(_) => self.saves.take_request(now, self.window, &self.control),
            None => {}
        }
        self.saves.take_due(now, true).into_iter().for_each(|save| self.start(save));
        Ok(())
    }

    /// Its window ends with the program, if that has ended.
    fn take_last_request(&mut self) {
        if let Some((feed, later_ns)) = &self.target {
            let end = later_ns + nanoseconds(feed.age());
            self.saves.take_last_request(end, self.window, &self.control);
        }
    }

    /// Returns whether any may have lost something.
    fn trim(&mut self, all: &[Feed], now: i64) -> bool {
        let past_ns = now.saturating_sub(self.saves.needed_from()).max(0);
        let mut is_trimmed = false;
        for feed in all.iter().filter(|feed| !feed.has_ended()) {
            let age = nanoseconds(feed.age());
            if self.window.keep < i64::MAX || age < self.window.earliest {
                let from =
                    feed.program().start_ns + self.window.start(age).min(age - past_ns) - SLACK_NS;
                // A feed that cannot be read fails when it is copied.
                is_trimmed |= feed.trim(u64::MAX, |reading| reading.monotonic_ns >= from).is_ok();
            }
        }
        self.last_trim = Instant::now();
        is_trimmed
    }

    fn restart(
        &self,
        destination: &mut Destination,
        kept: &[Feed],
        is_trimmed: bool,
    ) -> io::Result<()> {
        let journal = destination.journal()?;
        if journal.recoverable_path().is_none() {
            journal.append([Entry::Window(self.window)])?;
        } else if is_trimmed {
            journal.begin_next([Entry::Window(self.window)])?;
            kept.iter().try_for_each(|feed| journal.copy_to_next(feed))?;
            journal.promote()?;
        }
        Ok(())
    }

    fn start(&mut self, save: Save) {
        let Some((feed, later_ns)) = self.target.clone() else { return };
        let options = self.options.clone();
        self.saves.start(save, &self.control, move |times, destination| {
            let end = (times.end - later_ns).min(nanoseconds(feed.age()));
            Recording::of_samples_within(&feed, times.start - later_ns..end, destination, &options)
        });
    }

    /// Saves what was asked for, and waits for it.
    pub fn finish(&mut self) {
        self.take_last_request();
        let now = self.now();
        while let Some(save) = self.saves.take_last(now, &self.control) {
            self.start(save);
        }
    }
}
