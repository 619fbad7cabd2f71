use tracy_builder::MAX_TIME;

use crate::wire::QueueTimes;
use crate::wire::event::Time;
use crate::wire::welcome::Welcome;

/// Turns the client's ticks into the trace's nanoseconds.
#[derive(Clone, Copy)]
pub struct Clock {
    start_ticks: i64,
    ns_per_tick: f64,
    pub queues: QueueTimes,
    /// That of the event that came last, which need not be the latest. Each frame starts it at 0.
    pub last: i64,
}

impl Clock {
    pub fn new(welcome: &Welcome) -> Self {
        Self {
            start_ticks: welcome.ticks_at(0),
            ns_per_tick: welcome.ns_per_tick,
            queues: QueueTimes::default(),
            last: 0,
        }
    }

    /// Every time that the client sends must come through here once.
    #[inline(always)]
    pub fn advance(&mut self, time: Time) -> i64 {
        let ticks = self.queues.advance(time);
        self.last = self.nanoseconds(ticks).clamp(0, MAX_TIME);
        self.last
    }

    #[inline(always)]
    pub fn nanoseconds(&self, ticks: i64) -> i64 {
        (ticks.wrapping_sub(self.start_ticks) as f64 * self.ns_per_tick) as i64
    }
}
