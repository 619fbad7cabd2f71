//! Names that are used before their text is known.
//!
//! The file stores them as strings by address. Any number can be the address, so here it is called a key.

use rustc_hash::FxHashMap;
use tracy_trace::records::StringAddress;

use super::files::Files;
use super::strings::Strings;
use crate::handles::Label;

/// Keys that the builder chooses start here, where no program has its strings.
const FIRST_OWN_KEY: u64 = 1 << 62;

pub struct Labels {
    by_key: FxHashMap<u64, Entry>,
    by_text: FxHashMap<Box<[u8]>, Label>,
    next_own_key: u64,
}

#[derive(Default)]
struct Entry {
    text: Option<Box<[u8]>>,
    is_file: bool,
}

impl Labels {
    pub fn new() -> Self {
        let mut labels = Self {
            by_key: FxHashMap::default(),
            by_text: FxHashMap::default(),
            next_own_key: FIRST_OWN_KEY,
        };
        labels.entry(Label::DEFAULT).text = Some(b"Frame"[..].into());
        labels
    }

    fn entry(&mut self, label: Label) -> &mut Entry {
        self.by_key.entry(label.0).or_default()
    }

    #[inline]
    pub fn find(&self, key: u64) -> Option<Label> {
        self.by_key.contains_key(&key).then_some(Label(key))
    }

    pub fn declare(&mut self, key: u64) -> Label {
        self.entry(Label(key));
        Label(key)
    }

    pub fn define(&mut self, label: Label, text: &[u8], files: &mut Files) {
        let entry = self.entry(label);
        entry.text = Some(text.into());
        if entry.is_file {
            files.note(text);
        }
    }

    pub fn with_text(&mut self, text: &[u8]) -> Label {
        if let Some(&label) = self.by_text.get(text) {
            return label;
        }
        while self.by_key.contains_key(&self.next_own_key) {
            self.next_own_key += 1;
        }
        let label = Label(self.next_own_key);
        self.entry(label).text = Some(text.into());
        self.by_text.insert(text.into(), label);
        label
    }

    /// Says that the text is the path of a source file, whenever that text comes.
    pub fn mark_as_file(&mut self, label: Label, files: &mut Files) {
        let entry = self.entry(label);
        entry.is_file = true;
        if let Some(path) = &entry.text {
            files.note(path);
        }
    }

    pub fn text(&self, label: Label) -> Option<&[u8]> {
        self.by_key.get(&label.0)?.text.as_deref()
    }

    pub fn undefined(&self) -> usize {
        self.by_key.values().filter(|entry| entry.text.is_none()).count()
    }

    /// For each label in turn, the position of the first one with the same text. A literal can have a
    /// different address in each object file, yet it names one plot or one frame set.
    pub fn first_with_same_text(&self, labels: impl Iterator<Item = Option<Label>>) -> Vec<usize> {
        let mut by_text = FxHashMap::default();
        let mut firsts = Vec::new();
        for (position, label) in labels.enumerate() {
            firsts.push(match label.and_then(|label| self.text(label)) {
                Some(text) => *by_text.entry(text).or_insert(position),
                None => position,
            });
        }
        firsts
    }

    /// Pools the texts, with a placeholder for each that never came.
    pub fn into_records(self, strings: &mut Strings) -> Vec<StringAddress> {
        let mut entries: Vec<_> = self.by_key.into_iter().collect();
        entries.sort_unstable_by_key(|(key, _)| *key);
        let record = |(address, entry): (u64, Entry)| {
            let key = match entry.text {
                Some(text) => strings.key(&text),
                None => strings.key(format!("(unknown {address:#x})").as_bytes()),
            };
            StringAddress { address, key }
        };
        entries.into_iter().map(record).collect()
    }
}
