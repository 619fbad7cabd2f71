use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use half::f16;

/// Four times in seconds, in 8 bytes, to store beside a cached result.
///
/// Each is a half-precision float: good to 1 part in 2,048 from 61 µs up, and to 30 ns below that.
/// Times above [`Self::MAX_SECONDS`] become that; negative times and NaN become zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Cost([u16; 4]);

impl Cost {
    /// No time at all.
    pub const ZERO: Self = Self([0; 4]);

    /// The longest time that can be stored: about 18 hours.
    pub const MAX_SECONDS: f64 = 65_504.0;

    /// A cost from times in seconds that were measured elsewhere.
    pub fn new(self_seconds: f64, total: f64, saved: f64, finish: f64) -> Self {
        Self([self_seconds, total, saved, finish].map(narrow))
    }

    /// The time to produce the result, without the measurements nested in it.
    pub fn self_seconds(self) -> f64 {
        widen(self.0[0])
    }

    /// The time to produce the result.
    pub fn total_seconds(self) -> f64 {
        widen(self.0[1])
    }

    /// What the cached results that it reused would have cost, their own savings included.
    pub fn saved_seconds(self) -> f64 {
        widen(self.0[2])
    }

    /// The time of a later stage, such as code generation after inference.
    pub fn finish_seconds(self) -> f64 {
        widen(self.0[3])
    }

    /// Total plus saved: the time to produce the result with no cache, and so what a hit saves.
    /// The later stage is left out, as a hit need not have run it.
    pub fn uncached_seconds(self) -> f64 {
        self.total_seconds() + self.saved_seconds()
    }

    /// This cost with more time in the later stage. The sum is rounded, so add a stage in one piece.
    #[must_use]
    pub fn plus_finish(mut self, seconds: f64) -> Self {
        self.0[3] = narrow(self.finish_seconds() + in_range(seconds));
        self
    }

    /// For a cache on disk. From the lowest bits up: self, total, saved and finish, as IEEE 754
    /// binary16.
    pub const fn to_bits(self) -> u64 {
        let [own, total, saved, finish] = self.0;
        own as u64 | (total as u64) << 16 | (saved as u64) << 32 | (finish as u64) << 48
    }

    /// The reverse of [`Self::to_bits`]. Any bits give a cost whose times are in range.
    pub fn from_bits(bits: u64) -> Self {
        Self(Self::unpack(bits).0.map(|time| narrow(widen(time))))
    }

    fn unpack(bits: u64) -> Self {
        Self([0, 16, 32, 48].map(|shift| (bits >> shift) as u16))
    }
}

fn in_range(seconds: f64) -> f64 {
    if seconds > 0.0 { seconds.min(Cost::MAX_SECONDS) } else { 0.0 }
}

fn narrow(seconds: f64) -> u16 {
    f16::from_f64(in_range(seconds)).to_bits()
}

fn widen(bits: u16) -> f64 {
    f16::from_bits(bits).to_f64()
}

impl fmt::Debug for Cost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Cost")
            .field("self", &self.self_seconds())
            .field("total", &self.total_seconds())
            .field("saved", &self.saved_seconds())
            .field("finish", &self.finish_seconds())
            .finish()
    }
}

/// A [`Cost`] that threads can share and change, in 8 bytes. It orders no other memory.
#[derive(Default)]
pub struct CostCell(AtomicU64);

impl CostCell {
    /// A cell that holds `cost`.
    pub const fn new(cost: Cost) -> Self {
        Self(AtomicU64::new(cost.to_bits()))
    }

    /// All four times, from one moment.
    pub fn get(&self) -> Cost {
        Cost::unpack(self.0.load(Relaxed))
    }

    /// Replaces all four times.
    pub fn set(&self, cost: Cost) {
        self.0.store(cost.to_bits(), Relaxed);
    }

    /// [`Cost::plus_finish`] in one atomic step.
    pub fn add_finish(&self, seconds: f64) {
        let add = |bits| Some(Cost::unpack(bits).plus_finish(seconds).to_bits());
        let _ = self.0.fetch_update(Relaxed, Relaxed, add);
    }

    /// Runs the later stage as a [measurement](super::measure), and adds its total time as finish.
    pub fn finish<T>(&self, stage: impl FnOnce() -> T) -> T {
        let (result, cost) = super::measure(stage);
        self.add_finish(cost.total_seconds());
        result
    }
}

impl From<Cost> for CostCell {
    fn from(cost: Cost) -> Self {
        Self::new(cost)
    }
}

impl Clone for CostCell {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl fmt::Debug for CostCell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("CostCell").field(&self.get()).finish()
    }
}
