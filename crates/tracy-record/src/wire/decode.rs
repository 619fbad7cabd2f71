//! The events of a decompressed frame, one after the other.

use super::dialect::Dialect;
use super::event::{Event, ZoneEvent};
use super::fields::Reader;
use super::table::{self, Kind, read};

/// Enough for any event that [`Events::take_plain_zones`] takes, with its first byte.
const MAX_PLAIN_ZONE_BYTES: usize = 17;

/// What each first byte means in one protocol.
pub struct EventKinds {
    dialect: Dialect,
    by_byte: [Option<Kind>; 256],
}

impl EventKinds {
    pub fn new(dialect: Dialect) -> Self {
        let kinds = table::kinds(dialect.protocol);
        Self { dialect, by_byte: std::array::from_fn(|byte| kinds.get(byte).copied()) }
    }

    pub fn events<'a>(&'a self, bytes: &'a [u8]) -> Events<'a> {
        Events { kinds: self, length: bytes.len(), rest: bytes }
    }
}

pub struct Events<'a> {
    kinds: &'a EventKinds,
    length: usize,
    rest: &'a [u8],
}

impl<'a> Events<'a> {
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Hands over the next event, if there is one. An error says what is wrong, and where.
    #[inline]
    pub fn take_next(&mut self, take: impl FnMut(Event<'a>)) -> Result<(), String> {
        let offset = self.length - self.rest.len();
        let Some((&byte, body)) = self.rest.split_first() else { return Ok(()) };
        let Some(kind) = self.kinds.by_byte[usize::from(byte)] else {
            return Err(format!("byte {offset} starts no known event"));
        };
        let mut reader = Reader { rest: body, dialect: self.kinds.dialect };
        if kind.read(&mut reader, take).is_none() {
            return Err(format!("the event at byte {offset} is cut short"));
        }
        self.rest = reader.rest;
        Ok(())
    }

    /// Hands over events for as long as they are zones in their commonest forms, which is most of a large
    /// recording, and `take` accepts them. It is faster than [`Self::take_next`] because it checks the length once
    /// for each event.
    #[inline(always)]
    pub fn take_plain_zones(&mut self, mut take: impl FnMut(ZoneEvent) -> bool) {
        let Self { kinds, mut rest, .. } = *self;
        let dialect = kinds.dialect;
        while let Some([byte, body @ ..]) = rest.first_chunk::<MAX_PLAIN_ZONE_BYTES>() {
            let mut reader = Reader { rest: body, dialect };
            macro_rules! take_any_of {
                ($($kind:ident)*) => {
                    match kinds.by_byte[usize::from(*byte)] {
                        $(Some(Kind::$kind) => match read::$kind(&mut reader) {
                            Some(Event::Zone(event)) if take(event) => {}
                            _ => break,
                        },)*
                        _ => break,
                    }
                };
            }
            take_any_of!(
                ZoneBegin16 ZoneEnd16 ZoneBegin32 ZoneEnd32 ZoneBegin ZoneEnd ZoneValidation ZoneBeginAllocSrcLoc
            );
            rest = &rest[MAX_PLAIN_ZONE_BYTES - reader.rest.len()..];
        }
        self.rest = rest;
    }
}
