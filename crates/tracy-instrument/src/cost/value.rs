use std::fmt;

use super::binary16;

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
        Self([self_seconds, total, saved, finish].map(to_f16))
    }

    /// The time to produce the result, without the measurements nested in it.
    pub fn self_seconds(self) -> f64 {
        binary16::decode(self.0[0])
    }

    /// The time to produce the result.
    pub fn total_seconds(self) -> f64 {
        binary16::decode(self.0[1])
    }

    /// What the cached results that it reused would have cost, their own savings included.
    pub fn saved_seconds(self) -> f64 {
        binary16::decode(self.0[2])
    }

    /// The time of a later stage, such as code generation after inference.
    pub fn finish_seconds(self) -> f64 {
        binary16::decode(self.0[3])
    }

    /// Total plus saved: the time to produce the result with no cache, and so what a hit saves.
    /// The later stage is left out, as a hit need not have run it.
    pub fn uncached_seconds(self) -> f64 {
        self.total_seconds() + self.saved_seconds()
    }

    /// This cost with more time in the later stage. The sum is rounded, so add a stage in one piece.
    #[must_use]
    pub fn plus_finish(mut self, seconds: f64) -> Self {
        self.0[3] = to_f16(self.finish_seconds() + clamp(seconds));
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
        Self(Self::unpack(bits).0.map(binary16::in_range))
    }

    pub(super) fn unpack(bits: u64) -> Self {
        Self([0, 16, 32, 48].map(|shift| (bits >> shift) as u16))
    }
}

fn clamp(seconds: f64) -> f64 {
    if seconds > 0.0 { seconds.min(Cost::MAX_SECONDS) } else { 0.0 }
}

fn to_f16(seconds: f64) -> u16 {
    binary16::encode(clamp(seconds))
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
