//! Getting from a program to saved traces: starting it or connecting to it, and seeing the recordings
//! through whatever it and the user do.

mod attach;
mod finder;
mod job;
mod launch;
mod link;
mod upstream;

use std::path::PathBuf;

pub use attach::{attach, record_attached, wait_for_client};
pub use job::{claim, explain};
pub use link::{Link, Refusal};
pub use upstream::tool_for;

pub use launch::launch;

use crate::terminal;

/// What to record, and where to.
#[derive(Clone)]
pub struct Plan {
    /// For the first client. Others get files beside it.
    pub output: PathBuf,
    pub options: tracy_record::Options,
    /// Tried first.
    pub likely_protocol: Option<u32>,
    pub engine: Engine,
}

/// What takes a client's events.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Engine {
    /// The recorder inside this program
    Builtin,
    /// Tracy's own `tracy-capture`, in the version that speaks the client's protocol
    Upstream,
    /// Tracy's GUI, live.
    #[value(skip)]
    Viewer,
}

/// Which ports the clients of a started command listen on.
#[derive(Clone, Copy, PartialEq)]
pub enum Ports {
    /// A free one, which only one process can have.
    Private,
    /// The client's own twenty, so that every process of a tree finds one. Needs Linux.
    Default,
    /// The one that the user named.
    Fixed(u16),
}

/// A saved trace.
pub struct Trace {
    pub path: PathBuf,
    pub warnings: Vec<tracy_trace::Warning>,
}

impl Trace {
    /// Prints its warnings and its path.
    pub fn announce(&self) {
        self.warnings.iter().for_each(|warning| terminal::warning(&warning.message));
        terminal::status("Saved", terminal::short_path(&self.path));
    }
}

/// What came of a session. Failures were printed already, and show in the status.
#[derive(Default)]
pub struct Outcome {
    pub traces: Vec<Trace>,
    /// The program's own, but never 0 after a failure of ours.
    pub status: u8,
}
