//! Single frames, zones and requests, and what ran inside them.

use std::ops::Range;

use super::messages::Message;
use super::place::FileLine;
use super::rest::Rest;

/// One frame, one zone, or the polls of one request.
#[derive(Clone, Debug, Default)]
pub struct Occurrence {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// Absent on a GPU, and for a frame in which no thread did anything.
    pub thread_id: Option<u64>,
    pub thread: String,
    /// With its span fields.
    pub name: String,
    pub text: String,
    /// Whether it reaches beyond the time range or never ended, and so was longer.
    pub is_cut: bool,
    /// For a frame. Counted from 1.
    pub number: Option<u64>,
    /// A position in `Profile::zones`, or in `Profile::gpu`.
    pub centre: Option<usize>,
    /// Absent where it was not looked into.
    pub detail: Option<Box<Detail>>,
}

/// The longest occurrences of one kind.
#[derive(Clone, Debug, Default)]
pub struct Slowest {
    /// Longest first.
    pub occurrences: Vec<Occurrence>,
    /// One that took about the median time, if there are several.
    pub typical: Option<Stretch>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub start_ns: u64,
    pub duration_ns: u64,
}

/// What happened during an occurrence.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// Those that grew the most against the typical one come first, and the rest come last, as one.
    pub parts: Vec<Part>,
    /// Whether the first part is at least half of what it took longer than the typical one.
    pub has_cause: bool,
    /// Its thread's time off the CPU, with a request's time between its polls.
    pub waiting_ns: Option<u64>,
    /// The most severe, in order of time.
    pub messages: Vec<Message>,
    pub message_count: u64,
    /// Sampled time, largest first.
    pub lines: Vec<(FileLine, u64)>,
    pub other_lines: Rest,
    /// The line in which its own thread spent over a third of its time.
    pub hot_line: Option<FileLine>,
}

/// The self time of one cost centre within an occurrence.
#[derive(Clone, Debug)]
pub struct Part {
    pub kind: PartKind,
    /// The full name and the text of its longest zone there.
    pub name: String,
    pub text: String,
    /// That zone's thread, if it is not the occurrence's.
    pub other_thread: Option<String>,
    /// The cost centre whose place it has: its own, or between polls, the last zone's before the longest pause.
    pub place: Option<usize>,
    pub count: u64,
    pub self_ns: u64,
    pub waiting_ns: Option<u64>,
    /// The same as `self_ns`, in the typical occurrence.
    pub typical_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PartKind {
    /// A position in `Profile::zones`.
    Zone(usize),
    NoZone,
    /// A request's time in none of its zones.
    BetweenPolls,
    /// What a frame took before the time range began.
    BeforeRange,
    Other,
}

/// Occurrences of one kind that took far longer than is usual.
#[derive(Debug)]
pub struct Spike {
    pub subject: Subject,
    pub count: u64,
    /// Whether there may be more than `count`.
    pub is_at_least: bool,
    /// Whether the longest one's cause is known to be that of all.
    pub has_one_cause: bool,
    /// Of how many.
    pub total: u64,
    /// About how much longer they took than typical ones.
    pub lost_ns: u64,
    /// The shortest and the longest, as multiples of the median.
    pub ratios: [f64; 2],
    /// For frames, the numbers of the longest few, in order.
    pub numbers: Vec<u64>,
    pub longest: Occurrence,
}

/// What a list of slowest occurrences is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A position in `Profile::frames`.
    Frames(usize),
    /// A position in `Profile::zones`.
    Zones(usize),
    /// A position in `Profile::gpu`.
    Gpu(usize),
}

/// Zones that share a field's value.
#[derive(Debug, Default)]
pub struct Groups {
    pub field: String,
    /// Whether the options named the field.
    pub is_asked_for: bool,
    /// Of all, whether or not they match the search.
    pub count: u64,
    /// Longest latency first.
    pub longest: Vec<Group>,
    /// With their summed latency.
    pub rest: Rest,
    pub typical: Option<Stretch>,
}

#[derive(Debug)]
pub struct Group {
    pub value: String,
    pub zone_count: u64,
    /// The time inside its zones, with nested ones counted once.
    pub busy_ns: u64,
    /// From its first zone's start to its last one's end, with the name and the thread of the first.
    pub whole: Occurrence,
}

/// The zones that have the searched text in their full name or their text.
#[derive(Debug, Default)]
pub struct Matches {
    /// Longest first.
    pub longest: Vec<Occurrence>,
    pub rest: Rest,
}

impl Occurrence {
    pub fn times(&self) -> Range<u64> {
        self.start_ns..self.start_ns.saturating_add(self.duration_ns)
    }

    /// The part that explains why it was slow.
    pub fn cause(&self) -> Option<&Part> {
        self.detail.as_ref().filter(|detail| detail.has_cause)?.parts.first()
    }
}

impl Slowest {
    /// How much longer the longest took than a typical one. It is 0 for one that has no like.
    pub fn excess_ns(&self) -> u64 {
        let both = self.occurrences.first().zip(self.typical);
        both.map_or(0, |(longest, typical)| longest.duration_ns.saturating_sub(typical.duration_ns))
    }
}

impl Stretch {
    /// How many times as long an occurrence took.
    pub fn ratio(self, occurrence: &Occurrence) -> f64 {
        occurrence.duration_ns as f64 / self.duration_ns.max(1) as f64
    }
}

impl Part {
    pub fn centre(&self) -> Option<usize> {
        if let PartKind::Zone(position) = self.kind { Some(position) } else { None }
    }

    pub fn is_mostly_waiting(&self) -> bool {
        is_mostly_waiting(self.waiting_ns, self.self_ns)
    }
}

pub fn is_mostly_waiting(waiting_ns: Option<u64>, self_ns: u64) -> bool {
    waiting_ns.is_some_and(|ns| ns > self_ns / 2)
}
