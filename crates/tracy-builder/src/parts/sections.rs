//! Sections: named stretches of the run, such as a game's levels. They are few, so they stay in memory.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use tracy_trace::records::{Section, SectionCategory, SectionName};
use tracy_trace::{List, StringId};

use crate::sink::Sink;
use crate::time::{NO_TIME, clip, reaches_into};

#[derive(Default)]
pub struct Sections {
    /// By id. A section can be left by another thread, whose events may arrive before its start does.
    starts: BTreeMap<u32, Start>,
    ends: BTreeMap<u32, i64>,
    category_names: BTreeMap<u16, StringId>,
}

struct Start {
    category: u16,
    time: i64,
    text: StringId,
}

impl Sections {
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn enter(&mut self, id: u32, time: i64, category: u16, text: StringId) {
        self.starts.insert(id, Start { category, time, text });
        self.category_names.entry(category).or_default();
    }

    pub fn leave(&mut self, id: u32, time: i64) {
        self.ends.insert(id, time);
    }

    pub fn name_category(&mut self, category: u16, name: StringId) {
        self.category_names.insert(category, name);
    }

    /// Cuts them to `range`.
    pub fn keep(&mut self, range: &Range<i64>) {
        self.starts.retain(|id, start| {
            reaches_into(range, start.time, *self.ends.get(id).unwrap_or(&NO_TIME))
        });
        let starts = self.starts.values_mut().map(|start| &mut start.time);
        starts.chain(self.ends.values_mut()).for_each(|time| *time = clip(range, *time));
    }

    pub fn write(mut self, out: &mut Sink) -> io::Result<()> {
        if !out.version().has_sections() {
            self = Self::default();
        }
        let mut by_category = BTreeMap::<u16, Vec<Section>>::new();
        for (id, Start { category, time, text }) in self.starts {
            let end = self.ends.get(&id).map_or(NO_TIME, |&end| end.max(time));
            by_category.entry(category).or_default().push(Section { start: time, end, text });
        }
        out.list(List::SectionCategories, by_category.len() as u64)?;
        for (category, mut sections) in by_category {
            sections.sort_by_key(|section| section.start);
            out.write(SectionCategory { category })?;
            out.write_list(List::Sections, sections)?;
        }
        let names = self.category_names.into_iter();
        out.write_list(
            List::SectionNames,
            names.map(|(category, name)| SectionName { category, name }),
        )
    }
}
