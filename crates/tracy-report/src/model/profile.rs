//! A profile and its parts.

use std::time::Duration;

use tracy_trace::Warning;
use tracy_trace::conventions::{RunLabel, without_cargo_hash};
use tracy_trace::part::{Part, RunEnd};

use super::heat::{File, Heat, HotSpot};
use super::memory::Pool;
use super::messages::Messages;
use super::occurrence::{Groups, Matches, Occurrence, Slowest, Spike, Subject};
use super::options::Filter;
use super::place::FileLine;
use super::rest::{OTHER, Rest};
use super::sampled::{Function, MIN_SAMPLES, RanIn};
use super::series::Series;
use super::timeline::Timeline;
use super::tree::Tree;
use super::zones::{Centre, Costs, Phase};
use crate::histogram::Histogram;
use crate::units;

/// No client starts up faster than this.
const MIN_START_UP_NS: u64 = 100_000;

/// Where a run's time went.
#[derive(Debug, Default)]
pub struct Profile {
    /// The file's version. Empty for a snapshot of timings.
    pub(crate) tracy_version: String,
    pub(crate) program: String,
    pub(crate) label: RunLabel,
    /// How many runs it is the sum of, unless it is a single run's.
    pub(crate) summed_runs: Option<u64>,
    /// Seconds since 1970.
    pub(crate) date: u64,
    pub(crate) host: String,
    /// From the client's start to the end of its start-up. All other times count from there.
    pub(crate) origin_ns: u64,
    /// Set where the trace counts from a later time than the end of the start-up, as a window does.
    pub(crate) is_origin_moved: bool,
    /// What a cropped or merged trace says of its time.
    pub(crate) part: Option<Part>,
    /// Up to the program's last activity.
    pub(crate) run_ns: u64,
    /// Up to the program's exit, which its other threads can outlive. What never ended is cut there.
    pub(crate) exit_ns: u64,
    /// The part of `run_ns` that is within the time range.
    pub(crate) duration_ns: u64,
    pub(crate) filter: Filter,
    pub(crate) crash: Option<Crash>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) threads: Vec<Thread>,
    /// Whether the trace has any, in the chosen part or not.
    pub(crate) has_zones: bool,
    pub(crate) zones: Costs,
    /// The locations that may stand for zones of many names.
    pub(crate) folded_sites: rustc_hash::FxHashSet<tracy_trace::LocationId>,
    /// In device time. `Centre::threads` counts timelines.
    pub(crate) gpu: Costs,
    /// The zones that launched CUDA work, in the order in which they first ran.
    pub(crate) phases: Vec<Phase>,
    /// Those of the program's own threads while they ran.
    pub(crate) sample_count: u64,
    pub(crate) sample_period_ns: u64,
    /// Those of them that no line gets, since their stacks have none of the user's code.
    pub(crate) lineless_samples: Rest,
    /// Labelled by function. Each sample counts as one sampling period.
    pub(crate) sample_tree: Tree,
    /// Largest self time first. Their self times add up to all samples.
    pub(crate) functions: Vec<Function>,
    /// Like `sample_tree`, but of those functions.
    pub(crate) function_tree: Tree,
    /// The user's files that have any heat or a sampled function, hottest first.
    pub(crate) files: Vec<File>,
    /// `Samples` when there are enough of them, else the first kind that any file has.
    pub(crate) main_heat: Heat,
    pub(crate) frames: Vec<FrameSet>,
    pub(crate) plots: Vec<Plot>,
    pub(crate) pools: Vec<Pool>,
    /// Longest wait first.
    pub(crate) locks: Vec<Lock>,
    /// Call stacks and zones by the bytes that they allocated, which stand in the fields for nanoseconds.
    pub(crate) allocation_tree: Tree,
    pub(crate) messages: Messages,
    /// Those of frames, and then those of zones with the most lost time first.
    pub(crate) spikes: Vec<Spike>,
    /// The span field that best tells requests apart.
    pub(crate) request_field: Option<String>,
    /// Every span field that was seen.
    pub(crate) fields: Vec<String>,
    pub(crate) groups: Option<Groups>,
    pub(crate) matches: Matches,
    pub(crate) timeline: Timeline,
}

#[derive(Debug)]
pub(crate) struct Crash {
    pub thread: u64,
    pub thread_name: String,
    pub time_ns: u64,
    pub message: String,
    /// Innermost first.
    pub stack: Vec<CallSite>,
    /// The innermost of the user's own.
    pub place: Option<CallSite>,
}

