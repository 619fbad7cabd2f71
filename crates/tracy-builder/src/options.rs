use std::ops::Range;
use std::path::PathBuf;

use tracy_trace::FileVersion;
use tracy_trace::part::Part;
use tracy_trace::records::Header;

use crate::time::ALL_TIME;

/// What a builder must know before the first event.
#[derive(Clone, Debug)]
pub struct Options {
    /// The version of the file to build. What it cannot hold is left out. Saving fails unless it is one that
    /// [`Writer`](tracy_trace::Writer) supports.
    pub version: FileVersion,
    /// Where events that outgrow memory wait, in unnamed files.
    pub scratch_folder: PathBuf,
    /// Describes the program and the machine. The builder sets `last_time`, `on_demand` and `capture_name`.
    pub header: Header,
    /// When the profiler's own start-up ended, and the program's time began.
    pub startup_end: i64,
    /// When the events began, if the program was running by then. A frame's end without its start, or a free
    /// without its allocation, is then no fault.
    pub attached_at: Option<i64>,
    /// Whether the platform frees and reuses memory behind the program's back.
    pub memory_faults_expected: bool,
    /// Whether a lock's release can be reported after the next thread's acquire.
    pub late_lock_releases: bool,
    /// The time that the trace is about, unless that is all of one run.
    pub part: Option<Part>,
}

impl Options {
    /// For a trace of `program` that begins when the program does.
    pub fn new(program: &[u8], version: FileVersion) -> Self {
        Self {
            version,
            scratch_folder: std::env::temp_dir(),
            header: Header { program: program.into(), ns_per_tick: 1.0, ..Header::default() },
            startup_end: 0,
            attached_at: None,
            memory_faults_expected: false,
            late_lock_releases: false,
            part: None,
        }
    }

    /// The times whose events are kept.
    pub(crate) fn range(&self) -> Range<i64> {
        self.part.map_or(ALL_TIME, |part| part.from..part.to)
    }
}
