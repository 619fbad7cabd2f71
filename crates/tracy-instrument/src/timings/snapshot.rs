//! Adding up all threads' counters.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use super::clock::Clock;
use super::counters::{SiteCounters, ThreadCounters};
use super::thread::ALL_COUNTERS;

/// Reads every zone's figures so far, from all threads, running or ended.
///
/// No thread is stopped, so a busy thread's figures are from moments microseconds apart. A zone
/// that is still open is counted, with its time until now. The first snapshot that holds a zone
/// takes a millisecond longer, to measure the rate of the CPU's counter.
pub fn snapshot() -> Snapshot {
    let clock = Clock::get();
    let mut sums = BTreeMap::<_, Sums>::new();
    for site in ALL_COUNTERS.iter().flat_map(ThreadCounters::sites) {
        let Some(info) = site.info.get() else { continue };
        sums.entry((info.name(), info.file, info.line)).or_default().add(site, &clock);
    }
    let date = SystemTime::now();
    let duration = clock.age();
    let time = |ticks| Duration::from_nanos((ticks as f64 * clock.nanoseconds_per_tick()) as u64);
    let zones = sums.into_iter().map(|((name, file, line), sums)| ZoneTimings {
        name,
        file,
        line,
        count: sums.count,
        total: time(sums.total_ticks),
        own: time(sums.self_ticks),
        saved: Duration::from_nanos(sums.saved_ns),
    });
    Snapshot::new(date, duration, duration, zones)
}

/// One site's counters, added up over threads.
#[derive(Default)]
struct Sums {
    count: u64,
    total_ticks: u64,
    self_ticks: u64,
    saved_ns: u64,
}

impl Sums {
    fn add(&mut self, site: &SiteCounters, clock: &Clock) {
        let self_ticks = site.self_time.ticks(clock);
        let total_ticks = site.total_time.ticks(clock);
        self.count = self.count.saturating_add(site.count.get());
        self.total_ticks = self.total_ticks.saturating_add(total_ticks);
        self.self_ticks = self.self_ticks.saturating_add(self_ticks.min(total_ticks));
        self.saved_ns = self.saved_ns.saturating_add(site.saved_ns.get());
    }
}

/// The figures of every zone that ran in some span of time. `Display` prints them as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub(super) date: SystemTime,
    /// On the process's clock.
    end: Duration,
    duration: Duration,
    zones: Vec<ZoneTimings>,
}

impl Snapshot {
    fn new(
        date: SystemTime,
        end: Duration,
        duration: Duration,
        zones: impl Iterator<Item = ZoneTimings>,
    ) -> Self {
        let ran = |zone: &ZoneTimings| zone.count > 0 || !(zone.total + zone.saved).is_zero();
        let mut zones: Vec<_> = zones.filter(ran).collect();
        zones.sort_by_key(|zone| (Reverse(zone.own), zone.key()));
        Self { date, end, duration, zones }
    }

    /// The zones, largest self time first.
    pub fn zones(&self) -> &[ZoneTimings] {
        &self.zones
    }

    /// The zone with this name. Of several, the one with the largest self time.
    pub fn zone(&self, name: &str) -> Option<&ZoneTimings> {
        self.zones.iter().find(|zone| zone.name == name)
    }

    /// The wall time covered: since the process's first zone or snapshot, or between two snapshots.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// What happened between `earlier` and this snapshot, without the zones that did not run.
    ///
    /// Both come from [`snapshot`]. Figures stop at zero if `earlier` is in fact the later one.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        let before: BTreeMap<_, _> = earlier.zones.iter().map(|old| (old.key(), old)).collect();
        let zones = self.zones.iter().map(|zone| {
            let Some(old) = before.get(&zone.key()) else { return zone.clone() };
            let total = zone.total.saturating_sub(old.total);
            ZoneTimings {
                count: zone.count.saturating_sub(old.count),
                total,
                own: zone.own.saturating_sub(old.own).min(total),
                saved: zone.saved.saturating_sub(old.saved),
                ..*zone
            }
        });
        Self::new(self.date, self.end, self.end.saturating_sub(earlier.end), zones)
    }
}

/// One zone's figures, summed over all threads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZoneTimings {
    name: &'static str,
    file: &'static str,
    line: u32,
    count: u64,
    total: Duration,
    own: Duration,
    saved: Duration,
}

impl ZoneTimings {
    /// The name in the source, or else the function's path.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The source file, as [`file!`] gives it.
    pub fn file(&self) -> &'static str {
        self.file
    }

    /// The line in the source file.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// How often the zone began. A call of an `async fn` counts once, however often it is polled.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The time inside the zone, with recursion counted once.
    pub fn total_time(&self) -> Duration {
        self.total
    }

    /// The time during which it was its thread's innermost zone.
    pub fn self_time(&self) -> Duration {
        self.own
    }

    /// What the [cache hits](crate::cost::hit) at its line saved.
    pub fn saved_time(&self) -> Duration {
        self.saved
    }

    fn key(&self) -> (&'static str, &'static str, u32) {
        (self.name, self.file, self.line)
    }
}
