//! Puts GPU zones in the order in which the device began them.
//!
//! Zones are listed as the CPU submitted them, but a device can run them in another order, and Tracy's
//! viewer searches each list of siblings by time. A zone moves with all below it, which can be more than
//! fits memory. So there is a pass through a spool for each depth at which siblings are out of order.

use std::collections::BTreeSet;

use crate::spool::{Columns, Key, Keyed, Rows, Scratch, Spool};

/// A zone, which is followed by its children.
pub trait Nested: Columns {
    fn children(&self) -> u32;
    /// When the device began it, if that is known.
    fn start(&self) -> Option<i64>;
}

/// Takes the zones of one timeline, and gives them back with all siblings in time order.
pub struct TimeOrder<Z> {
    zones: Spool<Keyed<Z>>,
    depths: Depths,
    /// By depth: the start of the latest sibling.
    latest: Vec<i64>,
    unordered_depths: BTreeSet<usize>,
}

/// For each open zone, how many of its children are still to come.
#[derive(Default)]
pub struct Depths(Vec<u32>);

impl Depths {
    pub fn of_next(&mut self, zone: &impl Nested) -> usize {
        while self.0.pop_if(|left| *left == 0).is_some() {}
        if let Some(left) = self.0.last_mut() {
            *left -= 1;
        }
        self.0.push(zone.children());
        self.0.len() - 1
    }
}

/// The viewer takes a time that never came for the latest of all.
fn order_of(zone: &impl Nested) -> i64 {
    zone.start().unwrap_or(i64::MAX)
}

impl<Z: Nested> TimeOrder<Z> {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            zones: Spool::new(scratch),
            depths: Depths::default(),
            latest: Vec::new(),
            unordered_depths: BTreeSet::new(),
        }
    }

    pub fn push(&mut self, zone: Z) {
        let depth = self.depths.of_next(&zone);
        self.latest.resize(depth + 1, 0);
        if std::mem::replace(&mut self.latest[depth], order_of(&zone)) > order_of(&zone) {
            self.unordered_depths.insert(depth);
        }
        self.zones.push(Keyed { key: Key::default(), value: zone });
    }

    pub fn into_zones(mut self) -> impl Iterator<Item = Z> {
        for depth in self.unordered_depths {
            sort_siblings(self.zones.take_rows(), depth, &mut self.zones);
        }
        self.zones.into_rows().map(|row| row.value)
    }
}

/// Each zone above `depth` starts a group, and so stays in place. Those below share their ancestor's key.
fn sort_siblings<Z: Nested>(zones: Rows<Keyed<Z>>, depth: usize, out: &mut Spool<Keyed<Z>>) {
    let mut depths = Depths::default();
    let mut key = Key::default();
    for Keyed { value: zone, .. } in zones {
        let own_depth = depths.of_next(&zone);
        if own_depth < depth {
            key = Key { group: key.group + 1, order: -1 };
        } else if own_depth == depth {
            key.order = order_of(&zone);
        }
        out.push(Keyed { key, value: zone });
    }
}
