use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tracy_sample::Feed;
use tracy_trace::FileVersion;
use tracy_trace::conventions::RunLabel;

use crate::flight::{Flight, Notice};
use crate::host::ExitWatch;
use crate::live::Activity;

/// Where a client's samples come from.
#[derive(Clone, Debug, Default)]
pub enum Samples {
    /// It takes them itself, if it can.
    #[default]
    FromClient,
    /// Our sampler takes them.
    FromFeed(Feed),
    /// Our sampler takes none, for this reason, which is one or more sentences.
    Missing(String),
}

/// What to record, and for how long.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The only folders from which source files are copied into the trace.
    pub source_roots: Vec<PathBuf>,
    /// Stop this long after the connection.
    pub duration: Option<Duration>,
    /// Stop once this many compressed bytes have arrived.
    pub max_bytes: Option<u64>,
    /// Give up on a client that is silent for this long. A running one sends something every five seconds; one that
    /// is stopped in a debugger does not.
    pub silence_limit: Option<Duration>,
    /// Set when the program runs with `TRACY_NO_EXIT`. An on-demand client then cannot exit without a
    /// connection, so after an early stop a thread holds this one open and discards what arrives.
    pub waits_at_exit: bool,
    /// If the connection closes and [`Control::stop`] follows within this time, the recording counts as
    /// stopped. A terminal's Ctrl-C reaches the program as well as us, and the program may be the quicker.
    pub stop_grace: Duration,
    /// Knows when a program that was started here began to exit, which its client does not say.
    pub exit_watch: Option<ExitWatch>,
    /// For the one client that is recorded with these options.
    pub samples: Samples,
    /// Of the trace of a program that has no client. Without one, the newest.
    pub version: Option<FileVersion>,
    /// Stored in the trace.
    pub label: RunLabel,
    /// Keeps only a window of time.
    pub flight: Option<Flight>,
    /// Keeps [`Control::activity`] up to date.
    pub is_live: bool,
}

impl Options {
    /// That of [`Samples::FromFeed`].
    pub fn feed(&self) -> Option<&Feed> {
        if let Samples::FromFeed(feed) = &self.samples { Some(feed) } else { None }
    }
}

/// Lets other threads watch and end a recording.
#[derive(Debug, Default)]
pub struct Control {
    stop: AtomicBool,
    program_ended: AtomicBool,
    zones: AtomicU64,
    bytes: AtomicU64,
    wants_save: AtomicBool,
    news: Mutex<News>,
}

#[derive(Debug, Default)]
struct News {
    notices: Vec<Notice>,
    activity: Option<Activity>,
}

impl Control {
    /// Ends the recording, after a short wait for names that were asked for.
    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    /// Says that the client's process is gone. The recording ends once all that it sent is read, even if a
    /// child of it keeps the socket open.
    pub fn program_ended(&self) {
        self.program_ended.store(true, Relaxed);
    }

    /// How many zones have arrived.
    pub fn zones(&self) -> u64 {
        self.zones.load(Relaxed)
    }

    /// How many compressed bytes have arrived.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Whether [`Self::stop`] was called.
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    /// Whether [`Self::program_ended`] was called.
    pub fn has_program_ended(&self) -> bool {
        self.program_ended.load(Relaxed)
    }

    /// Has the window saved as a numbered trace, if there is a [`Flight`].
    pub fn request_save(&self) {
        self.wants_save.store(true, Relaxed);
    }

    /// What has become of such saves since the last call.
    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut self.news().notices)
    }

    /// The last seconds, with [`Options::is_live`].
    pub fn activity(&self) -> Option<Activity> {
        self.news().activity.clone()
    }

    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn has_save_request(&self) -> bool {
        self.wants_save.load(Relaxed)
    }

    pub(crate) fn take_save_request(&self) -> bool {
        self.wants_save.swap(false, Relaxed)
    }

    pub(crate) fn notify(&self, notice: Notice) {
        self.news().notices.push(notice);
    }

    pub(crate) fn show(&self, activity: Activity) {
        self.news().activity = Some(activity);
    }

    pub(crate) fn report(&self, zones: u64, bytes: u64) {
        self.zones.store(zones, Relaxed);
        self.bytes.store(bytes, Relaxed);
    }
}
