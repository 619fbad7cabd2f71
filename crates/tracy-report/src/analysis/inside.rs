//! What ran inside one frame, zone or request, beside a typical one.

use std::cmp::Reverse;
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
use crate::model::{Detail, FileLine, OTHER, Part, PartKind, Rest, sum};

const MAX_PARTS: usize = 6;
/// A part ranks by its growth if that is at least one part in this many of the whole.
const MIN_GROWTH_PARTS: u64 = 50;
const MAX_LINES: usize = 3;
const MAX_MESSAGES: usize = 5;
/// How many zones a report reads back unless it is asked to be thorough.
const MAX_ZONES_TO_READ: u64 = 3_000_000;
/// Turning to a thread costs about as much as reading this many zones.
const ZONES_PER_PIECE: u64 = 50;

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

/// Self times by cost centre.
#[derive(Default)]
pub struct Measured {
    duration_ns: u64,
    parts: FxHashMap<PartKind, Sums>,
    waiting_ns: Option<u64>,
}

#[derive(Default)]
struct Sums {
    count: u64,
    self_ns: u64,
    off_cpu: OffCpu,
    location: Option<LocationId>,
    /// The duration and the extra of the zone at `location`.
    longest_ns: u64,
    extra: u32,
}

pub struct Inspector<'a> {
    pub events: &'a Events<'a>,
    /// How many more zones it may read.
    budget: u64,
}

impl<'a> Inspector<'a> {
    pub fn new(events: &'a Events<'a>, is_thorough: bool) -> Self {
        Self { events, budget: if is_thorough { u64::MAX } else { MAX_ZONES_TO_READ } }
    }

    pub fn zone_scope(&self, zone: Found) -> Scope {
        let piece = self.events.join.position_of(zone.thread).map(|at| (at, zone.start..zone.end));
        Scope {
            times: zone.start..zone.end,
            pieces: piece.into_iter().collect(),
            kind: ScopeKind::Zone,
        }
    }

    pub fn frame_scope(&self, times: Range<i64>, thread: Option<usize>) -> Scope {
        let threads = self.events.join.threads.iter().enumerate();
        let active = threads.filter(|(_, thread)| thread.is_active(&times));
        let pieces = active.map(|(position, _)| (position, times.clone())).collect();
        Scope { times, pieces, kind: ScopeKind::Frame(thread) }
    }

    /// A frame mark does not say which thread made it. That is nearly always the one whose zones come nearest to it.
    pub fn thread_of_mark(&self, scope: &Scope) -> io::Result<Option<usize>> {
        let join = self.events.join;
        let mut nearest = None;
        for &(position, _) in &scope.pieces {
            let mut cursor = Cursor::new(&join.log, &join.threads[position].track)?;
            let mut distance = 0u64;
            for mark in [scope.times.start, scope.times.end] {
                distance = distance.saturating_add(cursor.distance_to_edge(&join.log, mark)?);
            }
            if nearest.is_none_or(|(least, _)| distance < least) {
                nearest = Some((distance, position));
            }
        }
        Ok(nearest.map(|(_, position)| position))
    }

    /// Takes the cost of looking into a scope from the budget, if that much is left.
    pub fn afford(&mut self, scope: &Scope) -> io::Result<bool> {
        let join = self.events.join;
        let messages = self.messages_within(&scope.times);
        let mut cost = messages.end - messages.start;
        for (thread, times) in &scope.pieces {
            cost += ZONES_PER_PIECE + join.log.zones_around(&join.threads[*thread].track, times)?;
            if cost > self.budget {
                break;
            }
        }
        Ok(self.budget.checked_sub(cost).map(|left| self.budget = left).is_some())
    }

    fn messages_within(&self, times: &Range<i64>) -> Range<u64> {
        let Events { messages, window, .. } = self.events;
        messages.within(window.since_origin(times.start)..window.since_origin(times.end))
    }

