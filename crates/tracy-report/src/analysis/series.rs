//! Reduces any number of values to the few hundred that a chart needs.

use crate::model::{Series, SeriesSlot};

const MAX_SLOTS: u64 = 320;

/// Builds a [`Series`] without knowing its length: slots double in width whenever they run out.
#[derive(Default)]
pub struct SeriesBuilder {
    slots: Vec<Option<SeriesSlot>>,
    /// A slot is two to this power wide.
    shift: u32,
}

fn append(slot: &mut Option<SeriesSlot>, later: SeriesSlot) {
    let earlier = slot.unwrap_or(later);
    let min = earlier.min.min(later.min);
    let higher = if later.max > earlier.max { later } else { earlier };
    *slot = Some(SeriesSlot { min, last: later.last, ..higher });
}

impl SeriesBuilder {
    /// Values must come in the order of their positions.
    pub fn add(&mut self, position: u64, value: f64) {
        self.add_numbered(position, value, 0);
    }

    pub fn add_numbered(&mut self, position: u64, value: f64, number: u64) {
        self.reach(position);
        let slot = (position >> self.shift) as usize;
        self.slots.resize(self.slots.len().max(slot + 1), None);
        append(
            &mut self.slots[slot],
            SeriesSlot { min: value, max: value, last: value, number_of_max: number },
        );
    }

    fn reach(&mut self, position: u64) {
        while position >> self.shift >= MAX_SLOTS {
            let joined = |pair: &[Option<SeriesSlot>]| {
                let mut slot = None;
                pair.iter().flatten().for_each(|&later| append(&mut slot, later));
                slot
            };
            self.slots = self.slots.chunks(2).map(joined).collect();
            self.shift += 1;
        }
    }

    /// The series for a chart whose positions go up to `length`.
    pub fn finish(mut self, length: u64) -> Series {
        self.reach(length);
        let slot_ns = 1 << self.shift;
        Series { slots: self.slots, slot_ns, width: length.max(1) as f64 / slot_ns as f64 }
    }
}
