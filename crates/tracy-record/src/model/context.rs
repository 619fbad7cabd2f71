use super::faults::Faults;
use super::locations::Locations;
use super::sources::Sources;
use super::strings::Strings;
use super::threads::Threads;
use crate::spool::Scratch;
use crate::wire::queries::Queries;
use crate::wire::welcome::Welcome;

/// Tracy keeps times in 48 signed bits: about 39 hours.
pub const LATEST_TIME: i64 = (1 << 47) - 1;

/// What every kind of event needs: the clock, and the tables of things that events refer to.
pub struct Context {
    pub clock: Clock,
    pub queries: Queries,
    pub faults: Faults,
    pub strings: Strings,
    pub locations: Locations,
    pub threads: Threads,
    pub sources: Sources,
}

impl Context {
    pub fn new(welcome: &Welcome, scratch: &Scratch, sources: Sources) -> Self {
        Self {
            clock: Clock {
                start_ticks: welcome.start_ticks,
                ns_per_tick: welcome.ns_per_tick,
                ..Clock::default()
            },
            queries: Queries::default(),
            faults: Faults::default(),
            strings: Strings::new(scratch),
            locations: Locations::new(),
            threads: Threads::default(),
            sources,
        }
    }
}

/// Turns the client's ticks into nanoseconds since its start. Most times arrive as a difference from the
/// previous one in the same run: the current thread's, the serial queue's, or the system tracer's.
#[derive(Default)]
pub struct Clock {
    start_ticks: i64,
    ns_per_tick: f64,
    pub thread_ticks: i64,
    serial_ticks: i64,
    system_ticks: i64,
    pub latest: i64,
}

impl Clock {
    pub fn duration(&self, ticks: i64) -> i64 {
        (ticks as f64 * self.ns_per_tick) as i64
    }

    #[inline(always)]
    pub fn absolute(&mut self, ticks: i64) -> i64 {
        let time = self.duration(ticks.wrapping_sub(self.start_ticks)).clamp(0, LATEST_TIME);
        self.latest = self.latest.max(time);
        time
    }

    #[inline(always)]
    pub fn thread(&mut self, difference: i64) -> i64 {
        self.thread_ticks = self.thread_ticks.wrapping_add(difference);
        self.absolute(self.thread_ticks)
    }

    pub fn serial(&mut self, difference: i64) -> i64 {
        self.serial_ticks = self.serial_ticks.wrapping_add(difference);
        self.absolute(self.serial_ticks)
    }

    pub fn system(&mut self, difference: i64) -> i64 {
        self.system_ticks = self.system_ticks.wrapping_add(difference);
        self.absolute(self.system_ticks)
    }
}
