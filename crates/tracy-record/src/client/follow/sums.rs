//! The time of each kind of zone since the live view was last drawn. Every zone comes through here.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tracy_builder::Location;
use tracy_trace::spans::centre_key;

use super::open_zones::{OpenZones, Timeline};
use crate::wire::event::Site;
use crate::wire::{Dialect, payload};

/// Further kinds share the first slot.
const MAX_SLOTS: usize = 1 << 14;
const CACHED_ADDRESSES: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Other,
    Address(u64),
    /// A name, a file and a line.
    Named(Rc<(Vec<u8>, Vec<u8>, u32)>),
}

/// In ticks.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Sum {
    pub own: i64,
    pub total: i64,
    pub longest: i64,
    pub count: u64,
}

pub struct Sums {
    dialect: Dialect,
    /// These two by slot.
    sums: Vec<Sum>,
    kinds: Vec<Kind>,
    by_address: FxHashMap<u64, u32>,
    /// Spares most zones a look into that map.
    cache: Box<[(u64, u32); CACHED_ADDRESSES]>,
    by_name: FxHashMap<Vec<u8>, u32>,
    key: Vec<u8>,
}

impl Sums {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            sums: vec![Sum::default()],
            kinds: vec![Kind::Other],
            by_address: FxHashMap::default(),
            cache: Box::new([(0, 0); _]),
            by_name: FxHashMap::default(),
            key: Vec::new(),
        }
    }

    /// Gives a timeline's innermost zone the time up to `ticks`.
    #[inline(always)]
    pub fn charge(&mut self, timeline: &mut Timeline, ticks: i64) {
        let until = ticks.max(timeline.counted_until);
        let since = std::mem::replace(&mut timeline.counted_until, until);
        if let Some(sum) =
            timeline.innermost().and_then(|zone| self.sums.get_mut(zone.slot as usize))
        {
            sum.own = sum.own.wrapping_add(until.wrapping_sub(since));
        }
    }

    #[inline(always)]
    pub fn count(&mut self, slot: u32, ticks: i64) {
        if let Some(sum) = self.sums.get_mut(slot as usize) {
            sum.count += 1;
            sum.total = sum.total.wrapping_add(ticks);
            sum.longest = sum.longest.max(ticks);
        }
    }

    #[inline(always)]
    pub fn slot(&mut self, site: Site, payload: &[u8]) -> u32 {
        let Site::Address(address) = site else { return self.slot_by_name(payload) };
        match self.cache[cache_position(address)] {
            (cached, slot) if cached == address => slot,
            _ => self.slot_by_address(address),
        }
    }

    #[inline(never)]
    fn slot_by_address(&mut self, address: u64) -> u32 {
        let slot = self.by_address.get(&address).copied().unwrap_or_else(|| {
            self.add(Kind::Address(address))
                .inspect(|&slot| _ = self.by_address.insert(address, slot))
                .unwrap_or(0)
        });
        self.cache[cache_position(address)] = (address, slot);
        slot
    }

    #[inline(never)]
    fn slot_by_name(&mut self, payload: &[u8]) -> u32 {
        let Some(location) = payload::location(payload, self.dialect) else { return 0 };
        let Location { file, line, .. } = location;
        let name = centre_key(location.zone_name(), file);
        self.key.clear();
        [name, file, &line.to_le_bytes()].iter().for_each(|part| self.key.extend_from_slice(part));
        self.by_name.get(&self.key).copied().unwrap_or_else(|| {
            let kind = Kind::Named(Rc::new((name.into(), file.into(), line)));
            self.add(kind)
                .inspect(|&slot| _ = self.by_name.insert(self.key.clone(), slot))
                .unwrap_or(0)
        })
    }

    fn add(&mut self, kind: Kind) -> Option<u32> {
        (self.kinds.len() < MAX_SLOTS).then(|| {
            self.kinds.push(kind);
            self.sums.push(Sum::default());
            self.kinds.len() as u32 - 1
        })
    }

    /// The sums so far, with open zones counted up to `ticks`. It then begins anew.
    pub fn take(&mut self, zones: &mut OpenZones, ticks: i64) -> Vec<(Kind, Sum)> {
        let mut timelines = zones.timelines_mut();
        timelines.iter_mut().for_each(|(_, timeline)| self.charge(timeline, ticks));
        let old = std::mem::replace(self, Self::new(self.dialect));
        for zone in timelines.iter_mut().flat_map(|(_, timeline)| timeline.open_mut()) {
            zone.slot = self.slot(zone.site(), &zone.payload);
        }
        old.kinds.into_iter().zip(old.sums).filter(|(_, sum)| *sum != Sum::default()).collect()
    }
}

/// A location takes 32 bytes.
#[inline(always)]
fn cache_position(address: u64) -> usize {
    (address / 32) as usize % CACHED_ADDRESSES
}
