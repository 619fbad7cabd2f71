//! What was wrong with the instrumentation, or did not fit the file. Building goes on, and each kind
//! becomes one warning.

use std::collections::BTreeMap;

use tracy_trace::{LocationId, Warning};

/// A kind of mistake in the events. The builder finds most itself; a source reports those that only it sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "`explain` describes each")]
pub enum Fault {
    MisnestedZone,
    StrayZoneEvent,
    MisnestedSpan,
    FreeWithoutAllocation,
    DoubleAllocation,
    FoldedLocation,
    UnmatchedFrame,
    StrayFrameImage,
    StrayLockEvent,
    StrayGpuEvent,
    MissingGpuTime,
    StrayFiberLeave,
    NonFinitePlotValue,
    TooManyStrings,
    TooManyStacks,
    TooManyThreads,
    TooManyLockThreads,
    Parameter,
}

impl Fault {
    /// The warning's code, what happened, and the fix.
    fn explain(self) -> (&'static str, &'static str, &'static str) {
        const NESTING: &str =
            "End zones on the thread that began them, innermost first, and not across `.await`.";
        match self {
            Self::MisnestedZone => (
                "misnested-zones",
                "a zone ended before one inside it, which was cut short",
                NESTING,
            ),
            Self::StrayZoneEvent => (
                "misnested-zones",
                "an end or a text came for a zone that was not open, and was left out",
                NESTING,
            ),
            Self::MisnestedSpan => (
                "misnested-spans",
                "`tracing-tracy` reported a span that was left out of order, so zone times on that thread are wrong",
                "Do not hold `Span::enter` across `.await`; use `.instrument(span)` or `#[instrument]`.",
            ),
            Self::FreeWithoutAllocation => (
                "free-without-allocation",
                "a free named no live allocation, and was left out",
                "Report every allocation before its free, in the same pool.",
            ),
            Self::DoubleAllocation => (
                "double-allocation",
                "an address was allocated while still live, which counts as freeing the older block",
                "Report the free before the memory can be reused.",
            ),
            Self::FoldedLocation => (
                tracy_trace::conventions::FOLDED_WARNING,
                "a zone's location did not fit a trace's 32,767, so the zone is filed under its call site with its name kept",
                "Keep changing values out of zone names; with `tracing-tracy`, return false from `Config::format_fields_in_zone_name`.",
            ),
            Self::UnmatchedFrame => (
                "unmatched-frames",
                "a frame's start and end did not pair up",
                "Give a frame name either marks or alternating starts and ends.",
            ),
            Self::StrayFrameImage => (
                "stray-frame-image",
                "a frame image had no frame or no pixels, or its frame had one already, and was left out",
                "Send at most one image for each frame mark, and check its offset.",
            ),
            Self::StrayLockEvent => (
                "stray-lock-event",
                "an event named a lock that was not announced or not held, and was left out",
                "Announce a lock before its first use, and report each acquire before its release.",
            ),
            Self::StrayGpuEvent => (
                "stray-gpu-event",
                "a GPU event named an unknown context, zone or query, and was left out",
                "Create each context once and first, and send one time for each query id.",
            ),
            Self::MissingGpuTime => (
                "missing-gpu-times",
                "a GPU zone never got its device times",
                "Collect the GPU's timestamps regularly, and once more before the program ends.",
            ),
            Self::StrayFiberLeave => (
                "stray-fiber-leave",
                "a thread left a fiber that it had not entered",
                "Pair each leave with an enter.",
            ),
            Self::NonFinitePlotValue => (
                "non-finite-plot-value",
                "a plot value was infinite or NaN, and was left out",
                "Plot finite values.",
            ),
            Self::TooManyStrings => (
                "too-many-strings",
                "a text did not fit a trace's 16 million, and was left out",
                "Attach fewer distinct texts and values to zones, or record for less long.",
            ),
            Self::TooManyStacks => (
                "too-many-call-stacks",
                "a call stack did not fit a trace's 16 million, and was left out",
                "Collect shallower stacks, or record for less long.",
            ),
            Self::TooManyThreads => (
                "too-many-threads",
                "a thread did not fit the 65,535 that Tracy's viewer can open",
                "Reuse threads and fibers, or record for less long.",
            ),
            Self::TooManyLockThreads => (
                "too-many-lock-threads",
                "a lock event came from more threads than this Tracy's files allow for one lock, and was left out",
                "Tracy 0.15 raises the limit from 64 to 65,535.",
            ),
            Self::Parameter => (
                "live-parameters",
                "the program offered a parameter, which a trace file cannot hold",
                "Connect Tracy's viewer to the running program to change it.",
            ),
        }
    }
}

#[derive(Default)]
pub struct Faults(BTreeMap<Fault, Occurrences>);

#[derive(Default)]
struct Occurrences {
    count: u64,
    first_location: Option<LocationId>,
}

impl Faults {
    #[cold]
    pub fn note(&mut self, fault: Fault) {
        self.note_many(fault, 1);
    }

    pub fn note_many(&mut self, fault: Fault, count: u64) {
        if count > 0 {
            self.0.entry(fault).or_default().count += count;
        }
    }

    #[cold]
    pub fn note_at(&mut self, fault: Fault, location: LocationId) {
        let first = Occurrences { count: 0, first_location: Some(location) };
        self.0.entry(fault).or_insert(first).count += 1;
    }

    pub fn forget(&mut self, fault: Fault) {
        self.0.remove(&fault);
    }

    pub fn warnings(&self, describe: impl Fn(LocationId) -> String) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (fault, occurrences) in &self.0 {
            let (code, problem, fix) = fault.explain();
            let times = match occurrences.count {
                1 => "Once".into(),
                count => format!("{count} times"),
            };
            let first = match occurrences.first_location {
                Some(location) => format!(" (first: {})", describe(location)),
                None => String::new(),
            };
            warnings.push(Warning::new(code, format!("{times}, {problem}{first}. {fix}")));
        }
        warnings
    }
}
