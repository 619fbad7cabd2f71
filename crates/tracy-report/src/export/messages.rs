//! Joins messages with their threads, in bounded memory.
//!
//! A trace lists all messages first, and each thread later names its own by key. Both lists are sorted by
//! that key, and then read side by side.

use std::io;

use tracy_trace::records::Message;
use tracy_trace::{Names, Sorter, StringRef};

use super::events::{Events, PROGRAM, Track};

#[derive(Default)]
pub struct Messages {
    /// Key, time, whether the text goes by an address, and that address or its position.
    all: Sorter<4>,
    /// Key and track.
    owners: Sorter<2>,
}

impl Messages {
    pub fn add(&mut self, message: &Message) {
        let address = message.text.address();
        let text = address.or(message.text.position()).unwrap_or(u64::MAX);
        self.all.push([message.key as i64, message.time, address.is_some().into(), text as i64]);
    }

    pub fn assign(&mut self, key: u64, track: Track) {
        self.owners.push([key as i64, track.thread as i64]);
    }

    pub fn write(self, names: &Names, events: &mut Events) -> io::Result<()> {
        let mut owners = self.owners.into_rows()?;
        let mut owner = owners.next().transpose()?;
        for row in self.all.into_rows()? {
            let [key, time, is_address, text] = row?;
            while owner.is_some_and(|[owned, _]| owned < key) {
                owner = owners.next().transpose()?;
            }
            let Some([_, thread]) = owner.filter(|&[owned, _]| owned == key) else { continue };
            let text = match is_address {
                0 => StringRef::pooled(text as u64),
                _ => StringRef::at_address(text as u64),
            };
            let track = Track { process: PROGRAM, thread: thread as u64 };
            events.instant(track, time, &names.text(text).unwrap_or_default())?;
        }
        Ok(())
    }
}
