//! Makes a trace of a part of another, or of several others, in bounded memory.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! A saved trace is one more source of events for [`tracy_builder`]. A file has its call stacks and its app info
//! after the events that need them, so an [`Input`] reads it once for those, and `copy` reads it again for the
//! events. [`crop`] leaves the edges to the builder. [`merge`] gives each input a place on one clock, and names
//! and ids that no other has.

mod align;
mod copy;
mod crop;
mod error;
mod input;
mod merge;

pub use align::{Alignment, Basis};
pub use crop::crop;
pub use error::Error;
pub use input::{Input, Run};
pub use merge::{Member, Merged, Placed, merge};
pub use tracy_builder::Trace;
