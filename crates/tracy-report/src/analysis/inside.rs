//! Measures what ran inside one frame, zone or request, within a budget.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::LocationId;

use super::cursor::Cursor;
use super::events::Events;
use super::notable::Found;
use super::schedule::{Gap, OffCpu};
use super::window::elapsed;
use super::zone_log::LoggedZone;
use crate::model::{Options, PartKind};

/// How many zones a report may read back. A thorough one may also read all twice, and a search six times, which
/// is enough for one cost centre.
const MAX_ZONES_TO_READ: u64 = 3_000_000;
/// Turning to a thread costs about as much as reading this many zones.
const ZONES_PER_PIECE: u64 = 50;
/// With some threads left out, a frame is a thread's only if its zones come within one part in this many of the marks.
const NEAR_MARK_PARTS: u64 = 20;

/// The threads and the times that an occurrence covers.
pub struct Scope {
    pub times: Range<i64>,
    /// Each has a position in `Join::threads`.
    pub pieces: Vec<(usize, Range<i64>)>,
    pub kind: ScopeKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScopeKind {
    Zone,
    /// With the position of the thread that it belongs to. It holds the zones of all threads.
    Frame(Option<usize>),
    Request,
}

impl Scope {
    /// Whether the thread at this position is not merely one that ran during a frame.
    pub fn is_own(&self, thread: usize) -> bool {
        !matches!(self.kind, ScopeKind::Frame(own) if own != Some(thread))
    }
}

/// Self times by cost centre.
#[derive(Default)]
pub struct Measured {
    pub duration_ns: u64,
    pub parts: FxHashMap<PartKind, Sums>,
    pub waiting_ns: Option<u64>,
}

#[derive(Default)]
pub struct Sums {
    pub count: u64,
    pub self_ns: u64,
    /// The part of that on threads other than a frame's own.
    pub elsewhere_ns: u64,
    pub off_cpu: OffCpu,
    pub location: Option<LocationId>,
    /// How much of the zone at `location` lies inside, and its extra.
    longest_ns: u64,
    pub extra: u32,
    /// The position of that zone's thread, if it is not the scope's own.
    pub other_thread: Option<usize>,
}

pub struct Inspector<'a> {
    pub events: &'a Events<'a>,
    /// How many more zones it may read.
    budget: u64,
    has_all_threads: bool,
}

impl<'a> Inspector<'a> {
    pub fn new(events: &'a Events<'a>, options: &Options) -> Self {
        let passes = match options.search {
            _ if !options.is_thorough => 0,
            None => 2,
            Some(_) => 6,
        };
        let budget =
            MAX_ZONES_TO_READ + passes * (events.join.log.zone_count() + events.messages.count());
        Self { events, budget, has_all_threads: options.threads.is_empty() }
    }

    pub fn zone_scope(&self, zone: Found) -> Scope {
        let piece = self.events.join.position_of(zone.thread).map(|at| (at, zone.start..zone.end));
        Scope {
            times: zone.start..zone.end,
            pieces: piece.into_iter().collect(),
            kind: ScopeKind::Zone,
        }
    }

    /// `None` if the budget is too low to look at every thread.
    pub fn frame_scope(&mut self, times: Range<i64>, thread: Option<usize>) -> Option<Scope> {
        let threads = self.events.join.threads.iter().enumerate();
        self.budget = self.budget.checked_sub(threads.len() as u64 / 10)?;
        // A cropped trace has nothing of the rest.
        let seen = times.start.max(self.events.window.from)..times.end;
        let active = threads.filter(|(_, thread)| thread.is_active(&seen));
        let pieces = active.map(|(position, _)| (position, seen.clone())).collect();
        Some(Scope { times, pieces, kind: ScopeKind::Frame(thread) })
    }

    /// A frame mark does not say which thread made it. That is nearly always the one whose zones come nearest to it.
    pub fn thread_of_mark(&self, scope: &Scope) -> io::Result<Option<usize>> {
        let join = self.events.join;
        let mut nearest = None;
        for &(position, _) in &scope.pieces {
            let mut cursor = Cursor::new(&join.log, &join.threads[position].track)?;
            let mut distance = 0u64;
            let marks = [scope.times.start, scope.times.end];
            for mark in marks.into_iter().filter(|&mark| mark >= self.events.window.from) {
                distance = distance.saturating_add(cursor.distance_to_edge(&join.log, mark)?);
            }
            if nearest.is_none_or(|(least, _)| distance < least) {
                nearest = Some((distance, position));
            }
        }
        let near_ns = elapsed(scope.times.start, scope.times.end) / NEAR_MARK_PARTS;
        let nearest = nearest.filter(|&(distance, _)| self.has_all_threads || distance <= near_ns);
        Ok(nearest.map(|(_, position)| position))
    }

    /// Takes the cost of looking into a scope from the budget, if that much is left.
    pub fn afford(&mut self, scope: &Scope) -> io::Result<bool> {
        let join = self.events.join;
        let messages = self.messages_within(&scope.times);
        let mut cost = messages.end.saturating_sub(messages.start);
        for (thread, times) in &scope.pieces {
            cost += ZONES_PER_PIECE + join.log.zones_around(&join.threads[*thread].track, times)?;
            if cost > self.budget {
                break;
            }
        }
        Ok(self.budget.checked_sub(cost).map(|left| self.budget = left).is_some())
    }

    pub fn messages_within(&self, times: &Range<i64>) -> Range<u64> {
        let Events { messages, window, .. } = self.events;
        messages.within(window.since_origin(times.start)..window.since_origin(times.end))
    }

