//! The string pool, and the strings that the program names by address.

use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::records::{PooledString, StringAddress};
use tracy_trace::{List, StringId};

use super::faults::Fault;
use super::{Context, Out};
use crate::spool::{Interner, Scratch};
use crate::wire::queries::Query;

const REMEMBERED_BYTES: usize = 6 << 20;
/// Zone texts stop short of the last id, so that there is always room for names.
const MAX_TEXTS: u64 = StringId::MAX as u64 - (1 << 20);

pub struct Strings {
    pool: Interner,
    by_address: FxHashMap<u64, Named>,
}

#[derive(Default)]
struct Named {
    /// Absent until the client answers.
    text: Option<Box<[u8]>>,
    is_file: bool,
}

impl Strings {
    pub fn new(scratch: &Scratch) -> Self {
        Self { pool: Interner::new(scratch, REMEMBERED_BYTES), by_address: FxHashMap::default() }
    }

    pub fn at(&self, address: u64) -> Option<&[u8]> {
        self.by_address.get(&address)?.text.as_deref()
    }

    pub fn len(&self) -> u64 {
        self.pool.blobs.len()
    }

    /// Gives a name to an address that the client is never asked about.
    pub fn invent(&mut self, address: u64, text: &str) {
        self.by_address.entry(address).or_default().text = Some(text.as_bytes().into());
    }

    /// Pools a string that the file refers to by key, which has no upper limit.
    pub fn key(&mut self, text: &[u8]) -> u64 {
        self.pool.intern(text, u64::MAX).map_or(0, |position| position + 1)
    }

    pub fn unanswered(&self) -> usize {
        self.by_address.values().filter(|named| named.text.is_none()).count()
    }

    /// Pools the strings that have an address, with a placeholder for each that was never answered.
    pub fn pool_addresses(&mut self) -> Vec<StringAddress> {
        let mut named: Vec<_> = std::mem::take(&mut self.by_address).into_iter().collect();
        named.sort_unstable_by_key(|(address, _)| *address);
        let entry = |(address, named): (u64, Named)| {
            let text =
                named.text.unwrap_or_else(|| format!("(unknown {address:#x})").into_bytes().into());
            StringAddress { address, key: self.key(&text) }
        };
        named.into_iter().map(entry).collect()
    }

    /// Writes the pool, followed by `message_texts`. Each string's key is its position plus one.
    pub fn write(self, message_texts: Interner, out: &mut Out) -> io::Result<()> {
        out.list(List::Strings, self.len() + message_texts.blobs.len())?;
        let mut key = 0;
        let mut write = |text| {
            key += 1;
            out.write(PooledString { key, text })
        };
        self.pool.blobs.for_each(&mut write)?;
        message_texts.blobs.for_each(write)
    }
}

impl Context {
    /// Pools a name, of which a program has a limited number.
    pub fn name(&mut self, text: &[u8]) -> StringId {
        self.intern(text, StringId::MAX.into())
    }

    /// Pools a text, of which a program may make any number.
    pub fn text(&mut self, text: &[u8]) -> StringId {
        self.intern(text, MAX_TEXTS)
    }

    fn intern(&mut self, text: &[u8], limit: u64) -> StringId {
        let position = self.strings.pool.intern(text, limit);
        if position.is_none() {
            self.faults.note(Fault::TooManyStrings);
        }
        StringId(position.map_or(0, |position| position as u32 + 1))
    }

    /// Asks for the string at `address`, unless that was done before.
    pub fn want_string(&mut self, query: Query, address: u64) {
        if let Entry::Vacant(entry) = self.strings.by_address.entry(address) {
            // The client would follow a null pointer.
            match address {
                0 => entry.insert(Named { text: Some(Box::default()), is_file: false }),
                _ => {
                    self.queries.ask(query, address);
                    entry.insert(Named::default())
                }
            };
        }
    }

    /// As [`Self::want_string`], for the path of a source file that should be kept too.
    pub fn want_file(&mut self, address: u64) {
        self.want_string(Query::String, address);
        let named = self.strings.by_address.entry(address).or_default();
        if let (false, Some(path)) = (std::mem::replace(&mut named.is_file, true), &named.text) {
            self.sources.want(path, &mut self.queries);
        }
    }

    pub fn string_arrived(&mut self, address: u64, text: &[u8]) {
        let Some(named) = self.strings.by_address.get_mut(&address) else { return };
        named.text = Some(text.into());
        if named.is_file {
            self.sources.want(text, &mut self.queries);
        }
    }

    /// For each address in turn, the position of the first one with the same text. A literal can have a
    /// different address in each object file, yet it names one plot or one frame set.
    pub fn first_with_same_name(&self, addresses: impl Iterator<Item = Option<u64>>) -> Vec<usize> {
        let mut firsts = FxHashMap::default();
        let first = |(position, address): (usize, Option<u64>)| match address
            .and_then(|at| self.strings.at(at))
        {
            Some(text) => *firsts.entry(text).or_insert(position),
            None => position,
        };
        addresses.enumerate().map(first).collect()
    }
}
