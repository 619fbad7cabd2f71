//! Resolves the references in records.
//!
//! Records name strings by a position in the pool or by an address in the program, and source locations by an
//! id. The tables behind these come early in a file, so one pass is enough for nearly every reader.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::records::{Location, Record};
use crate::spill::{SpillBytes, Table};
use crate::{LocationId, StringRef};

/// What Tracy shows for a name that it never received.
const UNKNOWN: &str = "???";

/// Turns the references in records into text. Show it every record with [`Names::observe`].
///
/// Strings come after the frames and sections in a file and before all else. Those beyond the first
/// few megabytes wait in a temporary file.
#[derive(Default)]
pub struct Names {
    text: SpillBytes,
    /// For each string, its start in `text` and its length.
    ranges: Table<2>,
    keys: Table<1>,
    /// These three hold keys until the strings are complete, and positions from then on.
    by_address: FxHashMap<u64, u64>,
    by_thread: FxHashMap<u64, u64>,
    /// The names of a process and of its thread.
    by_external_thread: FxHashMap<u64, [u64; 2]>,
    thread_table: Vec<u64>,
    fixed: Vec<Option<Location>>,
    dynamic: Vec<Location>,
}

/// A source location as text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place<'a> {
    /// The zone's name, or its function's if it has none.
    pub name: Cow<'a, str>,
    /// The enclosing function.
    pub function: Cow<'a, str>,
    /// The path as the compiler saw it.
    pub file: Cow<'a, str>,
    /// Counted from 1; 0 if unknown.
    pub line: u32,
}

impl Names {
    /// Keeps what `record` says about names.
    pub fn observe(&mut self, record: &Record) {
        match record {
            Record::PooledString(string) => {
                self.ranges.push([self.text.len() as i64, string.text.len() as i64]);
                self.text.append(&string.text);
                self.keys.push([string.key as i64]);
            }
            Record::StringAddress(entry) => drop(self.by_address.insert(entry.address, entry.key)),
            Record::ThreadName(entry) => drop(self.by_thread.insert(entry.thread, entry.key)),
            Record::ExternalName(entry) => {
                self.by_external_thread.insert(entry.thread, [entry.process_key, entry.thread_key]);
            }
            Record::ThreadTables(tables) => {
                self.thread_table.clone_from(&tables.local);
                self.replace_keys_with_positions();
            }
            Record::Locations(all) => {
                let by_address: FxHashMap<_, _> =
                    all.fixed.iter().map(|(address, at)| (address, at)).collect();
                self.fixed =
                    all.keys.iter().map(|key| by_address.get(key).map(|&at| at.clone())).collect();
                self.dynamic.clone_from(&all.dynamic);
            }
            _ => {}
        }
    }

    // One pass over the keys, since a map of all of them would cost more than the strings do.
    fn replace_keys_with_positions(&mut self) {
        let wanted = self
            .by_address
            .values()
            .chain(self.by_thread.values())
            .chain(self.by_external_thread.values().flatten());
        let mut positions: FxHashMap<u64, u64> = wanted.map(|&key| (key, u64::MAX)).collect();
        let keys = std::mem::take(&mut self.keys);
        for position in 0..keys.count() {
            let Ok([key]) = keys.get(position) else { break };
            positions.entry(key as u64).and_modify(|slot| *slot = position);
        }
        self.by_address
            .values_mut()
            .chain(self.by_thread.values_mut())
            .chain(self.by_external_thread.values_mut().flatten())
            .for_each(|key| *key = positions[key]);
    }

    fn pooled(&self, position: u64) -> Option<Cow<'_, str>> {
        let [start, length] = self.ranges.get(position).ok()?;
        Some(match self.text.get(start as u64, length as usize)? {
            Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        })
    }

    /// The text behind a [`StringRef`] or a [`StringId`](crate::StringId), if there is one.
    pub fn text(&self, reference: impl Into<StringRef>) -> Option<Cow<'_, str>> {
        let reference = reference.into();
        self.pooled(
            reference.position().or_else(|| self.by_address.get(&reference.address()?).copied())?,
        )
    }

    /// The text at an address in the program, which is how plots, frame sets and memory pools are named.
    pub fn at_address(&self, address: u64) -> Cow<'_, str> {
        self.text(StringRef::at_address(address)).unwrap_or(UNKNOWN.into())
    }

    /// The name of a thread or a fiber.
    pub fn thread(&self, id: u64) -> Cow<'_, str> {
        self.by_thread
            .get(&id)
            .and_then(|&position| self.pooled(position))
            .unwrap_or(UNKNOWN.into())
    }

    /// The names of the process and of the thread, for one that was seen on a CPU.
    pub fn external_thread(&self, id: u64) -> Option<[Cow<'_, str>; 2]> {
        let &[process, thread] = self.by_external_thread.get(&id)?;
        Some([self.pooled(process)?, self.pooled(thread)?])
    }

    /// The id at a position in the local thread table, or 0.
    pub fn thread_id(&self, position: u16) -> u64 {
        self.thread_table.get(usize::from(position)).copied().unwrap_or(0)
    }

    /// The source location with this id.
    pub fn place(&self, id: LocationId) -> Place<'_> {
        let location = match usize::try_from(id.0) {
            Ok(position) => self.fixed.get(position).and_then(Option::as_ref),
            Err(_) => self.dynamic.get(!id.0 as usize),
        };
        let location = location.cloned().unwrap_or_default();
        let function = self.text(location.function).unwrap_or(UNKNOWN.into());
        Place {
            name: self.text(location.name).unwrap_or_else(|| function.clone()),
            function,
            file: self.text(location.file).unwrap_or(UNKNOWN.into()),
            line: location.line,
        }
    }
}
