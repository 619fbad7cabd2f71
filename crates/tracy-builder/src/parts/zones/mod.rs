//! CPU zones.
//!
//! The file lists each thread's starts and ends in order, so they go onto that thread's tape as they come. A start
//! also has its zone's number of children, which is filled in when the zone ends.

mod details;
mod edges;
mod plain;
mod timelines;
mod write;

pub use details::Details;
pub use plain::PlainZones;
pub use timelines::{Unended, Zones};
