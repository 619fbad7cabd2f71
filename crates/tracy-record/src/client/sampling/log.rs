//! What a client says about its sampler. From Tracy 0.14 most builds send such messages.

/// How far the client got in setting up its sampler.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SamplerLog {
    #[default]
    Silent,
    TracingOff,
    NoPerfEvents,
    NoTracefs,
    /// Tracing started, and nothing was said of sampling.
    Skipped,
    Trying,
    Refused,
    Running,
}

impl SamplerLog {
    /// Takes one of the client's own messages.
    pub fn read(&mut self, message: &[u8]) {
        let message = message.trim_ascii_start();
        let says = |start: &str| message.starts_with(start.as_bytes());
        *self = match *self {
            Self::Silent if says("TRACY: Sys Trace was disabled") => Self::TracingOff,
            Self::Silent if says("Failed to read perf_event_paranoid") => Self::NoPerfEvents,
            Self::Silent if says("Failed to get tracefs path") => Self::NoTracefs,
            Self::Silent if says("tracefs path:") => Self::Skipped,
            _ if says("Setup software sampling") => Self::Trying,
            // Only the first outcome counts, since the hardware counters' are worded alike.
            Self::Trying if says("Failed to setup") => Self::Refused,
            Self::Trying if says("Target ") || says("Core ") => Self::Running,
            unchanged => unchanged,
        };
    }
}
