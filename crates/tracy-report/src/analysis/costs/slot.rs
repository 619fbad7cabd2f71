use crate::analysis::tree::{Step, TreeBuilder};
use crate::histogram::Histogram;

/// The running sums of one centre.
///
/// A centre nearly always recurs under the same parent, so its slot remembers its node there and adds to
/// that node only when the parent changes. The alignment makes indexing a shift.
#[derive(Default)]
#[repr(align(128))]
pub struct Slot {
    pub parent: u32,
    pub step: Step,
    /// How many of its zones are open. Time inside a second one is recursion.
    pub depth: u32,
    pub count: u64,
    pub total_ns: u64,
    pub inner_ns: u64,
    pub recursive_ns: u64,
    pub durations: Histogram,
    /// A zone of this duration or more is among its slowest.
    pub slow_ns: u64,
    /// The parts of the count and of the self time that the tree already has.
    pub flushed_count: u64,
    pub flushed_ns: u64,
    pub count_before_timeline: u64,
}

impl Slot {
    /// Returns whether the duration is the first in its bucket of the histogram.
    #[inline(always)]
    pub fn add_time(&mut self, duration: u64, inner_ns: u64, is_recursive: bool) -> bool {
        self.total_ns = self.total_ns.wrapping_add(duration);
        if inner_ns != 0 {
            self.inner_ns = self.inner_ns.wrapping_add(inner_ns.min(duration));
        }
        if is_recursive {
            self.recursive_ns = self.recursive_ns.wrapping_add(duration);
        }
        self.durations.add(duration)
    }

    pub fn self_ns(&self) -> u64 {
        self.total_ns.wrapping_sub(self.inner_ns)
    }

    /// Adds to its node what it gained since the last flush.
    pub fn flush(&mut self, tree: &mut TreeBuilder) {
        let count = self.count - self.flushed_count;
        if count > 0 {
            tree.add(self.step.node, count, self.self_ns().wrapping_sub(self.flushed_ns));
        }
        self.flushed_count = self.count;
        self.flushed_ns = self.self_ns();
    }
}
