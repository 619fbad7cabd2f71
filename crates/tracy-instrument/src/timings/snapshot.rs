use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use super::clock::Clock;
use super::ledger::Ledger;
use super::thread::LEDGERS;

/// Reads every zone's figures so far, from all threads, running or ended.
///
/// No thread is stopped, so a busy thread's figures are from moments microseconds apart. A zone
/// that is still open is counted, with its time until now. The first snapshot that holds a zone
/// takes a millisecond longer, to measure the rate of the CPU's counter.
pub fn snapshot() -> Snapshot {
    let clock = Clock::get();
    let mut sums = BTreeMap::<_, [u64; 4]>::new();
    for account in LEDGERS.iter().flat_map(Ledger::accounts) {
        let Some(site) = account.site.get() else { continue };
        let (own, total) = (account.own.ticks(&clock), account.total.ticks(&clock));
        let figures = [account.count.get(), total, own.min(total), account.saved_ns.get()];
        let sum = sums.entry((site.name(), site.file, site.line)).or_default();
        *sum = std::array::from_fn(|index| sum[index].saturating_add(figures[index]));
    }
    let (date, duration) = (SystemTime::now(), clock.age());
    let time = |ticks| Duration::from_nanos((ticks as f64 * clock.nanoseconds_per_tick()) as u64);
    let zones = sums.into_iter().map(|((name, file, line), [count, total, own, saved])| {
        let (total, own, saved) = (time(total), time(own), Duration::from_nanos(saved));
        ZoneTimings { name, file, line, count, total, own, saved }
    });
    Snapshot::new(date, duration, duration, zones)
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
        zones.sort_by_key(|zone| (Reverse(zone.own), zone.place()));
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
        let before: BTreeMap<_, _> = earlier.zones.iter().map(|old| (old.place(), old)).collect();
        let zones = self.zones.iter().map(|zone| {
            let Some(old) = before.get(&zone.place()) else { return zone.clone() };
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

    fn place(&self) -> (&'static str, &'static str, u32) {
        (self.name, self.file, self.line)
    }
}
