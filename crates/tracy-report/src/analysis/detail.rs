//! Sets what ran inside an occurrence beside a typical one, and finds its cause, its lines and its messages.

use std::cmp::Reverse;
use std::io;

use rustc_hash::FxHashMap;

use super::events::Events;
use super::inside::{Inspector, Measured, Scope, ScopeKind, Sums};
use crate::model::{Detail, FileLine, OTHER, Part, PartKind, Rest, is_mostly_waiting, sum};

const MAX_PARTS: usize = 6;
/// A part ranks by its growth if that is at least one part in this many of the whole.
const MIN_GROWTH_PARTS: u64 = 50;
/// Less than this many times the usual is noise, and has no cause.
const MIN_RATIO: f64 = 1.25;
const MAX_LINES: usize = 3;
const MAX_MESSAGES: usize = 5;

impl Inspector<'_> {
    /// `None` if that would take too long.
    pub fn detail(
        &mut self,
        scope: &Scope,
        typical: Option<&Measured>,
    ) -> io::Result<Option<Box<Detail>>> {
        self.afford(scope)?.then(|| self.afforded_detail(scope, typical)).transpose()
    }

    pub fn afforded_detail(
        &self,
        scope: &Scope,
        typical: Option<&Measured>,
    ) -> io::Result<Box<Detail>> {
        let measured = self.measure(scope)?;
        let mut detail = Box::new(Detail { waiting_ns: measured.waiting_ns, ..Detail::default() });
        self.add_parts(&mut detail, &measured, typical);
        self.add_lines(&mut detail, scope, measured.duration_ns)?;
        self.add_messages(&mut detail, scope);
        Ok(detail)
    }

    fn add_parts(&self, detail: &mut Detail, measured: &Measured, typical: Option<&Measured>) {
        let usual_ns = |kind| typical?.parts.get(kind).map(|sums: &Sums| sums.self_ns);
        // What only the typical one did shows that the two are of different kinds.
        let absent: Vec<_> = (typical.iter().flat_map(|one| &one.parts))
            .filter(|(kind, _)| !measured.parts.contains_key(kind))
            .map(|(&kind, usual)| (kind, Sums::absent(usual)))
            .collect();
        let mut rows: Vec<_> = (measured
            .parts
            .iter()
            .chain(absent.iter().map(|(kind, sums)| (kind, sums))))
        .map(|(kind, sums)| Row { kind: *kind, sums, usual_ns: usual_ns(kind).unwrap_or(0) })
        .collect();
        // What grew by a trifle must not push out what takes the time.
        let least_ns = measured.duration_ns / MIN_GROWTH_PARTS;
        rows.sort_by_key(|row| {
            let growth_ns = Some(row.excess_ns()).filter(|&ns| ns >= least_ns);
            (
                row.kind == PartKind::Other,
                Reverse((growth_ns, row.sums.self_ns.max(row.usual_ns))),
                row.kind,
            )
        });
        if let Some(cause) =
            cause_among(&rows, measured.duration_ns, typical.map_or(0, |one| one.duration_ns))
        {
            rows[..=cause].rotate_right(1);
            detail.has_cause = true;
        }
        let shown =
            rows.iter().take(MAX_PARTS).take_while(|row| row.kind != PartKind::Other).count();
        let (shown, rest) = rows.split_at(shown);
        detail.parts = shown.iter().map(|row| self.part(row, typical.is_some())).collect();

        // The typical one's other parts count too, so that both columns add up.
        let usual_total = typical.map_or(0, |one| sum(one.parts.values().map(|sums| sums.self_ns)));
        let usual_ns = usual_total.saturating_sub(sum(shown.iter().map(|row| row.usual_ns)));
        let mut other = Sums::default();
        for Row { sums, .. } in rest {
            other.count += sums.count;
            other.self_ns = other.self_ns.saturating_add(sums.self_ns);
            other.off_cpu.merge(sums.off_cpu);
        }
        if other.self_ns > 0 || usual_ns > 0 {
            detail.parts.push(
                self.part(
                    &Row { kind: PartKind::Other, sums: &other, usual_ns },
                    typical.is_some(),
                ),
            );
        }
    }

    fn part(&self, &Row { kind, sums, usual_ns }: &Row, has_typical: bool) -> Part {
        let zone = sums.location.map(|location| self.events.describe_briefly(location, sums.extra));
        let (name, text) = match (kind, zone) {
            (PartKind::Zone(_), Some(zone)) => zone,
            (PartKind::BetweenPolls, zone) => (
                "(between polls)".into(),
                zone.map(|(name, _)| format!("last zone: {name}")).unwrap_or_default(),
            ),
            (PartKind::NoZone, _) => ("(no zone)".into(), String::new()),
            (PartKind::BeforeRange, _) => ("(before the range)".into(), String::new()),
            _ => (OTHER.into(), String::new()),
        };
        let Events { join, names, positions, .. } = self.events;
        let is_waiting_known = kind == PartKind::BetweenPolls
            || kind != PartKind::BeforeRange && join.schedule.is_known();
        Part {
            kind,
            name,
            text,
            other_thread: sums.other_thread.map(|at| names.thread(join.threads[at].id).into()),
            place: sums.location.and_then(|location| positions.of(location)),
            count: sums.count,
            self_ns: sums.self_ns,
            waiting_ns: sums.waiting_ns().filter(|_| is_waiting_known),
            typical_ns: has_typical.then_some(usual_ns),
        }
    }

    fn add_lines(&self, detail: &mut Detail, scope: &Scope, duration_ns: u64) -> io::Result<()> {
        let Events { join, lines, period_ns, .. } = self.events;
        // One sample would stand for more time than there was.
        if duration_ns < *period_ns {
            return Ok(());
        }
        // On all threads, and on its own.
        let mut counts = FxHashMap::<FileLine, [i64; 2]>::default();
        for (thread, times) in &scope.pieces {
            join.for_each_sample(&join.threads[*thread], times, |stack, count| {
                if let Some(&line) = lines.get(&stack) {
                    let [all, own] = counts.entry(line).or_default();
                    *all += count;
                    *own += if scope.is_own(*thread) { count } else { 0 };
                }
            })?;
        }
        let ns = |count: i64| (count.max(0) as u64).saturating_mul(*period_ns);
        let hottest = counts.iter().map(|(&line, &[_, own])| (ns(own), line)).max();
        detail.hot_line = hottest.filter(|&(ns, _)| ns > duration_ns / 3).map(|(_, line)| line);
        detail.lines = counts.into_iter().map(|(line, [all, _])| (line, ns(all))).collect();
        detail.lines.retain(|&(_, ns)| ns > 0);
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
            chosen.into_iter().filter_map(|(_, position)| messages.get_briefly(position)).collect();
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

/// The row that explains at least half of what an occurrence took longer than a typical one.
///
/// While one thread works, others wait for it just as long. So of several such rows, the cause is one that ran,
/// and then the one that is the least like its usual self.
fn cause_among(rows: &[Row], duration_ns: u64, typical_ns: u64) -> Option<usize> {
    let ratio = duration_ns as f64 / typical_ns.max(1) as f64;
    let explains = |row: &Row| {
        let Sums { self_ns, elsewhere_ns, .. } = *row.sums;
        // What another thread does all the time grows with any long frame.
        let is_bystander = elsewhere_ns > self_ns / 2
            && (self_ns as f64) < MIN_RATIO * ratio * row.usual_ns as f64;
        !matches!(row.kind, PartKind::Other | PartKind::BeforeRange)
            && !is_bystander
            && row.excess_ns() >= (duration_ns - typical_ns).div_ceil(2)
    };
    (0..rows.len()).filter(|&at| ratio >= MIN_RATIO && explains(&rows[at])).min_by_key(|&at| {
        let Row { kind, sums, usual_ns } = rows[at];
        let is_waiting = is_mostly_waiting(sums.waiting_ns(), sums.self_ns);
        (is_waiting, kind == PartKind::NoZone, Reverse(sums.self_ns / usual_ns.max(1)))
    })
}
