//! The program's messages. There can be any number, so they stay in a temporary file until a report wants them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use tracy_trace::{Names, StringRef, Table};

use super::rest::shortened;

pub const SEVERITIES: [&str; 6] = ["trace", "debug", "info", "warning", "error", "fatal"];

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Among all messages.
    pub position: u64,
    pub time_ns: u64,
    pub thread_id: u64,
    pub thread: String,
    /// A position in [`SEVERITIES`].
    pub severity: usize,
    pub text: String,
}

/// A message before its texts are looked up.
#[derive(Clone, Copy)]
pub struct MessageRow {
    pub time_ns: u64,
    pub thread_id: u64,
    pub severity: usize,
    pub text: StringRef,
}

/// In order of time.
#[derive(Default)]
pub struct Messages {
    rows: Table<4>,
    /// By severity.
    pub counts: [u64; SEVERITIES.len()],
    pub names: Arc<Names>,
}

impl MessageRow {
    pub fn encode(self) -> [i64; 4] {
        let address = self.text.address();
        let text = address.or(self.text.position()).unwrap_or(u64::MAX);
        let flags = 2 * self.severity as i64 + i64::from(address.is_some());
        [self.time_ns as i64, self.thread_id as i64, flags, text as i64]
    }

    pub fn decode([time_ns, thread_id, flags, text]: [i64; 4]) -> Self {
        let reference = if flags % 2 == 1 { StringRef::at_address } else { StringRef::pooled };
        Self {
            time_ns: time_ns as u64,
            thread_id: thread_id as u64,
            severity: flags as usize / 2,
            text: reference(text as u64),
        }
    }
}

impl Messages {
    pub fn push(&mut self, row: MessageRow) {
        self.counts[row.severity] += 1;
        self.rows.push(row.encode());
    }

    pub fn count(&self) -> u64 {
        self.rows.count()
    }

    pub fn row(&self, position: u64) -> Option<MessageRow> {
        self.rows.get(position).ok().map(MessageRow::decode)
    }

    pub fn get(&self, position: u64) -> Option<Message> {
        let MessageRow { time_ns, thread_id, severity, text } = self.row(position)?;
        let thread = self.names.thread(thread_id).into();
        let text = self.names.text(text).unwrap_or_default().into();
        Some(Message { position, time_ns, thread_id, thread, severity, text })
    }

    /// The same with a long text cut short.
    pub fn get_briefly(&self, position: u64) -> Option<Message> {
        self.get(position).map(|message| Message { text: shortened(message.text), ..message })
    }

    pub fn iter(&self) -> impl Iterator<Item = Message> {
        (0..self.count()).filter_map(|position| self.get(position))
    }

    /// The positions of those in a range of time.
    pub fn within(&self, times: Range<u64>) -> Range<u64> {
        let first_from = |ns: u64| {
            let position =
                self.rows.partition_point(0..self.count(), |[time, ..]| (time as u64) < ns);
            position.unwrap_or(self.count())
        };
        first_from(times.start)..first_from(times.end)
    }

    /// At most `limit`: the most severe, and of equally severe ones the latest. They come in order of time.
    pub fn most_severe(&self, limit: usize) -> Vec<Message> {
        let mut quotas = self.counts;
        let mut left = limit as u64;
        for quota in quotas.iter_mut().rev() {
            *quota = left.min(*quota);
            left -= *quota;
        }
        let mut chosen = Vec::new();
        for position in (0..self.count()).rev() {
            if quotas.iter().all(|&quota| quota == 0) {
                break;
            }
            if let Some(row) = self.row(position).filter(|row| quotas[row.severity] > 0) {
                quotas[row.severity] -= 1;
                chosen.extend(self.get_briefly(position));
            }
        }
        chosen.reverse();
        chosen
    }
}

impl Message {
    pub fn severity_name(&self) -> &'static str {
        SEVERITIES[self.severity]
    }
}

impl fmt::Debug for Messages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} messages", self.count())
    }
}
