//! Which part of a trace a report is about.

use std::ops::Range;
use std::time::Duration;

use tracy_trace::part::Part;

use crate::model::{Filter, Options, TimeOrigin};

/// Whether the options select a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    Included,
    Excluded,
}

impl Selection {
    pub fn of_thread(id: u64, name: &str, options: &Options) -> Self {
        let is_named = options.threads.iter().any(|wanted| Options::names_thread(wanted, id, name));
        if options.threads.is_empty() || is_named { Self::Included } else { Self::Excluded }
    }
}

/// The part of the run that counts, in the trace's time. It holds `from` but not `to`, so that ranges which
/// meet share nothing.
#[derive(Clone, Copy, Default)]
pub struct Window {
    /// The end of the client's start-up, from which reports count.
    pub origin: i64,
    pub from: i64,
    pub to: i64,
    /// The latest of the program's own events, within the window or not.
    pub latest: i64,
    /// What the trace says of itself, if it is cropped or merged.
    pub part: Option<Part>,
    /// Whether that has put the origin elsewhere.
    pub is_origin_moved: bool,
}

impl Window {
    pub fn new(origin: i64, part: Option<Part>, options: &Options) -> Self {
        // A window counts from its own start, and may have its last opening mark there too.
        let is_origin_moved =
            part.is_some_and(|part| part.origin != origin || part.from > 0 && part.from == origin);
        let Part { origin, from, to, .. } = part.unwrap_or(Part { origin, ..Part::WHOLE });
        let zero = if options.time_origin == TimeOrigin::Client { 0 } else { origin };
        let at =
            |time: Duration| zero.saturating_add(time.as_nanos().try_into().unwrap_or(i64::MAX));
        Self {
            origin,
            from: options.from.map_or(0, at).max(from),
            to: options.to.map_or(i64::MAX, at).min(to),
            latest: 0,
            part,
            is_origin_moved,
        }
    }

    /// A cropped trace reads as the whole one does with its range.
    pub fn filter(&self, options: &Options) -> Filter {
        let has_from = self.part.is_some_and(|part| part.from > part.origin);
        let has_to = self.part.is_some_and(|part| {
            part.to < i64::MAX && part.end.is_some_and(|end| end.time != part.to)
        });
        Filter {
            threads: options.threads.clone(),
            from_ns: (has_from || options.from.is_some())
                .then(|| self.since_origin(self.from.min(self.to))),
            to_ns: (has_to || options.to.is_some()).then(|| self.since_origin(self.to)),
        }
    }

    /// The trace has nothing of what ran before this.
    pub fn kept_from(&self) -> i64 {
        self.part.map_or(0, |part| part.from)
    }

    /// Whether a zone with these times may have been cut when the trace was made.
    pub fn is_at_edge(&self, start: i64, end: i64) -> bool {
        self.part.is_some_and(|part| part.from > 0 && start == part.from || end == part.to)
    }

    pub fn is_whole_run(&self) -> bool {
        self.from <= 0 && self.to == i64::MAX
    }

    pub fn contains(&self, time: i64) -> bool {
        (self.from..self.to).contains(&time)
    }

    /// Whether the last moment of a stretch of time is within it. Frames and requests count whole, or not at all.
    pub fn holds_end_of(&self, start: i64, end: i64) -> bool {
        self.contains(start.max(end - 1))
    }

    /// Notes that the program had an event at this time, and returns whether that event counts.
    pub fn observe(&mut self, time: i64) -> bool {
        self.latest = self.latest.max(time);
        self.contains(time)
    }

    /// The part of a stretch of time that counts. One that only touches the window has none.
    pub fn clip(&self, start: i64, end: i64) -> Option<(i64, i64)> {
        let overlaps = start < self.to && (end > self.from || start >= self.from);
        overlaps.then(|| (start.max(self.from), end.min(self.to)))
    }

    /// How much of a stretch of time counts.
    pub fn clipped_ns(&self, start: i64, end: i64) -> u64 {
        elapsed(start.max(self.from), end.min(self.to))
    }

    /// Where the report's duration and its charts begin.
    pub fn start(&self) -> i64 {
        self.origin.max(self.from)
    }

    pub fn since_start(&self, time: i64) -> u64 {
        elapsed(self.start(), time)
    }

    pub fn since_origin(&self, time: i64) -> u64 {
        elapsed(self.origin, time)
    }

    /// The trace's times for those of a report.
    pub fn in_trace(&self, times: Range<u64>) -> Range<i64> {
        let [start, end] =
            [times.start, times.end].map(|ns| self.origin.saturating_add_unsigned(ns));
        start..end
    }
}

pub fn overlap<T: Ord>(one: &Range<T>, other: &Range<T>) -> bool {
    one.start < other.end && other.start < one.end
}

/// Never negative, and never more than an `i64` holds, whatever the file says.
#[inline(always)]
pub fn elapsed(start: i64, end: i64) -> u64 {
    end.wrapping_sub(start).max(0) as u64
}
