//! Sums zones by cost centre and by path.
//!
//! Nearly all of a large trace comes through here, so the usual zone costs one table lookup and a few
//! additions, with no hashing and no allocation. Whatever is rare (a time range, a zone that never ended, a
//! new parent) is in a `#[cold]` function.

mod accumulator;
mod plain;
mod slot;

pub use accumulator::{Accumulator, OpenZones};
pub use plain::{OpenSum, PlainSums};
