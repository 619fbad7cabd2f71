//! What a session is asked to do.

use std::path::PathBuf;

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

/// What receives a client's events.
#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    /// The recorder inside this program.
    Builtin,
    /// Tracy's own `tracy-capture`.
    Upstream,
    /// Tracy's GUI, live.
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
