//! What a session is asked to do.

use std::path::PathBuf;
use std::time::Duration;

use tracy_sample::Method;
use tracy_trace::FileVersion;
use tracy_versions::Version;

use crate::fs::current_dir;
use crate::resolve;

/// What to record, and where to.
#[derive(Clone)]
pub struct Plan {
    /// For the first client. Others get files beside it.
    pub output: PathBuf,
    pub options: tracy_record::Options,
    /// Tried first.
    pub likely_protocol: Option<u32>,
    pub engine: Engine,
    pub sampling: Sampling,
    pub project: ProjectVersion,
    /// For a test, which may do nothing: with no events and less sampled time than this it gets no trace, and that
    /// is no failure.
    pub min_sampled: Option<Duration>,
    /// How the summary will read the first client's trace, if there is to be one.
    pub summary: Option<tracy_report::Options>,
}

/// Who takes samples, and how often.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub source: SampleSource,
    /// Without one, the source's own.
    pub rate_hz: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SampleSource {
    /// Our sampler if the system allows it, and else the client.
    Auto,
    /// Our sampler, or an error.
    Own(Method),
    Client,
    None,
}

/// Where to find the version for the trace of a program that has no client. That may start Cargo, so it is put off.
#[derive(Clone, Default)]
pub struct ProjectVersion {
    /// Without one, the current folder.
    pub folder: Option<PathBuf>,
    /// The value of `--tracy`.
    pub flag: Option<Version>,
}

impl ProjectVersion {
    /// The project's own, or the nearest that can be written. A project that is out of lockstep is no reason to
    /// lose a recording, so it gets the default.
    pub fn file_version(&self) -> FileVersion {
        let folder = self.folder.clone().map_or_else(current_dir, Ok);
        let resolved = folder.and_then(|folder| resolve::resolve_without_cargo(&folder, self.flag));
        let Version { major, minor, patch } =
            resolved.unwrap_or_else(|_| resolve::default_version()).version;
        FileVersion(major, minor, patch).clamp(FileVersion::OLDEST, FileVersion::NEWEST)
    }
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
