//! Names that carry a meaning from the code that records to the code that reports.
//!
//! Tracy's format has no field for a warning or for a zone's latency, so these travel as ordinary app info,
//! file names and plots, under the names defined here. Saved files hold these names, so none may change.
//!
//! The instrument crates are linked into users' programs and do not depend on this crate. They have their own
//! copies, which `tests/it/conventions.rs` holds equal to these.

use std::fmt;

/// Starts every app-info entry of ours.
pub const OWN_PREFIX: &str = "tracy-tools ";

/// Marks an app-info entry as a [`Warning`](crate::Warning). The number is the version of what follows it.
pub const WARNING_PREFIX: &str = "tracy-tools warning v1 ";

/// Starts an app-info entry that goes on with the time at which the program began to exit, in nanoseconds.
pub const EXIT_PREFIX: &str = "tracy-tools exit v1 ";

/// The app-info entry with which an on-demand program says that it waited at its start for the recorder.
pub const WAITED_INFO: &str = "tracy-tools waited v1";

/// Stands for a function or a file that is not known, as Tracy's clients write it.
pub const UNKNOWN: &str = "[unknown]";

const MEMBER_PREFIX: &str = "tracy-tools member v1 ";
const BENCH_INFO: &str = "tracy-tools bench v1";
const TURN_PREFIX: &str = "tracy-tools turn v1 ";

/// What a comparison must know of how a run was started. Each part is an app-info entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunLabel {
    /// The test or the executable of a suite that ran. Empty outside a suite.
    pub member: String,
    /// Whether it is a benchmark, which may run for a fixed time.
    pub is_bench: bool,
    /// Two runs with the same one were recorded one right after the other.
    pub turn: Option<String>,
}

impl RunLabel {
    /// The entries that store it.
    pub fn to_app_info(&self) -> impl Iterator<Item = String> {
        let member = (!self.member.is_empty()).then(|| format!("{MEMBER_PREFIX}{}", self.member));
        let bench = self.is_bench.then(|| BENCH_INFO.into());
        let turn = self.turn.as_ref().map(|turn| format!("{TURN_PREFIX}{turn}"));
        [member, bench, turn].into_iter().flatten()
    }

    /// Takes in an app-info entry, if it is one of those.
    pub fn observe(&mut self, app_info: &str) {
        if let Some(member) = app_info.strip_prefix(MEMBER_PREFIX) {
            self.member = member.into();
        } else if let Some(turn) = app_info.strip_prefix(TURN_PREFIX) {
            self.turn = Some(turn.into());
        }
        self.is_bench |= app_info == BENCH_INFO;
    }
}

