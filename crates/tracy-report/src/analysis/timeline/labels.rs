//! The names and texts of a timeline's zones, each kept once.

use rustc_hash::FxHashMap;
use tracy_trace::{LocationId, StringId};

use crate::analysis::centres::Positions;
use crate::analysis::events::Events;
use crate::model::timeline::Label;

#[derive(Default)]
pub struct Labels {
    pub all: Vec<Label>,
    /// By location, and for a thread's zone, its own name and text.
    positions: FxHashMap<(LocationId, Option<[StringId; 2]>), usize>,
}

impl Labels {
    pub fn of_zone(&mut self, location: LocationId, extra: u32, events: &Events) -> usize {
        let key = (location, Some(events.extras.name_and_text(extra)));
        *self.positions.entry(key).or_insert_with(|| {
            let (name, text) = events.describe_briefly(location, extra);
            self.all.push(Label {
                name,
                text,
                centre: events.positions.of(location),
                is_gpu: false,
            });
            self.all.len() - 1
        })
    }

    pub fn of_gpu_zone(
        &mut self,
        location: LocationId,
        events: &Events,
        positions: &Positions,
    ) -> usize {
        *self.positions.entry((location, None)).or_insert_with(|| {
            let (name, text) = events.describe_briefly(location, 0);
            self.all.push(Label { name, text, centre: positions.of(location), is_gpu: true });
            self.all.len() - 1
        })
    }
}
