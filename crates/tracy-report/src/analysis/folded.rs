//! Gives the largest folded zones their names back.
//!
//! A file has room for only so many locations. The recorder files each later one under its call site, and
//! stores the name with the zone. One pass ranks those names, and in the next the largest get the location ids
//! that the file does not use.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Read, Seek};

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::FOLDED_WARNING;
use tracy_trace::records::{Location, Locations};
use tracy_trace::spans::centre_name;
use tracy_trace::{
    Error, LocationId, Names, Record, Sorter, StringId, Tapped, ZoneKind, ZoneWalker,
};

use super::events::Extras;
use super::reader::Analysis;
use super::window::{Selection, Window};
use crate::model::{Options, Profile};

/// A call site, and a zone's own name.
type Key = (LocationId, StringId);

/// As many as a file can have free ids.
const MAX_UNFOLDED: usize = i16::MAX as usize;
const MAX_SUMS_IN_MEMORY: usize = 50_000;

impl Profile {
    /// Like [`Self::read`], and exact for a trace that has more zone names than its file has locations. Such a
    /// trace is read three times, unless it comes through a pipe.
    pub fn read_file(mut file: impl Read + Seek, options: &Options) -> Result<Self, Error> {
        let can_rewind = file.stream_position().is_ok();
        let mut analysis = Analysis::new(options);
        analysis.is_repeated_if_folded = can_rewind;
        let profile = Self::read_with(&mut file, analysis)?;
        if !profile.is_folded() || !can_rewind {
            return Ok(profile);
        }
        file.rewind()?;
        let largest = rank(&mut file, &profile, options)?;
        let sites = profile.folded_sites.clone();
        drop(profile);
        file.rewind()?;
        unfold(file, &largest, &sites, options)
    }

    /// Reads a trace while another thread saves it. `None` if the saving failed, or if only
    /// [`Self::read_file`] is exact for this trace.
    pub fn read_tapped(source: Tapped, options: &Options) -> Option<Self> {
        let mut analysis = Analysis::new(options);
        analysis.is_repeated_if_folded = true;
        let version = tracy_trace::read_tapped(source, &mut analysis).ok()?;
        Some(analysis.finish(version)).filter(|profile| !profile.is_folded())
    }

    /// Whether its file has zones that are filed under their call site, with a name of their own.
    pub(crate) fn is_folded(&self) -> bool {
        let has_warning = self.warnings.iter().any(|warning| warning.code == FOLDED_WARNING);
        has_warning && !self.folded_sites.is_empty()
    }
}

/// The name in each zone extra.
#[derive(Default)]
struct OwnNames(Extras);

impl OwnNames {
    fn observe(&mut self, record: &Record) {
        if let Record::ZoneExtra(extra) = record {
            self.0.push(extra);
        }
    }

    fn get(&self, extra: u32) -> Option<StringId> {
        let [name, _] = self.0.name_and_text(extra);
        (name.0 != 0).then_some(name)
    }
}

/// The time of each folded name, in bounded memory.
#[derive(Default)]
struct Totals {
    recent: FxHashMap<Key, u64>,
    /// Rows of a name, a site and a part of their time.
    earlier: Sorter<3>,
}

impl Totals {
    fn add(&mut self, key: Key, ns: u64) {
        if self.recent.len() == MAX_SUMS_IN_MEMORY {
            self.spill();
        }
        let total = self.recent.entry(key).or_default();
        *total = total.saturating_add(ns);
    }

    fn spill(&mut self) {
        for ((site, name), ns) in self.recent.drain() {
            self.earlier.push([name.0.into(), site.0.into(), ns as i64]);
        }
    }

    /// The keys with the most weight, in that order. `weigh` gets a key's time, and may leave the key out.
    fn largest(mut self, weigh: impl Fn(Key, u64) -> Option<u64>) -> io::Result<Vec<Key>> {
        self.spill();
        let mut rows = self.earlier.into_rows()?.peekable();
        let mut largest = BinaryHeap::new();
        while let Some([name, site, ns]) = rows.next().transpose()? {
            let mut total = ns as u64;
            while let Some(Ok([.., more])) =
                rows.next_if(|row| row.as_ref().is_ok_and(|row| row[..2] == [name, site]))
            {
                total = total.saturating_add(more as u64);
            }
            let site = LocationId(site as i16);
            if let Some(weight) = weigh((site, StringId(name as u32)), total) {
                largest.push((Reverse(weight), site, name as u32));
            }
            if largest.len() > MAX_UNFOLDED {
                largest.pop();
            }
        }
        let sorted = largest.into_sorted_vec().into_iter();
        Ok(sorted.map(|(_, site, name)| (site, StringId(name))).collect())
    }
}

/// The folded names that the options choose, with the most time first.
fn rank(file: impl Read, first_pass: &Profile, options: &Options) -> Result<Vec<Key>, Error> {
    let window = Window::new(first_pass.origin_ns as i64, first_pass.part, options);
    let mut names = Names::default();
    let mut own_names = OwnNames::default();
    let mut walker = ZoneWalker::default();
    let mut selection = Selection::Included;
    let mut totals = Totals::default();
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
            totals.add((zone.location, name), window.clipped_ns(zone.start, end));
        }
    })?;
    let weigh = |(site, name): Key, ns| {
        let Some(wanted) = &options.wanted_names else { return Some(ns) };
        let name = names.text(name).unwrap_or_default();
        wanted.get(&centre_name(&name, &names.place(site).file)).copied()
    };
    Ok(totals.largest(weigh)?)
}

fn unfold(
    file: impl Read,
    largest: &[Key],
    sites: &FxHashSet<LocationId>,
    options: &Options,
) -> Result<Profile, Error> {
    let mut analysis = Analysis::new(options);
    analysis.is_known_to_be_folded = true;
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
