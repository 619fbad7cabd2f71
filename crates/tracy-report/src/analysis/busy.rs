//! How long a device had work, with overlapping streams counted once.

use super::window::elapsed;

/// The intervals in which any stream had work, in order.
pub struct BusyTime(Vec<Interval>);

struct Interval {
    start: i64,
    end: i64,
    /// The length of all earlier intervals.
    busy_before_ns: u64,
}

impl Interval {
    fn busy_until(&self, time: i64) -> u64 {
        self.busy_before_ns + elapsed(self.start, self.end.min(time))
    }
}

impl BusyTime {
    /// Takes the start and the end of each piece of work, in any order.
    pub fn new(mut work: Vec<(i64, i64)>) -> Self {
        work.sort_unstable();
        let mut intervals: Vec<Interval> = Vec::new();
        for (start, end) in work {
            match intervals.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                last => {
                    let busy_before_ns = last.map_or(0, |last| last.busy_until(start));
                    intervals.push(Interval { start, end, busy_before_ns });
                }
            }
        }
        Self(intervals)
    }

    /// The busy nanoseconds before `time`.
    pub fn before(&self, time: i64) -> u64 {
        let started = self.0.partition_point(|interval| interval.start <= time);
        self.0[..started].last().map_or(0, |interval| interval.busy_until(time))
    }
}

#[test]
fn streams_that_overlap_are_busy_once() {
    let busy = BusyTime::new(vec![(30, 40), (10, 20), (15, 25), (16, 17)]);
    assert_eq!([5, 12, 27, 35, 99].map(|time| busy.before(time)), [0, 2, 15, 20, 25]);
}
