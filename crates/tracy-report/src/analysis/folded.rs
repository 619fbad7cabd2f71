//! Gives the largest folded zones their names back.
//!
//! A file has room for only so many locations. The recorder files each later one under its call site, and
//! stores the name with the zone. One pass ranks those names, and in the next the largest get the location ids
//! that the file does not use.

use std::cmp::Reverse;
use std::io::{Read, Seek};

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::FOLDED_WARNING;
use tracy_trace::records::{Location, Locations};
use tracy_trace::{Error, LocationId, Names, Record, StringId, Table, ZoneKind, ZoneWalker};

use super::Analysis;
use super::window::{Selection, Window};
use crate::model::{Options, Profile};

/// A call site, and a zone's own name.
type Key = (LocationId, StringId);

impl Profile {
    /// Like [`Self::read`], and exact for a trace that has more zone names than its file has locations. Such a
    /// trace is read three times, unless it comes through a pipe.
    pub fn read_file(mut file: impl Read + Seek, options: &Options) -> Result<Self, Error> {
        let profile = Self::read(&mut file, options)?;
        let is_folded = profile.warnings.iter().any(|warning| warning.code == FOLDED_WARNING);
        if !is_folded || profile.folded_sites.is_empty() || file.rewind().is_err() {
            return Ok(profile);
        }
        let largest = rank(&mut file, &profile, options)?;
        let sites = profile.folded_sites.clone();
        drop(profile);
        file.rewind()?;
        unfold(file, &largest, &sites, options)
    }
}

/// The name in each zone extra.
#[derive(Default)]
struct OwnNames(Table<1>);

impl OwnNames {
    fn observe(&mut self, record: &Record) {
        if let Record::ZoneExtra(extra) = record {
            self.0.push([extra.name.0.into()]);
        }
    }

    fn get(&self, extra: u32) -> Option<StringId> {
        let [name] = self.0.get(extra.into()).ok()?;
        (name != 0).then_some(StringId(name as u32))
    }
}

/// The folded names that the options choose, with the most time first.
fn rank(file: impl Read, first_pass: &Profile, options: &Options) -> Result<Vec<Key>, Error> {
    let window = Window::new(first_pass.origin_ns as i64, options);
    let mut names = Names::default();
    let mut own_names = OwnNames::default();
    let mut walker = ZoneWalker::default();
    let mut selection = Selection::Included;
    let mut totals: FxHashMap<Key, u64> = FxHashMap::default();
    tracy_trace::for_each(file, |record| {
        names.observe(&record);
        own_names.observe(&record);
        if let Record::Thread(thread) = &record {
            selection = Selection::of_thread(thread.id, &names.thread(thread.id), options);
        }
        let Some(zone) = walker.observe(&record) else { return };
        let end = if zone.end < 0 { i64::MAX } else { zone.end };
        if let ZoneKind::Cpu { extra } = zone.payload
            && selection == Selection::Included
            && first_pass.folded_sites.contains(&zone.location)
            && window.clip(zone.start, end).is_some()
            && let Some(name) = own_names.get(extra)
        {
            let total = totals.entry((zone.location, name)).or_default();
            *total = total.saturating_add(window.clipped_ns(zone.start, end));
        }
    })?;
    let mut ranked = Vec::from_iter(totals);
    ranked.sort_unstable_by_key(|&((site, name), ns)| (Reverse(ns), site, name.0));
    Ok(ranked.into_iter().take(i16::MAX as usize).map(|(key, _)| key).collect())
}

fn unfold(
    file: impl Read,
    largest: &[Key],
    sites: &FxHashSet<LocationId>,
    options: &Options,
) -> Result<Profile, Error> {
    let mut analysis = Analysis::new(options);
    let mut own_names = OwnNames::default();
    let mut new_ids = FxHashMap::default();
    let version = tracy_trace::for_each(file, |mut record| {
        own_names.observe(&record);
        match &mut record {
            Record::Locations(all) => new_ids = add_locations(all, largest),
            Record::ZoneStart(zone) if sites.contains(&zone.location) => {
                let key = own_names.get(zone.extra).map(|name| (zone.location, name));
                zone.location =
                    key.and_then(|key| new_ids.get(&key).copied()).unwrap_or(zone.location);
            }
            _ => {}
        }
        _ = tracy_trace::Visitor::record(&mut analysis, record);
    })?;
    sites.iter().for_each(|&site| analysis.zones.mark_as_rest(site));
    Ok(analysis.finish(version))
}

/// Declares as many of them as there are free ids.
fn add_locations(all: &mut Locations, largest: &[Key]) -> FxHashMap<Key, LocationId> {
    let used: FxHashSet<u64> = all.keys.iter().copied().collect();
    let free_addresses = (1..).filter(|address| !used.contains(address));
    let mut ids = FxHashMap::default();
    for (&(site, name), address) in largest.iter().zip(free_addresses) {
        let Ok(id) = i16::try_from(all.keys.len()) else { break };
        let Some(location) = all.dynamic.get(!site.0 as usize) else { continue };
        all.fixed.push((address, Location { name: name.into(), ..location.clone() }));
        all.keys.push(address);
        ids.insert((site, name), LocationId(id));
    }
    ids
}
