//! The program's log. The file lists every message in time order, and again by thread.

use std::io;

use tracy_trace::records::{self, ThreadMessage};
use tracy_trace::{List, StackId, StringRef};

use crate::handles::{Label, StackHandle, ThreadHandle};
use crate::sink::Sink;
use crate::spool::{Blobs, Interner, Rows, Scratch, Spool, row};

/// A log has no limit on its distinct lines, and few lines repeat that did not come early. This many just
/// fit hash tables of 2^21 buckets in all.
const MAX_REMEMBERED_TEXTS: u32 = 1_750_000;
const NO_COLOR: u32 = u32::MAX;
const OPAQUE: u32 = 0xFF00_0000;

/// A line of the log.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    /// What it says.
    pub text: MessageText<'a>,
    /// `0xBBGGRR`.
    pub color: Option<u32>,
    /// Where it was sent from.
    pub stack: StackHandle,
    /// Who sent it.
    pub sender: Sender,
    /// How much it matters.
    pub severity: Severity,
}

impl<'a> Message<'a> {
    /// A plain message from the program.
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text: MessageText::Bytes(text),
            color: None,
            stack: StackHandle::default(),
            sender: Sender::Program,
            severity: Severity::Info,
        }
    }
}

/// What a message says.
#[derive(Clone, Copy, Debug)]
pub enum MessageText<'a> {
    /// The text itself.
    Bytes(&'a [u8]),
    /// A text that may be given later.
    Label(Label),
}

/// Who sent a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Sender {
    /// The program's own code.
    Program = 0,
    /// The profiler inside it.
    Profiler = 1,
}

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Severity {
    Trace = 0,
    Debug = 1,
    Info = 2,
    Warning = 3,
    Error = 4,
    Fatal = 5,
}

row! {
    struct MessageRow sorted by (time, key) {
        time: i64,
        key: u64,
        /// A label's key, or a position among the texts.
        text: u64,
        is_label: bool,
        color: u32,
        stack: StackId,
        source: u8,
        severity: u8,
    }
}

row! {
    struct ThreadRow sorted by (thread, time) {
        thread: u32,
        time: i64,
        key: u64,
    }
}

pub struct Messages {
    list: MessageList,
    /// Apart from the string pool, and written after it, so that they take none of its 24-bit ids.
    texts: Interner,
    from_program: u64,
}

pub struct MessageList {
    by_time: Spool<MessageRow>,
    by_thread: Spool<ThreadRow>,
    /// By thread.
    counts: Vec<u64>,
}

impl Messages {
    pub fn new(scratch: &Scratch) -> Self {
        let list = MessageList {
            by_time: Spool::new(scratch),
            by_thread: Spool::new(scratch),
            counts: Vec::new(),
        };
        Self { list, texts: Interner::new(scratch, MAX_REMEMBERED_TEXTS), from_program: 0 }
    }

    pub fn add_thread(&mut self) {
        self.list.counts.push(0);
    }

    /// Whether the program sent none itself.
    pub fn is_empty(&self) -> bool {
        self.from_program == 0
    }

    pub fn add(&mut self, thread: ThreadHandle, time: i64, message: Message) {
        let text = match message.text {
            MessageText::Bytes(text) => self.texts.intern(text, u64::MAX).unwrap_or(0),
            MessageText::Label(label) => label.0,
        };
        let key = self.list.by_time.len() + 1;
        self.list.by_time.push(MessageRow {
            time,
            key,
            text,
            is_label: matches!(message.text, MessageText::Label(_)),
            color: message.color.map_or(NO_COLOR, |color| OPAQUE | color),
            stack: message.stack.id,
            source: message.sender as u8,
            severity: message.severity as u8,
        });
        self.list.by_thread.push(ThreadRow { thread: thread.0, time, key });
        self.list.counts[thread.index()] += 1;
        self.from_program += u64::from(message.sender == Sender::Program);
    }

    pub fn into_texts_and_list(self) -> (Blobs, MessageList) {
        (self.texts.blobs, self.list)
    }
}

impl MessageList {
    /// `first_text` is the position in the string pool at which the texts were written.
    pub fn write(self, first_text: u64, out: &mut Sink) -> io::Result<MessagesByThread> {
        out.list(List::Messages, self.by_time.len())?;
        for row in self.by_time.into_rows() {
            let text = match row.is_label {
                true => StringRef::at_address(row.text),
                false => StringRef::pooled(first_text + row.text),
            };
            let MessageRow { key, time, color, stack, source, severity, .. } = row;
            out.write(records::Message { key, time, text, color, stack, source, severity })?;
        }
        Ok(MessagesByThread { rows: self.by_thread.into_rows(), counts: self.counts })
    }
}

pub struct MessagesByThread {
    rows: Rows<ThreadRow>,
    counts: Vec<u64>,
}

impl MessagesByThread {
    /// Threads must be written in order.
    pub fn write(&mut self, thread: ThreadHandle, out: &mut Sink) -> io::Result<()> {
        out.list(List::ThreadMessages, self.counts[thread.index()])?;
        while let Some(row) = self.rows.next_in(thread.0.into()) {
            out.write(ThreadMessage { key: row.key })?;
        }
        Ok(())
    }
}
