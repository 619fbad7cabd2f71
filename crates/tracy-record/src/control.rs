use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tracy_sample::Feed;
use tracy_trace::FileVersion;
use tracy_trace::conventions::RunLabel;

use crate::host::ExitWatch;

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
}

/// Lets other threads watch and end a recording.
#[derive(Debug, Default)]
pub struct Control {
    stop: AtomicBool,
    program_ended: AtomicBool,
    zones: AtomicU64,
    bytes: AtomicU64,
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

    pub(crate) fn report(&self, zones: u64, bytes: u64) {
        self.zones.store(zones, Relaxed);
        self.bytes.store(bytes, Relaxed);
    }
}
