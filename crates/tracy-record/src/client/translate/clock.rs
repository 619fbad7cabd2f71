use tracy_builder::MAX_TIME;

use crate::wire::event::Time;
use crate::wire::welcome::Welcome;

/// Turns the client's ticks into nanoseconds since its start.
pub struct Clock {
    start_ticks: i64,
    ns_per_tick: f64,
    /// The last time in each queue.
    thread_ticks: i64,
    serial_ticks: i64,
    system_ticks: i64,
    /// That of the event that came last, which need not be the latest. Each frame starts it at 0.
    pub last: i64,
}

impl Clock {
    pub fn new(welcome: &Welcome) -> Self {
        Self {
            start_ticks: welcome.start_ticks,
            ns_per_tick: welcome.ns_per_tick,
            thread_ticks: 0,
            serial_ticks: 0,
            system_ticks: 0,
            last: 0,
        }
    }

    #[inline(always)]
    pub fn duration(&self, ticks: i64) -> i64 {
        (ticks as f64 * self.ns_per_tick) as i64
    }

    /// Every time that the client sends must come through here once, since later ones count from it.
    #[inline(always)]
    pub fn advance(&mut self, time: Time) -> i64 {
        let add = |last: &mut i64, difference| {
            *last = last.wrapping_add(difference);
            *last
        };
        let ticks = match time {
            Time::Absolute(ticks) => ticks,
            Time::Thread(difference) => add(&mut self.thread_ticks, difference),
            Time::Serial(difference) => add(&mut self.serial_ticks, difference),
            Time::System(difference) => add(&mut self.system_ticks, difference),
        };
        let time = self.duration(ticks.wrapping_sub(self.start_ticks)).clamp(0, MAX_TIME);
        self.last = time;
        time
    }

    /// A thread's times count from 0 again each time that the client turns to it.
    pub fn restart_thread_queue(&mut self) {
        self.thread_ticks = 0;
    }
}
