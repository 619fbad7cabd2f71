//! What a caller chooses, and why the system may refuse it.

use std::fmt;
use std::path::PathBuf;

/// Above this, taking the samples would be much of what they show.
pub const MAX_RATE_HZ: u32 = 10_000;

/// How samples are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The kernel copies registers and stack, through `perf_event_open`.
    Perf,
    /// We stop each running thread for a moment.
    Ptrace,
}

impl Method {
    /// Samples for each second that a thread runs, unless the user chooses.
    pub fn default_rate_hz(self) -> u32 {
        match self {
            Self::Perf => 1000,
            Self::Ptrace => 400,
        }
    }
}

/// How to sample.
#[derive(Clone, Debug)]
pub struct Options {
    /// Without one, the first that the system allows.
    pub method: Option<Method>,
    /// Without one, the method's own.
    pub rate_hz: Option<u32>,
    /// Where feeds that outgrow memory wait, in unnamed files.
    pub scratch_folder: PathBuf,
}

impl Options {
    /// The defaults.
    pub fn new(scratch_folder: PathBuf) -> Self {
        Self { method: None, rate_hz: None, scratch_folder }
    }
}

/// Why one method does not work here.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// A clause, such as "a seccomp filter refuses `ptrace`".
    pub cause: String,
    /// A clause that says what to do.
    pub fix: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.cause, self.fix)
    }
}

/// Why each method that was tried does not work.
#[derive(Clone, Debug)]
pub struct Refusals(pub Vec<Refusal>);

impl fmt::Display for Refusals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(Refusal::to_string)).join(", and "))
    }
}

impl std::error::Error for Refusals {}