#[derive(Debug, serde::Serialize)]
pub(crate) struct CallSite {
    pub function: String,
    pub file: String,
    pub line: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Thread {
    pub id: u64,
    pub name: String,
    pub zones: u64,
    pub samples: u64,
}

#[derive(Debug, Default)]
pub(crate) struct FrameSet {
    pub name: String,
    /// Whether its frames are the zones of this name.
    pub is_zone: bool,
    pub total_ns: u64,
    pub durations: Histogram,
    pub slowest: Slowest,
    /// Durations by the frames' starts, over the profile's duration.
    pub series: Series,
}

#[derive(Debug, Default)]
pub(crate) struct Plot {
    pub name: String,
    /// 0 number, 1 bytes, 2 percent, 3 watts.
    pub format: u8,
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub last: f64,
    /// By time, over the profile's duration.
    pub series: Series,
}

/// All locks with one name that are declared at one place.
#[derive(Debug, Default)]
pub(crate) struct Lock {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// A position in `Profile::files`.
    pub file_index: Option<usize>,
    pub acquisitions: u64,
    /// Those that began while another thread held the lock.
    pub contended: u64,
    pub wait_ns: u64,
    pub longest_wait_ns: u64,
    pub hold_ns: u64,
}

impl Profile {
    /// The time from which it counts and the end of the run, on the trace's clock. A snapshot has none.
    pub fn run_times(&self) -> Option<(i64, RunEnd)> {
        let origin = self.origin_ns as i64;
        let [time, exit] = [self.run_ns, self.exit_ns].map(|ns| origin.saturating_add_unsigned(ns));
        (!self.is_snapshot()).then_some((origin, RunEnd { time, exit }))
    }

    /// The problems that were found in the recording.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// How the run was started. A caller that knows more, as from a folder's name, may change it.
    pub fn label_mut(&mut self) -> &mut RunLabel {
        &mut self.label
    }

    /// The program's name, which stays the same when it is built again.
    pub fn program_name(&self) -> &str {
        without_cargo_hash(&self.program).unwrap_or(&self.program)
    }

    /// Says that the command around it took this long, which a comparison of samples then judges.
    pub fn extend_duration(&mut self, duration: Duration) {
        self.duration_ns = self.duration_ns.max(duration.as_nanos() as u64);
    }

    /// Frees what a comparison does not use, as that holds all its runs at once.
    pub fn shrink_for_comparison(&mut self) {
        for file in &mut self.files {
            *file = File { path: std::mem::take(&mut file.path), ..File::default() };
        }
        self.sample_tree = Tree::default();
        self.allocation_tree = Tree::default();
        self.frames = Vec::new();
        self.plots = Vec::new();
        self.pools = Vec::new();
    }

    /// The length of the run, or of its chosen part.
    pub fn duration(&self) -> Duration {
        Duration::from_nanos(self.duration_ns)
    }

    /// Says which runs and which part of them it covers, unless that is all of one trace.
    pub fn describe_filter(&self) -> Option<String> {
        let runs = self.summed_runs.map(|runs| {
            format!(
                "The sum of {}. A peak is that of the largest run. Messages, spikes, charts and the timeline \
                 are only in a single run's report",
                units::counted(runs, "run")
            )
        });
        let part = self.filter.describe(self.has_client(), self.start_up_ns());
        runs.into_iter().chain(part).reduce(|runs, part| format!("{runs}. {part}"))
    }

    /// How long the client's start-up took, or `None` for a program without a client.
    pub(crate) fn start_up_ns(&self) -> Option<u64> {
        (self.has_client() && !self.is_origin_moved).then_some(self.origin_ns)
    }

    pub(crate) fn has_client(&self) -> bool {
        self.has_zones || self.origin_ns >= MIN_START_UP_NS && !self.is_origin_moved
    }

    /// Whether the trace has any zone on a CPU or a GPU.
    pub fn has_zones(&self) -> bool {
        self.has_zones || !self.gpu.centres.is_empty()
    }

    /// Whether it has zones, and for none of them running can be told from waiting.
    pub fn lacks_running_times(&self) -> bool {
        !self.zones.centres.is_empty() && !self.zones.has_running_times()
    }

    /// Whether its samples say more than its zones do.
    pub(crate) fn is_led_by_samples(&self) -> bool {
        self.sample_count >= if self.zones.centres.is_empty() { 1 } else { MIN_SAMPLES }
    }

    pub(crate) fn zone_name(&self, zone: RanIn) -> &str {
        match zone {
            RanIn::Zone(position) => &self.zones.centres[position].name,
            RanIn::NoZone => "(no zone)",
            RanIn::Other => OTHER,
        }
    }

    /// How many threads have a zone or a sample that counts.
    pub(crate) fn busy_thread_count(&self) -> u64 {
        self.threads.iter().filter(|thread| thread.zones > 0 || thread.samples > 0).count() as u64
    }

