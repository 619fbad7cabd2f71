//! Gives each message its thread.
//!
//! A trace lists all messages first, and each thread later names its own by key. Both kinds of list are in the
//! same order, so one pass with a place in each thread's list joins them.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::Table;
use tracy_trace::records::Message;

use super::window::{Selection, Window};
use crate::model::{MessageRow, Messages, SEVERITIES};

/// In place of a time, for a message that does not count.
const LEFT_OUT: u64 = u64::MAX;

#[derive(Default)]
pub struct MessageJoin {
    /// [`MessageRow`]s, each with its key in place of its thread.
    all: Table<4>,
    keys: Table<1>,
    threads: Vec<ThreadKeys>,
}

struct ThreadKeys {
    id: u64,
    selection: Selection,
    /// Positions in `keys`.
    rows: Range<u64>,
}

impl MessageJoin {
    /// The client's own messages say nothing about the program.
    pub fn add(&mut self, message: &Message, window: &Window) {
        let is_counted = message.source == 0 && window.contains(message.time);
        let row = MessageRow {
            time_ns: if is_counted { window.since_origin(message.time) } else { LEFT_OUT },
            thread_id: message.key,
            severity: usize::from(message.severity).min(SEVERITIES.len() - 1),
            text: message.text,
        };
        self.all.push(row.encode());
    }

    pub fn begin_thread(&mut self, id: u64, selection: Selection) {
        self.threads.push(ThreadKeys { id, selection, rows: self.keys.count()..self.keys.count() });
    }

    pub fn add_key(&mut self, key: u64) {
        if let Some(thread) = self.threads.last_mut() {
            self.keys.push([key as i64]);
            thread.rows.end += 1;
        }
    }

    pub fn finish(self) -> io::Result<Messages> {
        // Each thread, by the key of its next message.
        let mut waiting = FxHashMap::default();
        let advance = |mut thread: ThreadKeys, waiting: &mut FxHashMap<u64, ThreadKeys>| {
            if let Some(row) = thread.rows.next() {
                waiting.insert(self.keys.get(row)?[0] as u64, thread);
            }
            io::Result::Ok(())
        };
        for thread in self.threads {
            advance(thread, &mut waiting)?;
        }
        let mut messages = Messages::default();
        for position in 0..self.all.count() {
            let row = MessageRow::decode(self.all.get(position)?);
            let thread = waiting.remove(&row.thread_id);
            let is_chosen = thread.as_ref().is_none_or(|one| one.selection == Selection::Included);
            if is_chosen && row.time_ns != LEFT_OUT {
                messages
                    .push(MessageRow { thread_id: thread.as_ref().map_or(0, |one| one.id), ..row });
            }
            if let Some(thread) = thread {
                advance(thread, &mut waiting)?;
            }
        }
        Ok(messages)
    }
}
