//! Zones, summed into cost centres.

use super::occurrence::Slowest;
use super::place::{FileLine, Place};
use super::rest::sum;
use super::tree::Tree;
use crate::histogram::Histogram;

/// Zones, summed by place and by path.
#[derive(Debug, Default)]
pub(crate) struct Costs {
    /// Largest self time first.
    pub centres: Vec<Centre>,
    /// Its labels are the centres' names, in the same order.
    pub tree: Tree,
}

/// A cost centre: every occurrence of the zones with one name at one place. Span fields are no part of a name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Centre {
    pub name: String,
    pub function: String,
    /// As the trace has it.
    pub file: String,
    pub line: u32,
    /// For a Bevy system that was moved to its own function, the file and the line of its span.
    pub span_place: Option<(String, u32)>,
    /// Whether it stands for all of a call site's names that found no room.
    pub is_rest: bool,
    /// A position in `Profile::files`.
    pub file_index: Option<usize>,
    pub count: u64,
    /// Those that never ended, and are counted up to the last known time.
    pub open_count: u64,
    /// Every occurrence, as Tracy sums them.
    pub total_ns: u64,
    /// With recursion counted once.
    pub outermost_ns: u64,
    pub self_ns: u64,
    /// The part of its self time in which its thread was on a CPU, if that is known.
    pub cpu_ns: Option<u64>,
    /// The part in which its thread is known to have been put off its CPU.
    pub queued_ns: u64,
    pub threads: u64,
    /// Of each occurrence's whole duration.
    pub durations: Histogram,
    /// What the cached results that it reused would have cost to produce again.
    pub saved_ns: u64,
    /// For an async function, whose zones are its polls.
    pub latency: Option<Latency>,
    pub polls: Polls,
    pub slowest: Slowest,
}

/// Whether a cost centre's zones are the polls of an async function.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Polls {
    #[default]
    No,
    Yes,
    /// A span of which the source does not tell.
    Maybe,
}

/// Of each finished call, from its first poll to its completion.
#[derive(Clone, Debug, Default)]
pub(crate) struct Latency {
    pub total_ns: u64,
    pub durations: Histogram,
}

/// Every occurrence of a zone that launched CUDA work directly.
#[derive(Debug, Default)]
pub(crate) struct Phase {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// A position in `Profile::files`.
    pub file_index: Option<usize>,
    /// Up to the zone's end, or its last work's if that is later.
    pub duration_ns: u64,
    pub launch_count: u64,
    /// CPU time inside the launching calls.
    pub launch_ns: u64,
    /// The part of its duration in which no stream had work.
    pub idle_ns: u64,
    /// Kernels, copies and memsets, largest device time first.
    pub kernels: Vec<Kernel>,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub name: String,
    pub count: u64,
    pub device_ns: u64,
}

impl Costs {
    pub fn zone_count(&self) -> u64 {
        self.centres.iter().fold(0, |sum, centre| sum.saturating_add(centre.count))
    }

    pub fn has_running_times(&self) -> bool {
        self.centres.iter().any(|centre| centre.cpu_ns.is_some())
    }

    /// Whether running times are known for most of the time, and so worth their columns.
    pub fn has_most_running_times(&self) -> bool {
        let self_ns = |is_known| {
            let centres = self.centres.iter().filter(|one| one.cpu_ns.is_some() == is_known);
            sum(centres.map(|centre| centre.self_ns))
        };
        self_ns(true) > self_ns(false)
    }

    pub fn has_savings(&self) -> bool {
        self.centres.iter().any(|centre| centre.saved_ns > 0)
    }

    /// The async functions, by their summed latency.
    pub fn async_functions(&self) -> Vec<(&Centre, &Latency)> {
        let mut all: Vec<_> = self
            .centres
            .iter()
            .filter_map(|centre| Some((centre, centre.latency.as_ref()?)))
            .collect();
        all.sort_by_key(|(_, latency)| std::cmp::Reverse(latency.total_ns));
        all
    }
}

impl Centre {
    pub fn place(&self) -> Place {
        let Self { name, function, file, line, span_place, .. } = self;
        let (file, line) = span_place.as_ref().map_or((file, line), |(file, line)| (file, line));
        Place { name: name.clone(), function: function.clone(), file: file.clone(), line: *line }
    }

    /// Where it is declared, if that is a file.
    pub fn file_line(&self) -> Option<FileLine> {
        Some(FileLine { file: self.file_index?, line: self.line.max(1) })
    }

    /// Whether it is one of Bevy's own spans.
    pub fn is_bevys(&self) -> bool {
        self.span_place.is_some()
            || self.file.split(['/', '\\']).any(|folder| folder.starts_with("bevy_"))
    }

    pub fn counts_polls(&self) -> bool {
        self.polls == Polls::Yes
    }

    /// The part of its self time in which its thread was blocked, or waited for a CPU.
    pub fn waiting_ns(&self) -> Option<u64> {
        Some(self.self_ns.saturating_sub(self.cpu_ns?))
    }

    /// Its self time without what is known to be waiting.
    pub fn heat_ns(&self) -> u64 {
        self.cpu_ns.unwrap_or(self.self_ns)
    }

    pub fn mean_ns(&self) -> u64 {
        self.total_ns / self.count.max(1)
    }
}

impl Phase {
    pub fn gpu_zone_count(&self) -> u64 {
        self.kernels.iter().map(|kernel| kernel.count).sum()
    }

    pub fn device_ns(&self) -> u64 {
        self.kernels.iter().fold(0, |sum, kernel| sum.saturating_add(kernel.device_ns))
    }
}

impl Latency {
    pub fn calls(&self) -> u64 {
        self.durations.count()
    }

    /// Any sum of the function's, as a mean for each call.
    pub fn per_call(&self, ns: u64) -> u64 {
        ns / self.calls().max(1)
    }
}