    pub fn measure_if_affordable(&mut self, scope: &Scope) -> io::Result<Option<Measured>> {
        self.afford(scope)?.then(|| self.measure(scope)).transpose()
    }

    pub fn measure(&self, scope: &Scope) -> io::Result<Measured> {
        let Events { join, positions, window, .. } = self.events;
        let log = &join.log;
        let mut parts = FxHashMap::<PartKind, Sums>::default();
        let mut own = Sums::default();
        let mut last_cursor: Option<(usize, Cursor)> = None;
        for (position, times) in &scope.pieces {
            let thread = &join.threads[*position];
            let is_own = scope.is_own(*position);
            // Another thread's time outside its zones is no part of a frame.
            let kind_of = |owner: Option<LocationId>| match owner {
                Some(location) => {
                    Some(positions.of(location).map_or(PartKind::Other, PartKind::Zone))
                }
                None => is_own.then_some(PartKind::NoZone),
            };
            let mut cursor = match last_cursor.take() {
                Some((last, cursor)) if last == *position => cursor,
                _ => Cursor::new(log, &thread.track)?,
            };
            cursor.split(log, times.clone(), |owner, ns| {
                if let Some(kind) = kind_of(owner) {
                    let sums = parts.entry(kind).or_default();
                    sums.self_ns = sums.self_ns.saturating_add(ns);
                    sums.elsewhere_ns =
                        sums.elsewhere_ns.saturating_add(if is_own { 0 } else { ns });
                    sums.location = sums.location.or(owner);
                }
            })?;
            let mut count = |zone: LoggedZone| {
                // The zones around a zone or a poll are not inside it.
                let is_around = zone.start < times.start
                    && times.start != window.from
                    && !matches!(scope.kind, ScopeKind::Frame(_));
                if let Some(kind) = kind_of(Some(zone.location)).filter(|_| !is_around) {
                    parts.entry(kind).or_default().count_zone(
                        zone,
                        times,
                        (!is_own).then_some(*position),
                    );
                }
            };
            cursor.walk(log, times.clone(), 0, &mut count)?.into_iter().for_each(count);
            join.schedule.for_each_gap(thread.id, &thread.track, times.clone(), |gap, times| {
                if is_own {
                    own.off_cpu.add(gap, elapsed(times.start, times.end));
                }
                cursor.split(log, times, |owner, ns| {
                    kind_of(owner)
                        .inspect(|&kind| parts.entry(kind).or_default().off_cpu.add(gap, ns));
                })
            })?;
            if is_own {
                own.self_ns = own.self_ns.saturating_add(elapsed(times.start, times.end));
            }
            last_cursor = Some((*position, cursor));
        }
        let duration_ns = elapsed(scope.times.start, scope.times.end);
        let mut waiting_ns = own.waiting_ns().filter(|_| own.self_ns > 0);
        if scope.kind == ScopeKind::Request {
            let between = self.between_polls(scope)?;
            waiting_ns = waiting_ns.map(|ns| ns.saturating_add(between.self_ns));
            parts.insert(PartKind::BetweenPolls, between);
        }
        let seen_from = match scope.kind {
            ScopeKind::Frame(_) => window.from,
            ScopeKind::Request => window.kept_from(),
            ScopeKind::Zone => scope.times.start,
        };
        let self_ns = elapsed(scope.times.start, seen_from);
        parts.insert(PartKind::BeforeRange, Sums { self_ns, ..Sums::default() });
        parts.retain(|_, sums| sums.self_ns > 0);
        Ok(Measured { duration_ns, parts, waiting_ns })
    }

    /// The pauses between a request's pieces, which are in order of their starts. Its location is that of the
    /// last zone to start before the longest pause.
    fn between_polls(&self, scope: &Scope) -> io::Result<Sums> {
        let join = self.events.join;
        let mut sums = Sums::default();
        let mut before_longest = None;
        let Some(mut latest) = scope.pieces.first() else { return Ok(sums) };
        for piece in &scope.pieces {
            let pause_ns = elapsed(latest.1.end, piece.1.start);
            sums.count += u64::from(pause_ns > 0);
            sums.self_ns = sums.self_ns.saturating_add(pause_ns);
            if pause_ns > sums.longest_ns {
                sums.longest_ns = pause_ns;
                before_longest = Some(latest);
            }
            if piece.1.end > latest.1.end {
                latest = piece;
            }
        }
        if let Some((thread, times)) = before_longest {
            let mut cursor = Cursor::new(&join.log, &join.threads[*thread].track)?;
            cursor.seek(&join.log, times.end)?;
            if let Some(ordinal) = cursor.started.checked_sub(1) {
                cursor.seek_zone(&join.log, ordinal)?;
                sums.location = cursor.owner;
            }
        }
        sums.off_cpu.add(Gap::Waiting, sums.self_ns);
        Ok(sums)
    }
}

impl Sums {
    /// For a cost centre that did not run, and that has these sums elsewhere.
    pub fn absent(elsewhere: &Self) -> Self {
        Self { location: elsewhere.location, ..Self::default() }
    }

    fn count_zone(&mut self, zone: LoggedZone, times: &Range<i64>, other_thread: Option<usize>) {
        self.count += 1;
        let ns = elapsed(zone.start.max(times.start), zone.end.min(times.end));
        if ns > self.longest_ns {
            self.longest_ns = ns;
            self.location = Some(zone.location);
            self.extra = zone.extra;
            self.other_thread = other_thread;
        }
    }

    pub fn waiting_ns(&self) -> Option<u64> {
        self.off_cpu.waiting_ns(self.self_ns)
    }
}
