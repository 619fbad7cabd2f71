//! Counts each thread's zones and samples.
//!
//! Where the kernel gives a client no clock for its samples, as in many virtual machines, all have the time 0.
//! Those cannot be put in a time range.

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::conventions::is_profiler_thread;
use tracy_trace::records;

use super::window::{Selection, Window};
use crate::model::Thread;

#[derive(Default)]
pub struct Threads {
    /// The chosen threads, each with whether it has any zone or sample, in the time range or not.
    finished: Vec<(Thread, bool)>,
    current: Current,
    pub samples: SampleCounts,
}

/// Of the program's own threads.
#[derive(Default)]
pub struct SampleCounts {
    /// Whatever the options choose.
    pub exist: bool,
    /// Whether any has a time.
    pub are_timed: bool,
    /// The most that one thread has without times.
    pub most_untimed: u64,
    /// Those of the chosen threads that were left out for having no times.
    pub left_out: u64,
}

#[derive(Default)]
struct Current {
    /// Absent if it is not chosen.
    thread: Option<Thread>,
    is_profiler: bool,
    has_zones: bool,
    all: i64,
    untimed: i64,
    counted: i64,
}

impl Threads {
    pub fn begin(&mut self, thread: &records::Thread, name: &str, selection: Selection) {
        let chosen = || Thread { id: thread.id, name: name.into(), ..Thread::default() };
        self.current = Current {
            thread: (selection == Selection::Included).then(chosen),
            is_profiler: is_profiler_thread(name),
            has_zones: thread.zones > 0,
            ..Current::default()
        };
    }

    /// Adds `count` samples, or takes them out again. Returns whether they count in the report.
    pub fn add_samples(&mut self, time: i64, count: i64, window: &mut Window) -> bool {
        let current = &mut self.current;
        if current.is_profiler {
            return false;
        }
        current.all += count;
        let is_in_range = if time <= 0 {
            current.untimed += count;
            window.is_whole_run()
        } else {
            self.samples.are_timed = true;
            window.observe(time)
        };
        let is_counted = is_in_range && current.thread.is_some();
        if is_counted {
            current.counted += count;
        }
        is_counted
    }

    /// Ends the current thread, of whose zones `zone_count` count.
    pub fn end(&mut self, zone_count: u64, window: &Window) {
        let current = std::mem::take(&mut self.current);
        let [all, untimed, counted] =
            [current.all, current.untimed, current.counted].map(|count| count.max(0) as u64);
        self.samples.exist |= all > 0;
        self.samples.most_untimed = self.samples.most_untimed.max(untimed);
        let Some(thread) = current.thread else { return };
        if !window.is_whole_run() {
            self.samples.left_out += untimed;
        }
        let is_active = current.has_zones || all > 0;
        self.finished.push((Thread { zones: zone_count, samples: counted, ..thread }, is_active));
    }

    /// `open_zones` says by thread how many more zones count. `active` had zones or samples before a crop.
    pub fn finish(
        mut self,
        open_zones: &FxHashMap<u64, u64>,
        active: &FxHashSet<u64>,
    ) -> Vec<Thread> {
        self.finished.retain(|(thread, is_active)| *is_active || active.contains(&thread.id));
        let with_open = |(thread, _): (Thread, bool)| Thread {
            zones: thread.zones + open_zones.get(&thread.id).unwrap_or(&0),
            ..thread
        };
        self.finished.into_iter().map(with_open).collect()
    }
}
