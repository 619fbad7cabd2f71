//! Joins the zones that share a field's value into requests, in bounded memory.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::{LocationId, Sorter, Table};

use super::events::Events;
use super::fields;
use super::inside::{Inspector, Scope, ScopeKind};
use super::notable::Found;
use super::window::elapsed;
use crate::model::{Group, Groups, Options, Rest, Search, shortened};

const MAX_GROUPS: usize = 100_000;
/// For a field that was chosen without `--group-by`.
const MAX_UNASKED_GROUPS: usize = 500;
const MAX_DETAILED: usize = 10;
/// A request with more zones than this is not looked into.
const MAX_DETAILED_ZONES: u64 = 100_000;

/// The zones of all requests, by request and then by start.
struct Zones(Table<4>);

struct Zone {
    times: Range<i64>,
    /// A position in `Join::threads`.
    thread: usize,
    location: LocationId,
    extra: u32,
}

impl Zones {
    fn get(&self, row: u64) -> io::Result<Zone> {
        let [start, end, thread, name] = self.0.get(row)?;
        let location = LocationId((name >> 32) as i16);
        Ok(Zone { times: start..end, thread: thread as usize, location, extra: name as u32 })
    }

    /// Calls `take` with each stretch of a thread's time that the zones cover. Nested ones add none.
    fn for_each_piece(
        &self,
        rows: Range<u64>,
        mut take: impl FnMut(usize, Range<i64>),
    ) -> io::Result<()> {
        let mut reached = FxHashMap::default();
        for row in rows {
            let Zone { times, thread, .. } = self.get(row)?;
            let reached = reached.entry(thread).or_insert(i64::MIN);
            if times.end > *reached {
                take(thread, times.start.max(*reached)..times.end);
                *reached = times.end;
            }
        }
        Ok(())
    }

    fn scope(&self, request: &Request, kept_from: i64) -> io::Result<Option<Scope>> {
        if request.rows.end - request.rows.start > MAX_DETAILED_ZONES {
            return Ok(None);
        }
        let mut pieces = Vec::new();
        self.for_each_piece(request.rows.clone(), |thread, times| {
            pieces.push((thread, times.start.max(kept_from)..times.end.max(kept_from)));
        })?;
        Ok(Some(Scope { times: request.times.clone(), pieces, kind: ScopeKind::Request }))
    }
}

struct Request {
    times: Range<i64>,
    /// Positions in [`Zones`].
    rows: Range<u64>,
}

impl Request {
    /// A row that sorts the longest first.
    fn encode(&self) -> [i64; 4] {
        let Self { times, rows } = self;
        [times.start.saturating_sub(times.end), times.start, rows.start as i64, rows.end as i64]
    }

    fn decode([less_latency, start, first, after]: [i64; 4]) -> Self {
        Self { times: start..start.saturating_sub(less_latency), rows: first as u64..after as u64 }
    }
}

/// A request counts whole, in the range in which it ends. With a search, only those that have its text are listed.
pub fn by_field(field: &str, options: &Options, inspector: &mut Inspector) -> io::Result<Groups> {
    let events = inspector.events;
    let (zones, requests) = gather(field, events)?;
    let median_rank = requests.count() / 2;
    let has_several = requests.count() > 1;
    let is_asked_for = options.group_by.is_some();
    let limit = if is_asked_for { MAX_GROUPS } else { MAX_UNASKED_GROUPS };
    let search = options.search.as_deref().map(Search::new);
    let mut groups =
        Groups { field: field.into(), is_asked_for, count: requests.count(), ..Groups::default() };
    let mut detailed = Vec::new();
    let mut typical = None;
    for (rank, row) in (0..).zip(requests.into_rows()?) {
        let row = row?;
        let request = Request::decode(row);
        if has_several && rank == median_rank {
            typical = Some(Request::decode(row));
        }
        if let Some(wanted) = &search {
            let Zone { location, extra, .. } = zones.get(request.rows.start)?;
            let (name, text) = events.describe(location, extra);
            if !wanted.is_in(&name) && !wanted.is_in(&text) {
                continue;
            }
        }
        if groups.longest.len() < limit {
            groups.longest.push(group(field, &request, &zones, events)?);
        } else {
            groups.rest.add(Rest::of([elapsed(request.times.start, request.times.end)]));
        }
        if detailed.len() < MAX_DETAILED {
            detailed.push(request);
        }
    }
    let mut usual = None;
    if let Some(request) = typical {
        groups.typical = Some(events.stretch(request.times.start, request.times.end));
        if let Some(scope) = zones.scope(&request, events.window.kept_from())? {
            usual = inspector.measure_if_affordable(&scope)?;
        }
    }
    for (group, request) in groups.longest.iter_mut().zip(&detailed) {
        if let Some(scope) = zones.scope(request, events.window.kept_from())? {
            group.whole.detail = inspector.detail(&scope, usual.as_ref())?;
        }
    }
    Ok(groups)
}

fn value_of<'a>(field: &str, name: &'a str, text: &'a str) -> Option<&'a str> {
    fields::of_zone(name, text).find(|&(other, _)| other == field).map(|(_, value)| value)
}

/// Every zone that has the field, and a row for each [`Request`].
fn gather(field: &str, events: &Events) -> io::Result<(Zones, Sorter<4>)> {
    let mut by_value = Sorter::default();
    events.for_each_judged(
        |_, name, text| value_of(field, name, text).map(fields::hash),
        |thread, zone, hash| {
            let name = i64::from(zone.location.0) << 32 | i64::from(zone.extra);
            by_value.push([
                hash as i64,
                zone.start,
                zone.depth.into(),
                zone.end,
                thread as i64,
                name,
            ]);
        },
    )?;
    let mut zones = Zones(Table::default());
    let mut requests = Sorter::default();
    let mut add = |request: &Request| {
        if events.window.holds_end_of(request.times.start, request.times.end) {
            requests.push(request.encode());
        }
    };
    let mut current: Option<(i64, Request)> = None;
    for row in by_value.into_rows()? {
        let [hash, start, _, end, thread, name] = row?;
        if let Some((_, finished)) = current.take_if(|(other, _)| *other != hash) {
            add(&finished);
        }
        let first = zones.0.count();
        let (_, request) =
            current.get_or_insert((hash, Request { times: start..end, rows: first..first }));
        request.times.end = request.times.end.max(end);
        request.rows.end += 1;
        zones.0.push([start, end, thread, name]);
    }
    current.inspect(|(_, last)| add(last));
    Ok((zones, requests))
}

fn group(field: &str, request: &Request, zones: &Zones, events: &Events) -> io::Result<Group> {
    let Zone { thread, location, extra, .. } = zones.get(request.rows.start)?;
    let mut busy_ns = 0u64;
    zones.for_each_piece(request.rows.clone(), |_, times| {
        busy_ns = busy_ns.saturating_add(elapsed(times.start, times.end));
    })?;
    let Range { start, end } = request.times;
    let thread = events.join.threads[thread].id;
    let (name, text) = events.describe(location, extra);
    Ok(Group {
        value: shortened(value_of(field, &name, &text).unwrap_or_default().into()),
        zone_count: request.rows.end - request.rows.start,
        busy_ns,
        whole: events.occurrence(Found { thread, location, extra, start, end, is_cut: false }),
    })
}
