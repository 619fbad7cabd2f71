//! Percentiles of any number of durations, in little memory and with a few instructions for each.

/// Mantissa bits that pick a bucket: 32 buckets to each doubling.
const PRECISION: u32 = 5;
const SHIFT: u32 = f32::MANTISSA_DIGITS - 1 - PRECISION;

/// Counts durations in buckets that grow with their size, so a percentile is within 1.6% of the truth.
///
/// Only the buckets between the least and the greatest value exist, which keeps thousands of these small.
#[derive(Clone, Debug)]
pub struct Histogram {
    buckets: Vec<u64>,
    first_bucket: usize,
    min: u64,
    max: u64,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { buckets: Vec::new(), first_bucket: 0, min: u64::MAX, max: 0 }
    }
}

/// A float's leading bits are a logarithmic scale. One is added so that zero has a place on it.
#[inline(always)]
fn bucket_of(value: u64) -> usize {
    ((value as i64 as f32 + 1.0).to_bits() >> SHIFT) as usize
}

fn start_of(bucket: usize) -> f64 {
    f64::from(f32::from_bits((bucket as u32) << SHIFT)) - 1.0
}

impl Histogram {
    /// Returns whether it is the first in its bucket. `value` must fit an `i64`.
    #[inline(always)]
    pub fn add(&mut self, value: u64) -> bool {
        let bucket = bucket_of(value);
        match self.buckets.get_mut(bucket.wrapping_sub(self.first_bucket)) {
            Some(count) if self.min <= value && value <= self.max => {
                *count += 1;
                *count == 1
            }
            _ => self.add_extreme(bucket, value),
        }
    }

    /// Adds a value unless it is the first in its bucket, or a new least or greatest. Returns whether it did.
    #[inline(always)]
    pub fn add_if_usual(&mut self, value: u64) -> bool {
        if value < self.min || value > self.max {
            return false;
        }
        match self.buckets.get_mut(bucket_of(value).wrapping_sub(self.first_bucket)) {
            Some(count @ 1..) => *count += 1,
            _ => return false,
        }
        true
    }

    /// Adds a new least or greatest value, which may need more buckets.
    #[cold]
    fn add_extreme(&mut self, bucket: usize, value: u64) -> bool {
        if self.buckets.is_empty() {
            self.first_bucket = bucket;
        } else if bucket < self.first_bucket {
            self.buckets.splice(..0, std::iter::repeat_n(0, self.first_bucket - bucket));
            self.first_bucket = bucket;
        }
        let position = bucket - self.first_bucket;
        if position >= self.buckets.len() {
            self.buckets.resize(position + 1, 0);
        }
        self.buckets[position] += 1;
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        self.buckets[position] == 1
    }

    pub fn merge(&mut self, other: &Self) {
        if other.buckets.is_empty() {
            return;
        }
        // Those make room for all of its buckets, and are taken out again.
        for value in [other.min, other.max] {
            self.add(value);
            self.buckets[bucket_of(value) - self.first_bucket] -= 1;
        }
        let same = &mut self.buckets[other.first_bucket - self.first_bucket..];
        same.iter_mut().zip(&other.buckets).for_each(|(count, more)| *count += more);
    }

    /// 0 for a source that keeps only sums.
    pub fn count(&self) -> u64 {
        self.buckets.iter().sum()
    }

    /// Exact, as is [`Self::max`].
    pub fn min(&self) -> u64 {
        self.min.min(self.max)
    }

    pub fn max(&self) -> u64 {
        self.max
    }

    /// The least value that `fraction` of all do not exceed.
    pub fn quantile(&self, fraction: f64) -> u64 {
        let count = self.count();
        let mut seen = 0;
        let rank = ((count as f64 * fraction).ceil() as u64).max(1);
        let position = self.buckets.iter().position(|count| {
            seen += count;
            seen >= rank
        });
        match position.map(|position| self.first_bucket + position) {
            _ if rank >= count => self.max,
            Some(bucket) if rank > 1 => {
                (((start_of(bucket) + start_of(bucket + 1)) / 2.0) as u64).clamp(self.min, self.max)
            }
            _ => self.min,
        }
    }

    /// How many are sure to be greater than `value`, and about the least of those.
    pub fn above(&self, value: u64) -> (u64, u64) {
        let skipped = (bucket_of(value) + 1).saturating_sub(self.first_bucket);
        let above = || self.buckets.iter().enumerate().skip(skipped);
        let first = above().find(|&(_, &count)| count > 0);
        let least =
            first.map_or(value, |(position, _)| start_of(self.first_bucket + position) as u64);
        (above().map(|(_, count)| count).sum(), least)
    }

    /// The counts in at most `bars` equal steps of the logarithm, from the least value to the greatest.
    pub fn bars(&self, bars: usize) -> Vec<u64> {
        self.buckets
            .chunks(self.buckets.len().div_ceil(bars).max(1))
            .map(|chunk| chunk.iter().sum())
            .collect()
    }
}

#[test]
fn quantiles_stay_within_the_stated_error() {
    let mut values: Vec<u64> = (0..20_000u64).map(|i| (i * 7919 % 20_000).pow(3) / 977).collect();
    let mut histogram = Histogram::default();
    values.iter().for_each(|&value| _ = histogram.add(value));
    values.sort_unstable();
    assert_eq!((histogram.count(), histogram.min(), histogram.max()), (20_000, 0, values[19_999]));
    for thousandths in 1..=1000 {
        let found = histogram.quantile((thousandths as f64 - 1e-9) / 1000.0);
        let truth = values[thousandths * 20 - 1];
        assert!(found.abs_diff(truth) as f64 <= 0.016 * truth as f64, "{found} for {truth}");
    }
}

#[test]
fn a_merged_histogram_is_that_of_all_values() {
    let of = |values: &[u64]| {
        let mut histogram = Histogram::default();
        values.iter().for_each(|&value| _ = histogram.add(value));
        histogram
    };
    let parts: [&[u64]; 4] = [&[], &[500, 700, 700], &[3, 9_000_000], &[600]];
    let mut merged = Histogram::default();
    parts.iter().for_each(|part| merged.merge(&of(part)));
    assert_eq!(format!("{merged:?}"), format!("{:?}", of(&parts.concat())));
}
