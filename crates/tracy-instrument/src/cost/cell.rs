use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::measurement::measure;
use super::value::Cost;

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

    /// Runs the later stage as a [measurement](measure), and adds its total time as finish.
    pub fn finish<T>(&self, stage: impl FnOnce() -> T) -> T {
        let (result, cost) = measure(stage);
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
