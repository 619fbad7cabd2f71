//! The program's log.

use std::io;

use tracy_trace::records::{Message, ThreadMessage};
use tracy_trace::{List, StackId, StringRef};

use super::faults::Fault;
use super::{Context, Out};
use crate::spool::{Interner, Rows, Scratch, Spool};
use crate::wire::queries::Query;

const REMEMBERED_BYTES: usize = 2 << 20;
/// `tracing-tracy` reports misnested spans only in messages that begin like this.
const SPAN_COMPLAINTS: [&[u8]; 2] =
    [b"Tracing spans exited out of order", b"Exiting a tracing span, but got nothing"];

pub struct Messages {
    /// Time, key, text (an address, or the complement of a position in `texts`), colour, stack, metadata.
    by_time: Spool<6>,
    /// Track, time, key.
    by_track: Spool<3>,
    /// Apart from the pool, and written after it, so that they use up none of its 24-bit ids.
    texts: Interner,
    from_program: u64,
}

pub enum Text<'a> {
    Literal(u64),
    Copied(&'a [u8]),
}

/// A message apart from its text. `metadata` has the source in its low four bits and the severity above.
pub struct Entry {
    pub time: i64,
    pub color: u32,
    pub stack: StackId,
    pub metadata: u8,
}

impl Messages {
    pub fn new(scratch: &Scratch) -> Self {
        let texts = Interner::new(scratch, REMEMBERED_BYTES);
        Self { by_time: Spool::new(scratch), by_track: Spool::new(scratch), texts, from_program: 0 }
    }

    /// Whether the program sent any itself.
    pub fn any(&self) -> bool {
        self.from_program > 0
    }

    pub fn add(&mut self, context: &mut Context, entry: Entry, text: Text) {
        let text = match text {
            Text::Literal(address) => {
                let address = address & (u64::MAX >> 1);
                context.want_string(Query::String, address);
                address as i64
            }
            Text::Copied(text) => {
                if SPAN_COMPLAINTS.iter().any(|complaint| text.starts_with(complaint)) {
                    context.faults.note(Fault::MisnestedSpan);
                }
                !self.texts.intern(text, u64::MAX).unwrap_or(0) as i64
            }
        };
        let (track, key) = (context.current_track(), self.by_time.len() as i64 + 1);
        context.threads.tracks[track].messages += 1;
        self.from_program += u64::from(entry.metadata & 0xF == 0);
        self.by_time.push([
            entry.time,
            key,
            text,
            entry.color.into(),
            entry.stack.0.into(),
            entry.metadata.into(),
        ]);
        self.by_track.push([track as i64, entry.time, key]);
    }

    /// `pooled` is how many strings precede the texts.
    pub fn into_parts(self, pooled: u64) -> (Interner, MessageList) {
        (self.texts, MessageList { by_time: self.by_time, by_track: self.by_track, pooled })
    }
}

pub struct MessageList {
    by_time: Spool<6>,
    by_track: Spool<3>,
    pooled: u64,
}

impl MessageList {
    pub fn write(self, out: &mut Out) -> io::Result<MessagesByTrack> {
        out.list(List::Messages, self.by_time.len())?;
        let mut rows = self.by_time.into_rows();
        while let Some([time, key, text, color, stack, metadata]) = rows.next() {
            out.write(Message {
                key: key as u64,
                time,
                text: if text < 0 {
                    StringRef::pooled(self.pooled + !text as u64)
                } else {
                    StringRef::at_address(text as u64)
                },
                color: color as u32,
                stack: StackId(stack as u32),
                // Tracy's viewer indexes arrays with both.
                source: (metadata as u8 & 0xF).min(1),
                severity: (metadata as u8 >> 4).min(5),
            })?;
        }
        Ok(MessagesByTrack(self.by_track.into_rows()))
    }
}

pub struct MessagesByTrack(Rows<3>);

impl MessagesByTrack {
    /// Tracks must be written in order.
    pub fn write(&mut self, track: usize, count: u64, out: &mut Out) -> io::Result<()> {
        out.list(List::ThreadMessages, count)?;
        std::iter::from_fn(|| self.0.next_in(track as i64))
            .try_for_each(|[.., key]| out.write(ThreadMessage { key: key as u64 }))
    }
}