/// An executable's name without the hash that Cargo gives to tests and benchmarks, if it has one.
pub fn without_cargo_hash(name: &str) -> Option<&str> {
    let (target, hash) = name.strip_suffix(".exe").unwrap_or(name).rsplit_once('-')?;
    (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(target)
}

/// The code of the warning that some zones never ended.
pub const OPEN_ZONES_WARNING: &str = "open-zones";

/// The code of the warning that the program crashed.
pub const CRASHED_WARNING: &str = "crashed";

/// The code of the warning that the program sent no events, and has no samples.
pub const EMPTY_WARNING: &str = "empty-trace";

/// The code of the warning that says why a trace has no samples.
pub const NO_SAMPLES_WARNING: &str = "no-samples";
/// Says that a time range leaves out samples that have no times.
pub const UNTIMED_SAMPLES_WARNING: &str = "untimed-samples";

/// The code of the warning that a sampled program has no line tables, or is stripped.
pub const NO_LINE_TABLES_WARNING: &str = "no-line-tables";

/// The code of the warning that the sampler fell behind, or that its part of a partial file is damaged.
pub const LOST_SAMPLES_WARNING: &str = "lost-samples";

/// The code of the warning that much of the running time has no samples.
pub const UNSAMPLED_TIME_WARNING: &str = "unsampled-time";

/// The code of the warning that the samples begin later than the zones.
pub const LATE_SAMPLES_WARNING: &str = "late-samples";

/// The code of the warning that some names or call stack frames are not known.
pub const UNANSWERED_WARNING: &str = "unanswered-names";

/// The code of the warning that many sampled stacks do not reach their thread's start.
pub const SHORT_STACKS_WARNING: &str = "short-stacks";

/// The codes of the warnings that say nothing about the zones' own times.
pub const SAMPLE_WARNINGS: [&str; 6] = [
    NO_SAMPLES_WARNING,
    NO_LINE_TABLES_WARNING,
    LOST_SAMPLES_WARNING,
    UNSAMPLED_TIME_WARNING,
    LATE_SAMPLES_WARNING,
    SHORT_STACKS_WARNING,
];

/// The code of the warning that some zones are filed under their call site, each with its own name.
pub const FOLDED_WARNING: &str = "too-many-locations";
/// The dynamic locations after this many are those call sites.
pub const MAX_UNFOLDED_LOCATIONS: usize = 30_717;

/// The file name in the source location of a CUDA launch, and of its work on the device.
pub const CUDA_FILE: &str = "<cuda>";

/// The names of the profiler's own threads, as far as Linux keeps them.
const PROFILER_THREADS: [&str; 8] = [
    "Tracy Profiler",
    "Tracy Sampling",
    "Tracy Symbol Wo",
    "Tracy DXT1",
    "Tracy SysTrace",
    "Tracy Vsync",
    "Tracy Mach Watc",
    "Tracy CUDA",
];

/// Whether a thread is one of the profiler's own, whose work is not the program's.
pub fn is_profiler_thread(name: &str) -> bool {
    PROFILER_THREADS.iter().any(|start| name.starts_with(start))
}

/// The code of the warning that the program was still running when the recording ended.
pub const STOPPED_EARLY_WARNING: &str = "stopped-early";
/// The code of the warning that the trace was saved while its recording went on.
pub const STILL_RECORDING_WARNING: &str = "still-recording";
/// The code of the warning that the client went away without ending its stream.
pub const CONNECTION_LOST_WARNING: &str = "connection-lost";
/// The code of the warning that the client's stream could not be read to its end.
pub const BAD_STREAM_WARNING: &str = "bad-stream";
/// The code of the warning that the trace was rebuilt from a partial file.
pub const RECOVERED_WARNING: &str = "recovered";

/// The JSON field that marks a timing snapshot. Its value is the format's version.
pub const SNAPSHOT_VERSION_FIELD: &str = "tracy_timings";

/// The version of the timing snapshot's format.
pub const SNAPSHOT_VERSION: u32 = 1;

/// What the points of a [`ZonePlot`] measure, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZonePlotKind {
    /// Each point is a finished call of an async function, from its first poll to its completion.
    Latency,
    /// Each point is the time that a cache hit saved.
    Saved,
}

impl ZonePlotKind {
    /// How the name of such a plot starts.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Latency => "latency ns: ",
            Self::Saved => "saved ns: ",
        }
    }
}

/// The name of a plot that holds figures about one zone: `KIND ns: NAME @ FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZonePlot {
    /// What the points measure.
    pub kind: ZonePlotKind,
    /// The zone's name.
    pub name: String,
    /// The file in which the zone is declared.
    pub file: String,
    /// The line on which the zone is declared.
    pub line: u32,
}

impl ZonePlot {
    /// Takes a plot's name apart. Returns `None` for an ordinary plot.
    pub fn parse(plot_name: &str) -> Option<Self> {
        let (kind, zone) = [ZonePlotKind::Latency, ZonePlotKind::Saved]
            .into_iter()
            .find_map(|kind| Some((kind, plot_name.strip_prefix(kind.prefix())?)))?;
        let (name, place) = zone.rsplit_once(" @ ")?;
        let (file, line) = place.rsplit_once(':')?;
        Some(Self { kind, name: name.into(), file: file.into(), line: line.parse().ok()? })
    }
}

impl fmt::Display for ZonePlot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} @ {}:{}", self.kind.prefix(), self.name, self.file, self.line)
    }
}
