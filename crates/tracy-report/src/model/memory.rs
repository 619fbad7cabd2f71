//! Memory pools, and the places that allocate from them.

use std::cmp::Reverse;

use super::place::FileLine;
use super::rest::sum;
use super::series::Series;

#[derive(Debug, Default)]
pub struct Pool {
    /// Empty for the default pool.
    pub name: String,
    pub allocated: Blocks,
    pub peak_bytes: u64,
    pub peak_at_ns: u64,
    /// Most bytes allocated first.
    pub lines: Vec<AllocatingLine>,
    /// Live bytes by time, over the profile's duration.
    pub series: Series,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Blocks {
    pub count: u64,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct AllocatingLine {
    /// Absent if neither a call stack nor a zone leads to a line of the user's.
    pub place: Option<FileLine>,
    /// For allocations without a call stack, the zone around them. A position in `Profile::zones`.
    pub zone: Option<usize>,
    pub allocated: Blocks,
    pub at_peak: Blocks,
    pub never_freed: Blocks,
}

impl Blocks {
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

impl Pool {
    /// The lines that have such blocks, with the most bytes first.
    pub fn lines_by(
        &self,
        blocks: fn(&AllocatingLine) -> Blocks,
    ) -> Vec<(&AllocatingLine, Blocks)> {
        let all = self.lines.iter().map(|line| (line, blocks(line)));
        let mut lines: Vec<_> = all.filter(|(_, blocks)| blocks.count > 0).collect();
        lines.sort_by_key(|(_, blocks)| Reverse(blocks.bytes));
        lines
    }

    /// At most `limit` lines, and the rest. What holds much memory counts like what allocates much, so each goes by
    /// its greatest share: of all bytes, of the peak, or of what was never freed.
    pub fn largest_lines(&self, limit: usize) -> (Vec<&AllocatingLine>, Vec<&AllocatingLine>) {
        let wholes = [self.allocated.bytes, self.peak_bytes, self.never_freed_bytes()];
        let mut lines: Vec<_> = self.lines.iter().collect();
        lines.sort_by_cached_key(|line| {
            let parts = [line.allocated, line.at_peak, line.never_freed].into_iter().zip(wholes);
            Reverse(
                parts
                    .map(|(part, whole)| (u128::from(part.bytes) << 32) / u128::from(whole.max(1)))
                    .max(),
            )
        });
        let rest = lines.split_off(limit.min(lines.len()));
        lines.sort_by_key(|line| Reverse(line.allocated.bytes));
        (lines, rest)
    }

    pub fn never_freed_bytes(&self) -> u64 {
        sum(self.lines.iter().map(|line| line.never_freed.bytes))
    }

    /// Whether call stacks would tell more.
    pub fn lacks_stacks(&self) -> bool {
        self.lines.iter().all(|line| line.zone.is_some() || line.place.is_none())
    }
}
