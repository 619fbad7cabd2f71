//! What a trace that holds a part of a run says about the rest of it.

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::part::{ActiveThread, Cut, FramesBefore};

use super::window::Window;
use super::zone_log::LoggedZone;

#[derive(Default)]
pub struct Excerpt {
    /// The true times of the zones at the edges, by thread and depth.
    cuts: FxHashMap<(u64, u32), Vec<i64>>,
    pub active_threads: FxHashSet<u64>,
    /// By the address of the set's name.
    pub frames_before: FxHashMap<u64, u64>,
}

impl Excerpt {
    pub fn observe(&mut self, app_info: &str) {
        if let Some(cut) = Cut::from_app_info(app_info) {
            self.cuts.entry((cut.thread, cut.depth)).or_default().push(cut.time);
        }
        self.active_threads.extend(ActiveThread::from_app_info(app_info).map(|thread| thread.0));
        self.frames_before
            .extend(FramesBefore::from_app_info(app_info).map(|one| (one.set, one.count)));
    }

    /// A zone with the times that it had in the whole run, for those who count it whole.
    pub fn uncut(&self, thread: u64, mut zone: LoggedZone, window: &Window) -> LoggedZone {
        let Some(part) = window.part.filter(|_| window.is_at_edge(zone.start, zone.end)) else {
            return zone;
        };
        for &time in self.cuts.get(&(thread, zone.depth)).into_iter().flatten() {
            if time < part.from && zone.start == part.from {
                zone.start = time;
            } else if time > part.to && zone.end == part.to {
                zone.end = time;
            }
        }
        zone
    }
}
