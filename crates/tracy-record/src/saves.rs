//! The numbered traces: which moments get one, and saving each on a thread of its own.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use tracy_trace::Warning;

use crate::control::Control;
use crate::destination::Destination;
use crate::error::Error;
use crate::flight::{DELIVERY_NS, Flight, Met, Notice, nanoseconds};
use crate::journal::Window;
use crate::recording::Recording;

/// A trace goes on after its moment for one part in this many of the window, within these limits.
const AFTER_PARTS: i64 = 10;
const MIN_AFTER_NS: i64 = 100_000_000;
const MAX_AFTER_NS: i64 = 1_000_000_000;

/// How much longer a save waits for a client that is behind, or owes answers.
const PATIENCE_NS: i64 = 3_000_000_000;
/// A request that follows another sooner than this waits.
const REQUEST_GAP_NS: i64 = 1_000_000_000;

/// A stretch to save.
pub struct Save {
    pub times: Range<i64>,
    moment: i64,
    cause: String,
}

/// The saves of one kind so far.
#[derive(Default)]
struct Tally {
    count: u32,
    last_moment: Option<i64>,
}

impl Tally {
    fn allows(&self, moment: i64, gap_ns: i64) -> bool {
        self.last_moment.is_none_or(|last| moment.saturating_sub(last) >= gap_ns)
    }
}

pub struct Saves {
    flight: Flight,
    /// The trace that they lie beside.
    output: PathBuf,
    run_start: i64,
    triggered: Tally,
    requested: Tally,
    is_met: Vec<bool>,
    unsaved: u64,
    /// Of the last that was planned.
    last_times: Range<i64>,
    /// Those whose end has yet to arrive, or that wait for their turn.
    planned: VecDeque<Save>,
    running: Option<JoinHandle<Notice>>,
    last_number: u64,
}

impl Saves {
    pub fn new(flight: &Flight, output: &Path, run_start: i64) -> Self {
        Self {
            flight: flight.clone(),
            output: output.into(),
            run_start,
            triggered: Tally::default(),
            requested: Tally::default(),
            is_met: vec![false; flight.triggers.len()],
            unsaved: 0,
            last_times: 0..0,
            planned: VecDeque::new(),
            running: None,
            last_number: 0,
        }
    }

    /// `window` is what the journal can give.
    pub fn offer(&mut self, Met { triggers, name, times }: Met, window: Window, control: &Control) {
        if times.end < window.earliest {
            return;
        }
        triggers.iter().for_each(|&at| self.is_met[at] = true);
        let is_held = self.last_times.start <= times.start && times.end <= self.last_times.end;
        let is_allowed = self.triggered.count < self.flight.max_saves
            && self.triggered.allows(times.end, nanoseconds(self.flight.save_gap));
        if is_held || !is_allowed {
            self.unsaved += u64::from(!is_held);
            return;
        }
        let took = Duration::from_nanos(times.end.abs_diff(times.start));
        let cause =
            format!("`{name}` took {took:.1?}, which met `{}`", self.flight.triggers[triggers[0]]);
        let start = window.start(times.end).min(times.start.max(window.earliest));
        self.triggered = self.plan(start..times.end, cause, self.triggered.count);
        if self.triggered.count == self.flight.max_saves {
            control.notify(Notice::LimitReached);
        }
    }

    /// Plans a save of this moment, if one was asked for.
    pub fn take_request(&mut self, now: i64, window: Window, control: &Control) {
        if self.requested.allows(now, REQUEST_GAP_NS) {
            self.take_last_request(now, window, control);
        }
    }

    /// The same once the program or the recording has ended, when a request can wait no longer.
    pub fn take_last_request(&mut self, now: i64, window: Window, control: &Control) {
        if !control.take_save_request() {
            return;
        }
        if now < window.earliest {
            control.notify(Notice::TooEarly);
        } else if self.requested.count == self.flight.max_saves {
            control.notify(Notice::TooMany);
        } else {
            let cause = "SIGUSR1 asked for it".into();
            self.requested = self.plan(window.start(now)..now, cause, self.requested.count);
        }
    }

