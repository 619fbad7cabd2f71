/// A jump back by more than this is the counter wrapping, not a timestamp out of order.
const MAX_STEP_BACK: i64 = 1 << 31;
/// Only counters narrower than this wrap. A wider one that jumps back is just reported late.
const MAX_WRAPPING_TICKS: i64 = 1 << 48;

/// Maps a device's ticks to the trace's time: a line through the last point at which both were known.
pub struct DeviceClock {
    ns_per_tick: f64,
    /// Trace nanoseconds for each device nanosecond, from the last two calibrations.
    drift: f64,
    anchor_ticks: i64,
    anchor_time: i64,
    last_ticks: i64,
    wraps_at: i64,
    wraps: i64,
}

impl DeviceClock {
    pub fn new(ns_per_tick: f32, ticks: i64, time: i64) -> Self {
        let ns_per_tick = ns_per_tick.into();
        Self {
            ns_per_tick,
            drift: 1.0,
            anchor_ticks: ticks,
            anchor_time: time,
            last_ticks: 0,
            wraps_at: 0,
            wraps: 0,
        }
    }

    pub fn wraps_at(&self) -> u64 {
        self.wraps_at as u64
    }

    /// `elapsed` is the CPU's nanoseconds since the previous calibration.
    pub fn calibrate(&mut self, ticks: i64, time: i64, elapsed: i64) {
        let drift = elapsed as f64 / self.since_anchor(ticks);
        if drift.is_finite() && drift > 0.0 {
            self.drift = drift;
        }
        self.anchor_ticks = ticks;
        self.anchor_time = time;
    }

    pub fn trace_time(&mut self, ticks: i64) -> i64 {
        self.detect_wrap(ticks);
        self.last_ticks = ticks;
        let unwrapped = ticks.wrapping_add(self.wraps.wrapping_mul(self.wraps_at));
        let since_anchor = (self.since_anchor(unwrapped) * self.drift) as i64;
        self.anchor_time.saturating_add(since_anchor)
    }

    fn detect_wrap(&mut self, ticks: i64) {
        let can_wrap = (0..MAX_WRAPPING_TICKS).contains(&self.last_ticks);
        if !can_wrap || ticks >= self.last_ticks - MAX_STEP_BACK {
            return;
        }
        let width = (self.last_ticks as u64 + 1).next_power_of_two() as i64;
        // A wrap lands near the counter's start, from near its end.
        if self.last_ticks.saturating_sub(ticks) > width / 2 {
            self.wraps_at = self.wraps_at.max(width);
            self.wraps += 1;
        }
    }

    // Subtracting first keeps the precision that a large tick count would lose as a float.
    fn since_anchor(&self, ticks: i64) -> f64 {
        ticks.wrapping_sub(self.anchor_ticks) as f64 * self.ns_per_tick
    }
}
