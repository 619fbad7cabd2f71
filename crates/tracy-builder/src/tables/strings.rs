//! The string pool.

use std::io;

use tracy_trace::records::PooledString;
use tracy_trace::{List, StringId};

use crate::sink::Sink;
use crate::spool::{Blobs, Interner, Scratch};

/// Texts stop short of the last id, so that there is always room for names.
const MAX_TEXTS: u64 = StringId::MAX as u64 - (1 << 20);

pub struct Strings {
    pool: Interner,
    /// How many strings found no room.
    pub dropped: u64,
}

impl Strings {
    pub fn new(scratch: &Scratch) -> Self {
        Self { pool: Interner::new(scratch, StringId::MAX), dropped: 0 }
    }

    pub fn len(&self) -> u64 {
        self.pool.blobs.len()
    }

    /// Pools a name, of which a program has a limited number.
    pub fn name(&mut self, text: &[u8]) -> StringId {
        self.intern(text, StringId::MAX.into())
    }

    /// Pools a text, of which a program may make any number.
    pub fn text(&mut self, text: &[u8]) -> StringId {
        self.intern(text, MAX_TEXTS)
    }

    fn intern(&mut self, text: &[u8], limit: u64) -> StringId {
        let Some(position) = self.pool.intern(text, limit) else {
            self.dropped += 1;
            return StringId(0);
        };
        StringId(position as u32 + 1)
    }

    /// Pools a string that the file refers to by key, which has no upper limit.
    pub fn key(&mut self, text: &[u8]) -> u64 {
        self.pool.intern(text, u64::MAX).map_or(0, |position| position + 1)
    }

    /// Writes the pool, followed by `message_texts`. Each string's key is its position plus one.
    pub fn write(self, message_texts: Blobs, out: &mut Sink) -> io::Result<()> {
        out.list(List::Strings, self.len() + message_texts.len())?;
        let mut key = 0;
        let mut write = |text| {
            key += 1;
            out.write(PooledString { key, text })
        };
        self.pool.blobs.for_each(&mut write)?;
        message_texts.for_each(write)
    }
}
