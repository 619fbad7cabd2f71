//! The slowest frames of each set, and the spikes among all of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use super::cursor::Cursor;
use super::frames::{Frame, Frames};
use super::inside::{Inspector, Measured, Scope, ScopeKind};
use super::join::Join;
use super::notable::MAX_SLOWEST;
use crate::model::{FrameSet, Occurrence, Spike, Stretch, Subject, sum};

/// A frame is a spike if it takes this many times the median, and this much longer.
const SPIKE_RATIO: u64 = 2;
const MIN_SPIKE_NS: u64 = 1_000_000;
const MIN_FRAMES_FOR_SPIKES: u64 = 5;
/// How many spikes of a set are looked into, to sort them by cause.
const MAX_SPIKES: usize = 200;
const MAX_SETS_WITH_SPIKES: usize = 3;
/// The spikes of further causes are told together.
const MAX_CAUSES: usize = 2;
const MAX_NUMBERS: usize = 4;

struct Survey {
    typical: Frame,
    /// Longest first.
    longest: Vec<Frame>,
    spike_count: usize,
}

fn is_spike(ns: u64, median_ns: u64) -> bool {
    ns / SPIKE_RATIO >= median_ns && ns - median_ns >= MIN_SPIKE_NS
}

/// A frame that began before `from` is typical only if there is no other.
fn survey(frames: &Frames, rows: Range<u64>, median_ns: u64, from: i64) -> io::Result<Survey> {
    let mut survey =
        Survey { typical: frames.get(rows.start)?, longest: Vec::new(), spike_count: 0 };
    // Of those within 1% of the median, the typical one is from the middle of the run, where all threads are at work.
    let middle = frames.get(rows.start.midpoint(rows.end))?.number;
    let distance = |frame: Frame| {
        (
            frame.start < from,
            frame.duration_ns().abs_diff(median_ns) / (median_ns / 100 + 1),
            frame.number.abs_diff(middle),
        )
    };
    for row in rows {
        let frame = frames.get(row)?;
        let ns = frame.duration_ns();
        if distance(frame) < distance(survey.typical) {
            survey.typical = frame;
        }
        survey.spike_count += usize::from(is_spike(ns, median_ns));
        if survey.longest.get(MAX_SPIKES - 1).is_none_or(|last| ns > last.duration_ns()) {
            let rank = survey.longest.partition_point(|other| other.duration_ns() >= ns);
            survey.longest.insert(rank, frame);
            survey.longest.truncate(MAX_SPIKES);
        }
    }
    Ok(survey)
}

/// Gives the set at `position` its slowest frames. Returns its spikes, and the times of each frame among them.
pub fn add_slowest(
    set: &mut FrameSet,
    position: usize,
    frames: &Frames,
    inspector: &mut Inspector,
) -> io::Result<(Vec<Spike>, Vec<Range<u64>>)> {
    let total = set.durations.count();
    let Survey { typical, mut longest, mut spike_count } = survey(
        frames,
        frames.sets[position].rows.clone(),
        set.durations.quantile(0.5),
        inspector.events.window.from,
    )?;
    if total < MIN_FRAMES_FOR_SPIKES || position >= MAX_SETS_WITH_SPIKES {
        spike_count = 0;
    }
    longest.truncate(spike_count.max(MAX_SLOWEST));
    let stretch = inspector.events.stretch(typical.start, typical.end);
    set.slowest.typical = (total > 1).then_some(stretch);
    let usual = if total > 1 { scope_of(typical, inspector)? } else { None };
    let usual = usual.map(|scope| inspector.measure(&scope)).transpose()?;
    let mut all = Vec::new();
    for frame in longest {
        all.push(occurrence(&set.name, frame, usual.as_ref(), inspector)?);
    }
    set.slowest.occurrences = all.iter().take(MAX_SLOWEST).cloned().collect();
    all.truncate(spike_count);
    let times = all.iter().map(Occurrence::times).collect();
    Ok((spikes(all, spike_count, Subject::Frames(position), total, stretch), times))
}