    pub fn measure(&self, scope: &Scope) -> io::Result<Measured> {
        let Events { join, positions, .. } = self.events;
        let log = &join.log;
        let mut parts = FxHashMap::<PartKind, Sums>::default();
        let mut own = Sums::default();
        let mut last_cursor: Option<(usize, Cursor)> = None;
        for (position, times) in &scope.pieces {
            let thread = &join.threads[*position];
            let is_own = !matches!(scope.kind, ScopeKind::Frame(own) if own != Some(*position));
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
                    sums.location = sums.location.or(owner);
                }
            })?;
            let mut count = |zone: LoggedZone| {
                if let Some(kind) = kind_of(Some(zone.location)) {
                    parts.entry(kind).or_default().count_zone(zone);
                }
            };
            cursor.walk(log, times.clone(), &mut count)?.into_iter().for_each(count);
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

    /// `None` if that would take too long.
    pub fn detail(
        &mut self,
        scope: &Scope,
        typical: Option<&Measured>,
    ) -> io::Result<Option<Box<Detail>>> {
        if !self.afford(scope)? {
            return Ok(None);
        }
        self.afforded_detail(scope, typical).map(Some)
    }

    pub fn afforded_detail(
        &self,
        scope: &Scope,
        typical: Option<&Measured>,
    ) -> io::Result<Box<Detail>> {
        let measured = self.measure(scope)?;
        let mut detail = Box::new(Detail { waiting_ns: measured.waiting_ns, ..Detail::default() });
        self.add_parts(&mut detail, &measured, typical);
        self.add_lines(&mut detail, scope)?;
        self.add_messages(&mut detail, scope);
        Ok(detail)
    }

    fn add_parts(&self, detail: &mut Detail, measured: &Measured, typical: Option<&Measured>) {
        let usual_ns = |kind| typical?.parts.get(kind).map(|sums: &Sums| sums.self_ns);
        let mut rows: Vec<_> = (measured.parts.iter())
            .map(|(kind, sums)| Row { kind: *kind, sums, usual_ns: usual_ns(kind).unwrap_or(0) })
            .collect();
        // What grew by a trifle must not push out what takes the time.
        let least_ns = measured.duration_ns / MIN_GROWTH_PARTS;
        rows.sort_by_key(|row| {
            let growth_ns = Some(row.excess_ns()).filter(|&ns| ns >= least_ns);
            (row.kind == PartKind::Other, Reverse((growth_ns, row.sums.self_ns)), row.kind)
        });
        let excess_ns =
            measured.duration_ns.saturating_sub(typical.map_or(0, |one| one.duration_ns));
        if let Some(cause) = cause_among(&rows, excess_ns) {
            rows[..=cause].rotate_right(1);
            detail.has_cause = true;
        }
        let shown =
            rows.iter().take(MAX_PARTS).take_while(|row| row.kind != PartKind::Other).count();
        let (shown, rest) = rows.split_at(shown);
        detail.parts = shown.iter().map(|row| self.part(row, typical.is_some())).collect();

        // The typical one's other parts count too, so that both columns add up.
        let usual_total = typical.map(|one| sum(one.parts.values().map(|sums| sums.self_ns)));
        let typical_ns =
            usual_total.map(|ns| ns.saturating_sub(sum(shown.iter().map(|row| row.usual_ns))));
        let mut other = Sums::default();
        for Row { sums, .. } in rest {
            other.count += sums.count;
            other.self_ns = other.self_ns.saturating_add(sums.self_ns);
            other.off_cpu.merge(sums.off_cpu);
        }
        if other.self_ns > 0 || typical_ns.is_some_and(|ns| ns > 0) {
            let row =
                Row { kind: PartKind::Other, sums: &other, usual_ns: typical_ns.unwrap_or(0) };
            detail.parts.push(self.part(&row, typical.is_some()));
        }
    }

    fn part(&self, &Row { kind, sums, usual_ns }: &Row, has_typical: bool) -> Part {
        let zone = sums.location.map(|location| self.events.describe(location, sums.extra));
        let (name, text) = match (kind, zone) {
            (PartKind::Zone(_), Some(zone)) => zone,
            (PartKind::BetweenPolls, zone) => (
                "(between polls)".into(),
                zone.map(|(name, _)| format!("after {name}")).unwrap_or_default(),
            ),
            (PartKind::NoZone, _) => ("(no zone)".into(), String::new()),
            _ => (OTHER.into(), String::new()),
        };
        Part {
            kind,
            name,
            text,
            count: sums.count,
            self_ns: sums.self_ns,
            waiting_ns: sums
                .waiting_ns()
                .filter(|_| kind == PartKind::BetweenPolls || self.events.join.schedule.is_known()),
            typical_ns: has_typical.then_some(usual_ns),
        }
    }

    fn add_lines(&self, detail: &mut Detail, scope: &Scope) -> io::Result<()> {
        let Events { join, lines, period_ns, .. } = self.events;
        let mut counts = FxHashMap::<FileLine, i64>::default();
        for (thread, times) in &scope.pieces {
            join.for_each_sample(&join.threads[*thread], times, |stack, count| {
                lines.get(&stack).inspect(|&&line| *counts.entry(line).or_default() += count);
            })?;
        }
        let counts = counts.into_iter().filter(|&(_, count)| count > 0);
        detail.lines =
            counts.map(|(line, count)| (line, (count as u64).saturating_mul(*period_ns))).collect();
        detail.lines.sort_by_key(|&(line, ns)| (Reverse(ns), line));
        detail.other_lines = Rest::cut(&mut detail.lines, MAX_LINES, |&(_, ns)| ns);
        Ok(())
    }

    fn add_messages(&self, detail: &mut Detail, scope: &Scope) {
        let Events { join, messages, .. } = self.events;
        let stretches = match scope.kind {
            ScopeKind::Frame(_) => vec![(None, &scope.times)],
            _ => {
                scope.pieces.iter().map(|(at, times)| (Some(join.threads[*at].id), times)).collect()
            }
        };
        let mut chosen = Vec::new();
        for (thread, times) in stretches {
            for position in self.messages_within(times) {
                let Some(row) = messages.row(position) else { break };
                if thread.is_none_or(|id| id == row.thread_id) {
                    detail.message_count += 1;
                    let key = (Reverse(row.severity), position);
                    chosen.insert(chosen.partition_point(|&other| other < key), key);
                    chosen.truncate(MAX_MESSAGES);
                }
            }
        }
        chosen.sort_by_key(|&(_, position)| position);
        detail.messages =
            chosen.into_iter().filter_map(|(_, position)| messages.get(position)).collect();
    }
}

