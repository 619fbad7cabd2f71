//! When each thread was on a CPU, and so how much of each cost centre's self time was spent waiting.
//!
//! The zones are cut by the gaps between a thread's spans, not by the spans. A busy thread has most of its
//! zones in the spans, and those need not be looked at.

use std::io;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::Table;
use tracy_trace::records::RunSpan;

use super::centres::Positions;
use super::cursor::Cursor;
use super::window::Window;
use super::zone_log::{Track, ZoneLog};

/// The `reason` of a span that Tracy began when the thread was woken, and that never got a CPU.
const ONLY_WOKEN: i8 = -2;
/// The `state`s of a thread that lost its CPU and could have run on: Linux's, and Windows' three.
const RUNNABLE_STATES: [i8; 4] = [103, 1, 3, 7];
/// A centre has no running time if more than one part in this many of its self time is unknown.
const UNKNOWN_PARTS: u64 = 100;

#[derive(Default)]
pub struct Schedule {
    /// Starts, ends and the states that they end in, by thread and then by time.
    spans: Table<3>,
    /// Positions in `spans`.
    by_thread: FxHashMap<u64, Range<u64>>,
    /// Their spans say which thread had them, not whether that one ran.
    fibers: FxHashSet<u64>,
    current: Option<u64>,
    /// From the earliest span of any thread to the latest.
    observed: Option<Range<i64>>,
}

/// The parts of a centre's self time in which it is not known to have run.
#[derive(Clone, Copy, Default)]
pub struct OffCpu {
    blocked_ns: u64,
    /// Waiting for a CPU, after it was put off one.
    pub queued_ns: u64,
    unknown_ns: u64,
}

impl OffCpu {
    pub fn add(&mut self, gap: Gap, ns: u64) {
        let sum = match gap {
            Gap::Waiting => &mut self.blocked_ns,
            Gap::Queued => &mut self.queued_ns,
            Gap::Unknown => &mut self.unknown_ns,
        };
        *sum = sum.saturating_add(ns);
    }

    pub fn merge(&mut self, other: Self) {
        self.add(Gap::Waiting, other.blocked_ns);
        self.add(Gap::Queued, other.queued_ns);
        self.add(Gap::Unknown, other.unknown_ns);
    }

    pub fn waiting_ns(self, self_ns: u64) -> Option<u64> {
        Some(self_ns - self.running_ns(self_ns)?)
    }

    /// The little that may be unknown counts as running, so that the figure is never too low.
    pub fn running_ns(self, self_ns: u64) -> Option<u64> {
        let is_known = self.unknown_ns <= self_ns / UNKNOWN_PARTS;
        is_known.then(|| self_ns.saturating_sub(self.blocked_ns).saturating_sub(self.queued_ns))
    }
}

#[derive(Clone, Copy)]
pub enum Gap {
    Waiting,
    Queued,
    Unknown,
}

impl Schedule {
    pub fn note_fiber(&mut self, id: u64) {
        self.fibers.insert(id);
    }

    pub fn begin_thread(&mut self, id: u64) {
        self.current = (!self.fibers.contains(&id)).then_some(id);
        self.by_thread.insert(id, self.spans.count()..self.spans.count());
    }

    pub fn add(&mut self, span: &RunSpan) {
        let Some(rows) = self.current.and_then(|id| self.by_thread.get_mut(&id)) else { return };
        if span.start < 0 || (span.end < 0 && span.reason == ONLY_WOKEN) {
            return;
        }
        self.spans.push([span.start, span.end, span.state.into()]);
        rows.end += 1;
        let observed = self.observed.get_or_insert(span.start..span.start);
        observed.start = observed.start.min(span.start);
        observed.end = observed.end.max(span.start).max(span.end);
    }

    /// Whether it says when any thread ran.
    pub fn is_known(&self) -> bool {
        self.observed.is_some()
    }

    /// Adds a thread's time off the CPU to `centres`, which has a place for each of the profile's.
    pub fn add_off_cpu(
        &self,
        log: &ZoneLog,
        (thread, track): (u64, &Track),
        positions: &Positions,
        window: &Window,
        centres: &mut [OffCpu],
    ) -> io::Result<()> {
        let mut cursor = Cursor::new(log, track)?;
        let times = window.from..window.to.min(log.end_of(track));
        self.for_each_gap(thread, track, times, |gap, times| {
            cursor.split(log, times, |owner, ns| {
                if let Some(centre) = owner.and_then(|location| positions.of(location)) {
                    centres[centre].add(gap, ns);
                }
            })
        })
    }

    /// Calls `take` with each part of `times` in which the thread is not known to have run.
    pub fn for_each_gap(
        &self,
        thread: u64,
        track: &Track,
        times: Range<i64>,
        mut take: impl FnMut(Gap, Range<i64>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut take = |gap, whole: Range<i64>| {
            let part = whole.start.max(times.start)..whole.end.min(times.end);
            if part.is_empty() { Ok(()) } else { take(gap, part) }
        };
        let rows = self.by_thread.get(&thread).filter(|rows| !rows.is_empty());
        let Some((rows, observed)) = rows.zip(self.observed.as_ref()) else {
            return take(Gap::Unknown, 0..i64::MAX);
        };
        take(Gap::Unknown, 0..observed.start)?;
        let mut reached = observed.start;
        let mut is_running = false;
        let mut next_gap = Gap::Waiting;
        let later = self.spans.partition_point(rows.clone(), |[start, ..]| start <= times.start)?;
        for row in later.saturating_sub(1).max(rows.start)..rows.end {
            if reached >= times.end {
                return Ok(());
            }
            let [start, end, state] = self.spans.get(row)?;
            take(next_gap, reached..start)?;
            reached = reached.max(start).max(end);
            is_running = end < 0;
            next_gap = match RUNNABLE_STATES.contains(&(state as i8)) {
                // After a span with no end, nothing says when the thread stopped.
                _ if is_running => Gap::Unknown,
                true => Gap::Queued,
                false => Gap::Waiting,
            };
        }
        if is_running {
            return Ok(());
        }
        take(Gap::Waiting, reached..observed.end)?;
        // A thread that starts or ends a zone is running, so then the spans stop before the program does.
        let tail = if track.last_edge > observed.end { Gap::Unknown } else { Gap::Waiting };
        take(tail, observed.end..i64::MAX)
    }
}
