//! What is known about a run, in a size that does not depend on its length. Every report is made from this.

mod options;
mod place;
mod profile;
mod rest;
mod tree;

pub(crate) use options::Filter;
pub use options::{Options, TimeOrigin};
pub(crate) use place::Place;
pub use profile::Profile;
pub(crate) use profile::{
    CallSite, Centre, Costs, Crash, File, FileLine, FrameSet, Heat, HotSpot, Kernel, Latency, Leak,
    Lock, Phase, Plot, Pool, Series, SeriesSlot, SlowFrame, Thread,
};
pub(crate) use rest::{OTHER, Rest, sum};
pub(crate) use tree::{Node, NodeLabel, Tree};