impl Sums {
    fn count_zone(&mut self, zone: LoggedZone) {
        self.count += 1;
        let ns = elapsed(zone.start, zone.end);
        if ns > self.longest_ns {
            self.longest_ns = ns;
            self.location = Some(zone.location);
            self.extra = zone.extra;
        }
    }

    fn waiting_ns(&self) -> Option<u64> {
        self.off_cpu.waiting_ns(self.self_ns)
    }
}

struct Row<'a> {
    kind: PartKind,
    sums: &'a Sums,
    /// Its self time in the typical occurrence.
    usual_ns: u64,
}

impl Row<'_> {
    fn excess_ns(&self) -> u64 {
        self.sums.self_ns.saturating_sub(self.usual_ns)
    }
}

/// The row that explains at least half of `excess_ns`.
///
/// While one thread works, others wait for it just as long. So of several such rows, the cause is one that ran,
/// and then the one that is the least like its usual self.
fn cause_among(rows: &[Row], excess_ns: u64) -> Option<usize> {
    let explains =
        |row: &Row| row.kind != PartKind::Other && row.excess_ns() >= excess_ns.div_ceil(2).max(1);
    (0..rows.len()).filter(|&at| explains(&rows[at])).min_by_key(|&at| {
        let Row { kind, sums, usual_ns } = rows[at];
        let is_waiting = sums.waiting_ns().is_some_and(|ns| ns > sums.self_ns / 2);
        (is_waiting, kind == PartKind::NoZone, Reverse(sums.self_ns / usual_ns.max(1)))
    })
}
