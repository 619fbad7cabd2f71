//! The ways in which one record points at another.

use crate::codec::{Field, Io, u24};
use crate::error::CodecResult;

/// A string of the pool: 0 for none, else 1 + its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StringId(pub u32);

/// A call stack: 0 for none, else 1 + its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StackId(pub u32);

/// A source location. Positive: a position in `Locations::keys`. Negative: dynamic location `-n - 1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocationId(pub i16);

/// A string named by its position in the pool or by its address in the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StringRef {
    value: u64,
    // Upstream leaves the unused bits uninitialised; they are kept so that a copy is exact.
    flags: u8,
}

impl StringId {
    /// The largest id that a file can hold.
    pub const MAX: u32 = 0xFF_FFFF;
}

impl StackId {
    /// The largest id that a file can hold.
    pub const MAX: u32 = 0xFF_FFFF;
}

impl StringRef {
    const POOLED: u8 = 1;
    const PRESENT: u8 = 2;

    /// The string at `position` in the pool.
    pub fn pooled(position: u64) -> Self {
        Self { value: position, flags: Self::PRESENT | Self::POOLED }
    }

    /// The string that the program holds at `address`.
    pub fn at_address(address: u64) -> Self {
        Self { value: address, flags: Self::PRESENT }
    }

    /// The position in the pool, if it is named that way.
    pub fn position(self) -> Option<u64> {
        (self.flags & 3 == Self::PRESENT | Self::POOLED).then_some(self.value)
    }

    /// The address, if it is named that way.
    pub fn address(self) -> Option<u64> {
        (self.flags & 3 == Self::PRESENT).then_some(self.value)
    }
}

impl From<StringId> for StringRef {
    fn from(id: StringId) -> Self {
        id.0.checked_sub(1).map_or_else(Self::default, |position| Self::pooled(position.into()))
    }
}

impl Field for StringId {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        u24(&mut self.0, io)
    }
}

impl Field for StackId {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        u24(&mut self.0, io)
    }
}

impl Field for LocationId {
    #[inline(always)]
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.0.transfer(io)
    }
}

impl Field for StringRef {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.value.transfer(io)?;
        self.flags.transfer(io)
    }
}