    /// `times` end with the moment. `earlier` is how many of its kind there were.
    fn plan(&mut self, times: Range<i64>, cause: String, earlier: u32) -> Tally {
        let after_ns = (self.flight.window(0).keep / AFTER_PARTS).clamp(MIN_AFTER_NS, MAX_AFTER_NS);
        self.last_times = times.start..times.end.saturating_add(after_ns);
        self.planned.push_back(Save { times: self.last_times.clone(), moment: times.end, cause });

        Tally { count: earlier + 1, last_moment: Some(times.end) }
    }

    /// The earliest time that a save has yet to take from the journal.
    pub fn needed_from(&self) -> i64 {
        self.planned.iter().map(|save| save.times.start).min().unwrap_or(i64::MAX)
    }

    /// Whether one is being saved. One that has finished is reported.
    pub fn is_busy(&mut self, control: &Control) -> bool {
        if self.running.as_ref().is_some_and(JoinHandle::is_finished) {
            self.wait(control);
        }
        self.running.is_some()
    }

    fn wait(&mut self, control: &Control) {
        if let Some(thread) = self.running.take() {
            let panicked =
                |_| self.failure(io::Error::other("the thread that was saving it panicked"));
            control.notify(thread.join().unwrap_or_else(panicked));
        }
    }

    fn failure(&self, cause: io::Error) -> Notice {
        Notice::Failed(Error::Write { path: self.path(), cause, partial: None })
    }

    fn path(&self) -> PathBuf {
        self.output.with_extension(format!("save-{}.tracy", self.last_number))
    }

    /// The next to start. `is_complete` says that nothing up to `now` is still to come.
    pub fn take_due(&mut self, now: i64, is_complete: bool) -> Option<Save> {
        let wait_ns = if is_complete { DELIVERY_NS } else { PATIENCE_NS };
        let is_due = self.running.is_none()
            && self.planned.front()?.times.end.saturating_add(wait_ns) <= now;
        is_due.then(|| self.planned.pop_front())?
    }

    /// The same once the recording has ended at `end`. It waits for the one before.
    pub fn take_last(&mut self, end: i64, control: &Control) -> Option<Save> {
        self.wait(control);
        let mut save = self.planned.pop_front()?;
        save.times.end = save.times.end.min(end.max(save.moment) + 1);
        Some(save)
    }

    /// Saves what `record` makes of the stretch.
    pub fn start(
        &mut self,
        Save { times, moment, cause }: Save,
        control: &Control,
        record: impl FnOnce(Range<i64>, Destination) -> Result<Recording, Error> + Send + 'static,
    ) {
        // Those of an earlier recording may be all that is known of a rare fault.
        self.last_number += 1;
        while self.path().symlink_metadata().is_ok() {
            self.last_number += 1;
        }
        let path = self.path();
        let seconds = |since: i64| moment.saturating_sub(since) as f64 / 1e9;
        let message = format!(
            "This trace was saved because {cause}. That was {:.3} s into this trace, as reports and `crop` count, and {:.3} s into the whole run.",
            seconds(times.start.max(self.run_start)),
            seconds(self.run_start),
        );
        let save = move || {
            let mut recording = record(times, Destination::without_journal(&path)?)?;
            recording.add_warnings([Warning::new("saved-because", message)]);
            Ok(Notice::Saved { path: recording.save()?.path, cause })
        };
        match std::thread::Builder::new()
            .name("saving".into())
            .spawn(|| save().unwrap_or_else(Notice::Failed))
        {
            Ok(thread) => self.running = Some(thread),
            Err(cause) => control.notify(self.failure(cause)),
        }
    }

    /// Says what was not saved.
    pub fn finish(&self, control: &Control) {
        if self.unsaved > 0 {
            control.notify(Notice::Unsaved(self.unsaved));
        }
        let unmet = self.flight.triggers.iter().zip(&self.is_met).filter(|(_, is_met)| !**is_met);
        unmet.for_each(|(trigger, _)| control.notify(Notice::NeverMet(trigger.clone())));
    }
}