/// `None` if looking into it would take too long.
fn scope_of(frame: Frame, inspector: &mut Inspector) -> io::Result<Option<Scope>> {
    let thread = frame.zone.and_then(|ordinal| inspector.events.join.thread_of_zone(ordinal));
    let Some(mut scope) = inspector.frame_scope(frame.start..frame.end, thread) else {
        return Ok(None);
    };
    if !inspector.afford(&scope)? {
        return Ok(None);
    }
    if thread.is_none() {
        scope.kind = ScopeKind::Frame(inspector.thread_of_mark(&scope)?);
    }
    Ok(Some(scope))
}

fn occurrence(
    set_name: &str,
    frame: Frame,
    usual: Option<&Measured>,
    inspector: &mut Inspector,
) -> io::Result<Occurrence> {
    let events = inspector.events;
    let Stretch { start_ns, duration_ns } = events.stretch(frame.start, frame.end);
    let mut occurrence = Occurrence {
        start_ns,
        duration_ns,
        name: set_name.into(),
        number: Some(frame.number),
        ..Occurrence::default()
    };
    let Some(scope) = scope_of(frame, inspector)? else { return Ok(occurrence) };
    occurrence.detail = Some(inspector.afforded_detail(&scope, usual)?);
    let ScopeKind::Frame(Some(position)) = scope.kind else { return Ok(occurrence) };
    let Join { log, threads, .. } = events.join;
    let thread = &threads[position];
    occurrence.thread_id = Some(thread.id);
    occurrence.thread = events.names.thread(thread.id).into();
    let Some(ordinal) = frame.zone else { return Ok(occurrence) };
    let starting = Cursor::new(log, &thread.track)?.walk(
        log,
        frame.start..frame.start.saturating_add(1),
        0,
        drop,
    )?;
    if let Some(zone) = starting.iter().find(|zone| zone.ordinal == ordinal) {
        (occurrence.name, occurrence.text) = events.describe_briefly(zone.location, zone.extra);
        occurrence.centre = events.positions.of(zone.location);
    }
    Ok(occurrence)
}

/// `longest` are the longest of `count` spikes, longest first.
fn spikes(
    longest: Vec<Occurrence>,
    count: usize,
    subject: Subject,
    total: u64,
    typical: Stretch,
) -> Vec<Spike> {
    let is_at_least = longest.len() < count;
    let mut by_cause = BTreeMap::<_, Vec<Occurrence>>::new();
    for frame in longest {
        by_cause.entry(frame.cause().map(|part| part.kind)).or_default().push(frame);
    }
    let lost_ns = |frames: &Vec<Occurrence>| {
        sum(frames.iter().map(|frame| frame.duration_ns.saturating_sub(typical.duration_ns)))
    };
    let mut causes: Vec<_> = by_cause.into_values().collect();
    causes.sort_by_key(|frames| Reverse(lost_ns(frames)));
    let mut others = causes.split_off(causes.len().min(MAX_CAUSES));
    let cause_count = causes.len() + usize::from(others.len() == 1);
    if let Some(mut frames) = others.pop() {
        frames.extend(others.into_iter().flatten());
        frames.sort_by_key(|frame| Reverse(frame.duration_ns));
        causes.push(frames);
    }
    let spike = |(rank, mut frames): (usize, Vec<Occurrence>)| {
        let mut numbers: Vec<_> =
            frames.iter().take(MAX_NUMBERS).filter_map(|one| one.number).collect();
        numbers.sort_unstable();
        let ratios = [&frames[frames.len() - 1], &frames[0]].map(|frame| typical.ratio(frame));
        let count = frames.len() as u64;
        Spike {
            subject,
            count,
            is_at_least,
            has_one_cause: rank < cause_count,
            total,
            lost_ns: lost_ns(&frames),
            ratios,
            numbers,
            longest: frames.swap_remove(0),
        }
    };
    causes.into_iter().enumerate().map(spike).collect()
}
