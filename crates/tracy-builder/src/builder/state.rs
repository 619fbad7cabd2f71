use std::io;
use std::ops::Range;

use tracy_trace::StringId;
use tracy_trace::records::Crash;

use crate::faults::{Fault, Faults};
use crate::options::Options;
use crate::parts::frames::Frames;
use crate::parts::gpu::Gpus;
use crate::parts::hardware::Hardware;
use crate::parts::images::Images;
use crate::parts::locks::Locks;
use crate::parts::memory::{Memory, Tolerance};
use crate::parts::messages::Messages;
use crate::parts::plots::Plots;
use crate::parts::samples::Samples;
use crate::parts::scheduling::Scheduling;
use crate::parts::sections::Sections;
use crate::parts::topology::Cpus;
use crate::parts::zones::Zones;
use crate::spool::Scratch;
use crate::tables::files::Files;
use crate::tables::labels::Labels;
use crate::tables::locations::Locations;
use crate::tables::stacks::Stacks;
use crate::tables::strings::Strings;
use crate::tables::symbols::Symbols;
use crate::tables::threads::Threads;
use crate::time::{ALL_TIME, clamp_time};

/// The file counts zones in 32 bits. This leaves room for those that are already on their way.
const MAX_ZONES: u64 = u32::MAX as u64 - (1 << 20);

/// Takes the events of one trace. See the [crate's documentation](crate).
pub struct Builder {
    pub(super) options: Options,
    /// The times whose events are kept.
    pub(super) range: Range<i64>,
    pub(super) scratch: Scratch,
    pub(super) faults: Faults,
    /// Of the program's own activity, but for zones and samples, which keep it by thread.
    pub(super) latest_time: i64,
    /// When the program began to exit, if the source has said so.
    pub(super) exit_time: Option<i64>,
    /// How much later the exit may have been.
    pub(super) exit_margin_ns: i64,

    pub(super) strings: Strings,
    pub(super) labels: Labels,
    pub(super) threads: Threads,
    pub(super) locations: Locations,
    pub(super) stacks: Stacks,
    pub(super) symbols: Symbols,
    pub(super) files: Files,

    pub(super) zones: Zones,
    pub(super) frames: Frames,
    pub(super) images: Images,
    pub(super) sections: Sections,
    pub(super) plots: Plots,
    pub(super) messages: Messages,
    pub(super) locks: Locks,
    pub(super) memory: Memory,
    pub(super) gpus: Gpus,
    pub(super) samples: Samples,
    pub(super) hardware: Hardware,
    pub(super) scheduling: Scheduling,
    pub(super) cpus: Cpus,
    pub(super) crash: Crash,
    pub(super) app_info: Vec<StringId>,
}

impl Builder {
    /// Starts an empty trace.
    pub fn new(options: Options) -> Self {
        let scratch = Scratch::new(options.scratch_folder.clone());
        let range = options.range();
        // Tracy's viewer takes the main frame set to open with these.
        let initial_frames: Vec<i64> = [Some(0), Some(options.startup_end), options.attached_at]
            .into_iter()
            .flatten()
            .map(clamp_time)
            .collect();
        let tolerance = Tolerance {
            unknown_frees: options.memory_faults_expected || options.attached_at.is_some(),
            double_allocations: options.memory_faults_expected,
        };
        Self {
            faults: Faults::default(),
            latest_time: initial_frames.iter().copied().max().unwrap_or(0),
            exit_time: None,
            exit_margin_ns: 0,
            strings: Strings::new(&scratch),
            labels: Labels::new(),
            threads: Threads::default(),
            locations: Locations::new(),
            stacks: Stacks::new(&scratch),
            symbols: Symbols::new(&scratch),
            files: Files::new(&scratch),
            zones: Zones::new(&scratch, range.clone()),
            frames: Frames::new(&scratch, initial_frames.clone(), range.clone()),
            images: Images::new(&scratch),
            sections: Sections::default(),
            plots: Plots::new(&scratch, range.clone()),
            messages: Messages::new(&scratch),
            locks: Locks::new(&scratch, options.version.threads_per_lock(), range.clone()),
            memory: Memory::new(&scratch, tolerance),
            gpus: Gpus::new(&scratch),
            samples: Samples::new(&scratch),
            hardware: Hardware::new(&scratch),
            scheduling: Scheduling::new(&scratch),
            cpus: Cpus::default(),
            crash: Crash::default(),
            app_info: Vec::new(),
            range,
            scratch,
            options,
        }
    }

    /// Whether it leaves any time out.
    pub fn is_part(&self) -> bool {
        self.range != ALL_TIME
    }

    /// Whether an event at this time is kept. A source may spare itself the work for any other that leaves no state.
    #[inline]
    pub fn keeps(&self, time: i64) -> bool {
        self.range.contains(&clamp_time(time))
    }

    /// Fails once events could not be written to the scratch folder. Saving would fail too.
    pub fn check(&self) -> io::Result<()> {
        self.scratch.check()
    }

    /// How many CPU zones have begun.
    pub fn zone_count(&self) -> u64 {
        self.zones.count()
    }

    /// How many call stacks were sampled.
    pub fn sample_count(&self) -> u64 {
        self.samples.count()
    }

    /// Whether the file's counts are about to run out, so that the source should stop.
    pub fn is_full(&self) -> bool {
        self.zone_count() > MAX_ZONES
    }

    /// Counts a mistake that only the source can see, for the trace's warnings.
    pub fn note_fault(&mut self, fault: Fault) {
        self.faults.note(fault);
    }

    /// Says that the program was still running at `time`, as an event of its own would.
    pub fn extend_to(&mut self, time: i64) {
        self.accept_time(time);
    }

    /// Says when the program began to exit. Zones that are still open last until then.
    pub fn program_ended_at(&mut self, time: i64) {
        self.program_ended_between(time, time);
    }

    /// Like [`Self::program_ended_at`] with `time`, for an exit that may have been as late as `latest`.
    pub fn program_ended_between(&mut self, time: i64, latest: i64) {
        self.exit_time = Some(self.accept_time(time));
        self.exit_margin_ns = latest.saturating_sub(time);
    }

    /// When the program's time began: at the end of the profiler's start-up, or when the events did.
    pub fn run_start(&self) -> i64 {
        self.options.attached_at.unwrap_or(0).max(self.options.startup_end).max(self.range.start)
    }

    /// The time of the program's last activity so far, without its samples.
    pub fn latest_time(&self) -> i64 {
        self.latest_time.max(self.zones.latest_time()).min(self.range.end)
    }

    /// Whether [`Self::crash`] was called.
    pub fn has_crashed(&self) -> bool {
        self.crash.thread != 0
    }

    /// For an event of the program's own: returns the nearest time that a file can hold, and makes the trace
    /// last until then. The profiler's events do not, since it outlives the program.
    #[inline]
    pub(super) fn accept_time(&mut self, time: i64) -> i64 {
        let time = clamp_time(time);
        self.latest_time = self.latest_time.max(time);
        time
    }
}
