//! When each thread was on a CPU, and so how much of each cost centre's self time was spent waiting.
//!
//! The zones are cut by the gaps between a thread's spans, not by the spans. A busy thread has most of its
//! zones in the spans, and those need not be looked at.

use std::io;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::Table;
use tracy_trace::records::RunSpan;

use super::timeline::{Timeline, Track};
use super::window::Window;

/// The `reason` of a span that Tracy began when the thread was woken, and that never got a CPU.
const ONLY_WOKEN: i8 = -2;
/// A centre has no running time if more than one part in this many of its self time is unknown.
const UNKNOWN_PARTS: u64 = 100;

#[derive(Default)]
pub struct Schedule {
    /// Starts and ends, by thread and then by time.
    spans: Table<2>,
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
    waiting_ns: u64,
    unknown_ns: u64,
}

impl OffCpu {
    /// The little that may be unknown counts as running, so that the figure is never too low.
    pub fn running_ns(self, self_ns: u64) -> Option<u64> {
        let is_known = self.unknown_ns <= self_ns / UNKNOWN_PARTS;
        is_known.then(|| self_ns.saturating_sub(self.waiting_ns))
    }
}

#[derive(Clone, Copy)]
enum Gap {
    Waiting,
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
        self.spans.push([span.start, span.end]);
        rows.end += 1;
        let observed = self.observed.get_or_insert(span.start..span.start);
        observed.start = observed.start.min(span.start);
        observed.end = observed.end.max(span.start).max(span.end);
    }

    /// One for each centre, or `None` if nothing is known. Zones that never ended last until `exit`.
    pub fn off_cpu(
        &self,
        timeline: &mut Timeline,
        tracks: &[(u64, Track)],
        centre_count: usize,
        window: &Window,
        exit: i64,
    ) -> Option<Vec<OffCpu>> {
        let observed = self.observed.as_ref()?;
        let mut centres = vec![OffCpu::default(); centre_count];
        for (thread, track) in tracks {
            let end = window.to.min(exit.max(track.last_edge));
            let add_gap = |gap, times: Range<i64>| {
                let times = times.start.max(window.from)..times.end.min(end);
                timeline.split(track, times, |centre, ns| {
                    let sum = match gap {
                        Gap::Waiting => &mut centres[centre].waiting_ns,
                        Gap::Unknown => &mut centres[centre].unknown_ns,
                    };
                    *sum = sum.saturating_add(ns);
                })
            };
            self.for_each_gap(*thread, track, observed, add_gap).ok()?;
        }
        Some(centres)
    }

    /// A gap may be empty or reversed.
    fn for_each_gap(
        &self,
        thread: u64,
        track: &Track,
        observed: &Range<i64>,
        mut take: impl FnMut(Gap, Range<i64>) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some(rows) = self.by_thread.get(&thread).filter(|rows| !rows.is_empty()) else {
            return take(Gap::Unknown, 0..i64::MAX);
        };
        take(Gap::Unknown, 0..observed.start)?;
        let mut reached = observed.start;
        let mut is_running = false;
        for row in rows.clone() {
            let [start, end] = self.spans.get(row)?;
            // After a span with no end, nothing says when the thread stopped.
            take(if is_running { Gap::Unknown } else { Gap::Waiting }, reached..start)?;
            reached = reached.max(start).max(end);
            is_running = end < 0;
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
