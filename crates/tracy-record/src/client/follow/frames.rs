//! The frame that each set is in.

use rustc_hash::FxHashMap;

use crate::wire::event::FrameEvent;

/// A program that keeps making new names must not fill the memory.
const MAX_SETS: usize = 4096;

/// By the address of the name.
#[derive(Default)]
pub struct FrameSets(pub FxHashMap<u64, FrameSet>);

#[derive(Default)]
pub struct FrameSet {
    /// The mark or the start of the frame that goes on.
    pub open: Option<FrameEvent<'static>>,
    /// How many marks came before that one, or how many frames have ended.
    pub earlier: u64,
    latest: i64,
}

impl FrameSets {
    /// Returns the set and the start of the frame that this event ends, if it ends one.
    pub fn take(&mut self, event: FrameEvent, ticks: i64) -> Option<(u64, i64)> {
        let (name, open) = match event {
            FrameEvent::Mark { time, name } => (name, Some(FrameEvent::Mark { time, name })),
            FrameEvent::Start { time, name } => (name, Some(FrameEvent::Start { time, name })),
            FrameEvent::End { name, .. } => (name, None),
            _ => return None,
        };
        let set = self.0.entry(name).or_default();
        let start = std::mem::replace(&mut set.latest, ticks);
        std::mem::replace(&mut set.open, open)?;
        set.earlier += 1;
        Some((name, start))
    }

    pub fn forget_oldest(&mut self) {
        keep_latest(&mut self.0, MAX_SETS, |set| set.latest);
    }
}

/// Removes all but about `count` entries.
pub fn keep_latest<K, V>(map: &mut FxHashMap<K, V>, count: usize, time: impl Fn(&V) -> i64) {
    let Some(excess) = map.len().checked_sub(count + 1) else { return };
    let mut times: Vec<i64> = map.values().map(&time).collect();
    let last_dropped = *times.select_nth_unstable(excess).1;
    map.retain(|_, value| time(value) > last_dropped);
}
