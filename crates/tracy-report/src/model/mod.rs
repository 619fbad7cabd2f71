//! What is known about a run, in a size that does not depend on its length. Every report is made from this.

mod memory;
mod messages;
mod occurrence;
mod options;
mod place;
mod profile;
mod rest;
mod sampled;
mod series;
mod short_paths;
pub(crate) mod timeline;
mod tree;

pub(crate) use memory::{AllocatingLine, Blocks, Pool};
pub(crate) use messages::{Message, MessageRow, Messages, SEVERITIES};
pub(crate) use occurrence::{
    Detail, Group, Groups, Matches, Occurrence, Part, PartKind, Slowest, Spike, Stretch, Subject,
};
pub(crate) use options::Filter;
pub use options::{Options, TimeOrigin};
pub(crate) use place::{FileLine, Place};
pub use profile::Profile;
pub(crate) use profile::{
    CallSite, Centre, Costs, Crash, File, FrameSet, Heat, HotSpot, Kernel, Latency, Lock, Phase,
    Plot, Thread,
};
pub(crate) use rest::{OTHER, Rest, sum};
pub(crate) use sampled::{Caller, Function, MAX_PARTS_OF_LINE, MIN_SAMPLES, RanIn};
pub(crate) use series::{Series, SeriesSlot};
pub(crate) use short_paths::short_paths;
pub(crate) use tree::{Node, NodeLabel, Tree};
