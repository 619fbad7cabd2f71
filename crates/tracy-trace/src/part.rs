//! How a trace says that it holds only a part of a run, or the runs of several processes.
//!
//! Saved files hold these texts, so none may change.

use std::str::FromStr;

use crate::records::Header;

const PART_PREFIX: &str = "\ntracy-tools part v1 ";
const CUT_PREFIX: &str = "tracy-tools cut v1 ";
const FRAMES_PREFIX: &str = "tracy-tools frames-before v1 ";
const ACTIVE_PREFIX: &str = "tracy-tools active v1 ";
const PROCESS_PREFIX: &str = "tracy-tools process v1 ";

/// Tracy's viewer reads each of the header's texts into a buffer of 1,024 bytes.
pub const MAX_HEADER_TEXT: usize = 1023;

/// The time that a trace is about. Earlier events are in it only for the state that they left.
///
/// Readers need this before the first event, so it is the last line of the header's `host`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The time from which reports count.
    pub origin: i64,
    /// The first moment that counts.
    pub from: i64,
    /// The first moment that no longer does.
    pub to: i64,
    /// How the run ended, where the events that are left do not tell.
    pub end: Option<RunEnd>,
    /// Whether the run has zones, though perhaps none in this time.
    pub had_zones: bool,
    /// The same for samples.
    pub had_samples: bool,
}

/// The end of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunEnd {
    /// The program's last activity.
    pub time: i64,
    /// When it began to exit. What never ended lasts until then.
    pub exit: i64,
}

impl Part {
    /// All of a run. Other parts are made from it.
    pub const WHOLE: Self =
        Self { origin: 0, from: 0, to: i64::MAX, end: None, had_zones: false, had_samples: false };

    /// Stores it, in place of the end of a `host` that leaves no room.
    pub fn add_to(self, header: &mut Header) {
        let Self { origin, from, to, end, had_zones, had_samples } = self;
        let had = u8::from(had_zones) | u8::from(had_samples) << 1;
        let end = end.map(|end| format!(" {} {}", end.time, end.exit)).unwrap_or_default();
        let line = format!("{PART_PREFIX}{origin} {from} {to} {had}{end}");
        header.host.truncate(MAX_HEADER_TEXT - line.len());
        header.host.extend(line.bytes());
    }

    /// Takes it out of a header, if that has one.
    pub fn take_from(header: &mut Header) -> Option<Self> {
        let start = header.host.iter().rposition(|&byte| byte == b'\n')?;
        let line = str::from_utf8(&header.host[start..]).ok()?;
        let times: Vec<i64> = numbers(line.strip_prefix(PART_PREFIX)?)?;
        let (&[origin, from, to, had], end) = times.split_first_chunk()?;
        let end = end.first_chunk().map(|&[time, exit]| RunEnd { time, exit });
        header.host.truncate(start);
        let part =
            Self { origin, from, to, end, had_zones: had & 1 != 0, had_samples: had & 2 != 0 };
        times.iter().all(|&time| time >= 0).then_some(part)
    }
}

/// The true start or end of a zone that a [`Part`] has cut. It is an app-info entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    /// The id of the zone's thread.
    pub thread: u64,
    /// How many zones are around it. At either edge, a thread has one zone at each depth.
    pub depth: u32,
    /// Its start if this is before the part, and else its end.
    pub time: i64,
}

impl Cut {
    /// The entry that stores it.
    pub fn to_app_info(self) -> String {
        format!("{CUT_PREFIX}{} {} {}", self.thread, self.depth, self.time)
    }

    /// The one that an entry stores, if it stores one.
    pub fn from_app_info(text: &str) -> Option<Self> {
        let &[thread, depth, time] =
            numbers::<u64>(text.strip_prefix(CUT_PREFIX)?)?.first_chunk()?;
        Some(Self { thread, depth: depth.try_into().ok()?, time: time.try_into().ok()? })
    }
}

/// How many frames of a set came before a [`Part`]'s, so that those keep their numbers. It is an app-info entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FramesBefore {
    /// The address of the set's name.
    pub set: u64,
    /// How many.
    pub count: u64,
}

impl FramesBefore {
    /// The entry that stores it.
    pub fn to_app_info(self) -> String {
        format!("{FRAMES_PREFIX}{} {}", self.set, self.count)
    }

    /// The one that an entry stores, if it stores one.
    pub fn from_app_info(text: &str) -> Option<Self> {
        let &[set, count] = numbers(text.strip_prefix(FRAMES_PREFIX)?)?.first_chunk()?;
        Some(Self { set, count })
    }
}

/// The id of a thread that has zones or samples in the run, though perhaps none in the [`Part`]. It is an
/// app-info entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ActiveThread(pub u64);

impl ActiveThread {
    /// The entry that stores it.
    pub fn to_app_info(self) -> String {
        format!("{ACTIVE_PREFIX}{}", self.0)
    }

    /// The one that an entry stores, if it stores one.
    pub fn from_app_info(text: &str) -> Option<Self> {
        text.strip_prefix(ACTIVE_PREFIX)?.parse().ok().map(Self)
    }
}

/// One of the processes in a merged trace. It is an app-info entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    /// As in the trace's [`ThreadProcess`](crate::records::ThreadProcess) records. No other has it.
    pub id: u64,
    /// No other has this either.
    pub name: String,
}

impl Process {
    /// The entry that stores it.
    pub fn to_app_info(&self) -> String {
        format!("{PROCESS_PREFIX}{} {}", self.id, self.name)
    }

    /// The one that an entry stores, if it stores one.
    pub fn from_app_info(text: &str) -> Option<Self> {
        let (id, name) = text.strip_prefix(PROCESS_PREFIX)?.split_once(' ')?;
        Some(Self { id: id.parse().ok()?, name: name.into() })
    }

    /// What a merged trace calls one of its threads, plots, frame sets, pools or devices.
    pub fn qualify(&self, name: &str) -> String {
        format!("{}: {name}", self.name)
    }

    /// The other way round, if that name is one of its own.
    pub fn unqualify<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.name)?.strip_prefix(": ")
    }
}

fn numbers<T: FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(' ').map(|number| number.parse().ok()).collect()
}

#[test]
fn the_stored_texts_stay_as_they_are() {
    let mut header = Header { host: b"OS: Linux\n".into(), ..Header::default() };
    let part = Part {
        origin: 1,
        from: 2,
        to: 3,
        end: Some(RunEnd { time: 5, exit: 4 }),
        had_zones: false,
        had_samples: true,
    };
    part.add_to(&mut header);
    assert_eq!(header.host, b"OS: Linux\n\ntracy-tools part v1 1 2 3 2 5 4");
    assert_eq!(Part::take_from(&mut header), Some(part));
    assert_eq!(header.host, b"OS: Linux\n");
    assert_eq!(Part::take_from(&mut header), None);

    let cut = Cut { thread: 7, depth: 1, time: 9 };
    assert_eq!(Cut::from_app_info("tracy-tools cut v1 7 1 9"), Some(cut));
    let frames = FramesBefore { set: 0, count: 60 };
    assert_eq!(FramesBefore::from_app_info("tracy-tools frames-before v1 0 60"), Some(frames));
    assert_eq!(ActiveThread::from_app_info("tracy-tools active v1 7"), Some(ActiveThread(7)));
    let process = Process { id: 42, name: "a b".into() };
    assert_eq!(Process::from_app_info("tracy-tools process v1 42 a b"), Some(process));
}
