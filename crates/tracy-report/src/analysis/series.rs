//! Reduces any number of values to the few hundred that a chart needs.

use crate::model::Series;

const MAX_SLOTS: usize = 320;

/// Builds a [`Series`] without knowing its length: slots double in width whenever they run out.
#[derive(Default)]
pub struct SeriesBuilder {
    slots: Series,
    /// A slot is two to this power wide.
    shift: u32,
}

fn widen(slot: &mut Option<(f64, f64)>, (min, max): (f64, f64)) {
    *slot = Some(slot.map_or((min, max), |(low, high)| (low.min(min), high.max(max))));
}

impl SeriesBuilder {
    pub fn add(&mut self, position: u64, value: f64) {
        while position >> self.shift >= MAX_SLOTS as u64 {
            let joined = |pair: &[Option<(f64, f64)>]| {
                let mut slot = None;
                pair.iter().flatten().for_each(|&range| widen(&mut slot, range));
                slot
            };
            self.slots = self.slots.chunks(2).map(joined).collect();
            self.shift += 1;
        }
        let slot = (position >> self.shift) as usize;
        self.slots.resize(self.slots.len().max(slot + 1), None);
        widen(&mut self.slots[slot], (value, value));
    }

    /// The slots, and how far they reach.
    pub fn finish(self) -> (Series, u64) {
        let span = (self.slots.len() as u64).saturating_mul(1 << self.shift);
        (self.slots, span)
    }
}
