//! What ties a trace's time to clocks that other traces know too.

const PREFIX: &str = "tracy-tools anchor v1 ";

/// One moment, on the trace's clock and on others. It is an app-info entry.
///
/// A client measures its clock's rate only once, so a trace has an anchor near each of its ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// In the trace.
    pub time: i64,
    /// Nanoseconds since 1970, on the recorder's machine.
    pub date_ns: i64,
    /// Absent where the recorder could not read the program's own clock. The date is then that at which an
    /// event arrived.
    pub machine: Option<MachineTime>,
}

/// A reading of a clock that all processes on a machine share, and that nobody sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineTime {
    /// Differs between machines, and between their starts. It has no spaces.
    pub boot: String,
    /// Nanoseconds since then.
    pub ns: i64,
}

impl Anchor {
    /// The entry that stores it.
    pub fn to_app_info(&self) -> String {
        let machine = self.machine.as_ref().map(|at| format!(" {} {}", at.ns, at.boot));
        format!("{PREFIX}{} {}{}", self.time, self.date_ns, machine.unwrap_or_default())
    }

    /// The one that an entry stores, if it stores one.
    pub fn from_app_info(text: &str) -> Option<Self> {
        let mut words = text.strip_prefix(PREFIX)?.split(' ');
        let time = words.next()?.parse().ok()?;
        let date_ns = words.next()?.parse().ok()?;
        let machine = match words.next().zip(words.next()) {
            Some((ns, boot)) => Some(MachineTime { boot: boot.into(), ns: ns.parse().ok()? }),
            None => None,
        };
        Some(Self { time, date_ns, machine })
    }
}

#[test]
fn the_stored_text_stays_as_it_is() {
    for text in ["tracy-tools anchor v1 -5 17", "tracy-tools anchor v1 5 17 9 0a-1b"] {
        assert_eq!(Anchor::from_app_info(text).unwrap().to_app_info(), text);
    }
    assert_eq!(Anchor::from_app_info("tracy-tools anchor v1 5"), None);
}
