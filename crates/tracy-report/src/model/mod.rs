//! What is known about a run, in a size that does not depend on its length. Every report is made from this.

mod options;
mod place;
mod profile;
mod rest;
mod sampled;
mod short_paths;
mod tree;

pub(crate) use options::Filter;
pub use options::{Options, TimeOrigin};
pub(crate) use place::{FileLine, Place};
pub use profile::Profile;
pub(crate) use profile::{
    CallSite, Centre, Costs, Crash, File, FrameSet, Heat, HotSpot, Kernel, Latency, Leak, Lock,
    Phase, Plot, Pool, Series, SeriesSlot, SlowFrame, Thread,
};
pub(crate) use rest::{OTHER, Rest, sum};
pub(crate) use sampled::{Caller, Function, MAX_PARTS_OF_LINE, MIN_SAMPLES, RanIn};
pub(crate) use short_paths::short_paths;
pub(crate) use tree::{Node, NodeLabel, Tree};
