//! What a live view shows of a client.

use std::time::Duration;

/// How far back it looks.
pub const LIVE_SPAN: Duration = Duration::from_secs(3);
/// How often there is a new [`Activity`].
pub const LIVE_INTERVAL: Duration = Duration::from_millis(250);

/// A client's last seconds.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// How long they are.
    pub span_ns: u64,
    /// Those with the most self time first.
    pub zones: Vec<ZoneTimes>,
    /// Absent if no frame has ended in that time.
    pub frames: Option<FrameTimes>,
    /// The latest, however old they are, oldest first.
    pub messages: Vec<Logged>,
}

/// The zones of one name and place.
#[derive(Clone, Debug)]
pub struct ZoneTimes {
    /// As in reports.
    pub name: String,
    /// The path as the compiler saw it.
    pub file: String,
    /// Counted from 1; 0 if unknown.
    pub line: u32,
    /// Without the zones inside, and with the part of those that are still open.
    pub self_ns: u64,
    /// How many have ended. The other figures are of those.
    pub count: u64,
    /// With the zones inside.
    pub total_ns: u64,
    /// The longest.
    pub max_ns: u64,
}

/// The frames of one set.
#[derive(Clone, Debug)]
pub struct FrameTimes {
    /// The set's.
    pub name: String,
    /// How many have ended.
    pub count: u64,
    /// Their sum.
    pub total_ns: u64,
    /// The longest.
    pub max_ns: u64,
    /// The durations of the latest, oldest first.
    pub last_ns: Vec<u64>,
}

/// A message.
#[derive(Clone, Debug)]
pub struct Logged {
    /// Since the run's start.
    pub time_ns: u64,
    /// It may be cut.
    pub text: String,
}