    /// Whether it comes from a snapshot of timings, which has only sums.
    pub fn is_snapshot(&self) -> bool {
        self.tracy_version.is_empty()
    }

    /// A time as a fraction of the run's duration. Threads that work at once can add up to more than 1.
    pub(crate) fn share(&self, ns: u64) -> f64 {
        ns as f64 / self.duration_ns.max(1) as f64
    }

    /// The id and the name of each thread.
    pub fn threads(&self) -> impl Iterator<Item = (u64, &str)> {
        self.threads.iter().map(|thread| (thread.id, &*thread.name))
    }

    /// Whether a zone serves as the frame.
    pub fn has_frame_zone(&self) -> bool {
        self.frames.iter().any(|set| set.is_zone)
    }

    /// The names of the cost centres, largest self time first.
    pub fn zone_names(&self) -> impl Iterator<Item = &str> {
        self.zones.centres.iter().map(|centre| &*centre.name)
    }

    /// Whether any zone has the field that it was asked to group by.
    pub fn has_groups(&self) -> bool {
        self.groups.as_ref().is_some_and(|groups| groups.count > 0)
    }

    /// The names of the fields of its spans.
    pub fn fields(&self) -> &[String] {
        &self.fields
    }

    /// The name and the slowest occurrences of a frame set or a cost centre.
    pub(crate) fn slowest_of(&self, subject: Subject) -> (&str, &Slowest) {
        let centre = match subject {
            Subject::Frames(at) => return (&self.frames[at].name, &self.frames[at].slowest),
            Subject::Zones(at) => &self.zones.centres[at],
            Subject::Gpu(at) => &self.gpu.centres[at],
        };
        (&centre.name, &centre.slowest)
    }

    /// The cost centre behind a subject.
    pub(crate) fn centre_of(&self, subject: Subject) -> Option<&Centre> {
        match subject {
            Subject::Frames(_) => None,
            Subject::Zones(at) => Some(&self.zones.centres[at]),
            Subject::Gpu(at) => Some(&self.gpu.centres[at]),
        }
    }

    /// The frame sets, and then the cost centres whose longest occurrence stands out the most.
    pub(crate) fn subjects(&self) -> Vec<Subject> {
        let zones = (0..self.zones.centres.len()).map(Subject::Zones);
        let mut centres: Vec<_> =
            zones.chain((0..self.gpu.centres.len()).map(Subject::Gpu)).collect();
        centres.retain(|&subject| !self.slowest_of(subject).1.occurrences.is_empty());
        centres.sort_by_cached_key(|&subject| {
            std::cmp::Reverse(self.slowest_of(subject).1.excess_ns())
        });
        (0..self.frames.len()).map(Subject::Frames).chain(centres).collect()
    }

    /// The longest requests, which have been looked into.
    pub(crate) fn detailed_groups(&self) -> impl Iterator<Item = &Occurrence> {
        let groups = self.groups.iter().flat_map(|groups| &groups.longest);
        groups.map(|group| &group.whole).filter(|whole| whole.detail.is_some())
    }

    /// `src/main.rs:12`.
    pub(crate) fn path_and_line(&self, place: FileLine) -> String {
        format!("{}:{}", self.files[place.file].path, place.line)
    }

    /// A line's text without its indentation. Empty without its source.
    pub(crate) fn source_of(&self, place: FileLine) -> String {
        let source = self.files[place.file].source.as_ref();
        source.map(|source| source.trimmed_line(place.line)).unwrap_or_default()
    }

    /// The cost centres behind a spot, each with its position among those of its kind.
    pub(crate) fn centres_of<'a>(
        &'a self,
        spot: &'a HotSpot,
    ) -> impl Iterator<Item = (usize, &'a Centre)> {
        let costs = if spot.heat == Heat::Gpu { &self.gpu } else { &self.zones };
        spot.centres.iter().map(|&position| (position, &costs.centres[position]))
    }

    /// Every spot of one kind with its file's position, hottest first.
    pub(crate) fn hottest(&self, heat: Heat) -> Vec<(usize, &HotSpot)> {
        let spots = self
            .files
            .iter()
            .enumerate()
            .flat_map(|(index, file)| file.spots.iter().map(move |spot| (index, spot)));
        let mut spots: Vec<_> =
            spots.filter(|(_, spot)| spot.heat == heat && spot.amount > 0).collect();
        spots.sort_by_key(|(_, spot)| std::cmp::Reverse(spot.amount));
        spots
    }
}

impl Lock {
    /// Where it is declared, if that is a file.
    pub fn file_line(&self) -> Option<FileLine> {
        Some(FileLine { file: self.file_index?, line: self.line.max(1) })
    }
}
