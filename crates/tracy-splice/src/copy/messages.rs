//! Messages. A file lists them all first, and each thread later names its own by key.

use std::io;

use tracy_builder::{Message, MessageText, Sender, Severity};
use tracy_trace::{Record, Sorter, StackId, StringRef, records};

use super::context::Context;

const NO_COLOR: u32 = u32::MAX;
const SEVERITIES: [Severity; 6] = [
    Severity::Trace,
    Severity::Debug,
    Severity::Info,
    Severity::Warning,
    Severity::Error,
    Severity::Fatal,
];

#[derive(Default)]
pub struct Messages {
    /// By key.
    all: Sorter<5>,
    /// Keys, with their threads.
    threads: Sorter<2>,
}

impl Messages {
    pub fn take(&mut self, context: &mut Context, record: &Record) {
        match (record, context.current) {
            (Record::Message(message), _) if context.role.range.contains(&message.time) => {
                self.all.push(encode(message));
            }
            (Record::ThreadMessage(one), Some((thread, _))) => {
                self.threads.push([one.key as i64, thread as i64])
            }
            _ => {}
        }
    }

    pub fn finish(self, context: &mut Context) -> io::Result<()> {
        let mut all = self.all.into_rows()?.peekable();
        for row in self.threads.into_rows()? {
            let [key, thread] = row?;
            while let Some(row) = all.next_if(|row| !matches!(row, Ok([other, ..]) if *other > key))
            {
                add(context, thread as u64, decode(row?));
            }
        }
        Ok(())
    }
}

fn add(context: &mut Context, thread: u64, stored: records::Message) {
    let text = context.text(stored.text).unwrap_or_default();
    let message = Message {
        text: MessageText::Bytes(text.as_bytes()),
        color: (stored.color != NO_COLOR).then_some(stored.color),
        stack: context.stack(stored.stack),
        sender: if stored.source == 0 { Sender::Program } else { Sender::Profiler },
        severity: *SEVERITIES.get(usize::from(stored.severity)).unwrap_or(&Severity::Fatal),
    };
    let thread = context.thread(thread);
    context.builder.message(thread, context.time(stored.time), message);
}

fn encode(message: &records::Message) -> [i64; 5] {
    let records::Message { key, time, text, color, stack, source, severity } = *message;
    let is_pooled = text.position().is_some();
    [
        key as i64,
        time,
        text.position().or(text.address()).unwrap_or(u64::MAX) as i64,
        i64::from(color) << 32 | i64::from(stack.0),
        i32::from_le_bytes([source, severity, is_pooled.into(), 0]).into(),
    ]
}

fn decode([key, time, text, looks, kind]: [i64; 5]) -> records::Message {
    let [source, severity, is_pooled, ..] = kind.to_le_bytes();
    let reference = if is_pooled == 1 { StringRef::pooled } else { StringRef::at_address };
    let text = reference(text as u64);
    let color = (looks >> 32) as u32;
    records::Message {
        key: key as u64,
        time,
        text,
        color,
        stack: StackId(looks as u32),
        source,
        severity,
    }
}
