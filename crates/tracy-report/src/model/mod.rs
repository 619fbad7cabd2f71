//! What is known about a run, in memory that does not grow with its length. Every report is made from this.

mod heat;
mod memory;
mod messages;
mod occurrence;
mod options;
mod place;
mod profile;
mod rest;
mod sampled;
mod search;
mod series;
mod short_paths;
pub(crate) mod timeline;
mod tree;
mod zones;

pub(crate) use heat::{File, Heat, HotSpot};
pub(crate) use memory::{AllocatingLine, Blocks, Pool};
pub(crate) use messages::{Message, MessageRow, Messages, SEVERITIES};
pub(crate) use occurrence::{
    Detail, Group, Groups, Matches, Occurrence, Part, PartKind, Slowest, Spike, Stretch, Subject,
    is_mostly_waiting,
};
pub(crate) use options::Filter;
pub use options::{Extent, Options, TimeOrigin};
pub(crate) use place::{FileLine, Place};
pub use profile::Profile;
pub(crate) use profile::{CallSite, Crash, FrameSet, Lock, Plot, Thread};
pub(crate) use rest::{OTHER, Rest, shortened, sum};
pub(crate) use sampled::{Caller, Function, MAX_PARTS_OF_LINE, MIN_SAMPLES, RanIn};
pub(crate) use search::Search;
pub(crate) use series::{MAX_CHARTS, Series, SeriesSlot};
pub(crate) use short_paths::short_paths;
pub(crate) use tree::{Node, NodeLabel, Tree};
pub(crate) use zones::{Centre, Costs, Kernel, Latency, Phase, Polls};
