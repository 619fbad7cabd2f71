//! Sections: named stretches of the run, such as a game's levels. They are few, so they stay in memory.

use std::collections::BTreeMap;
use std::io;

use tracy_trace::records::{Section, SectionCategory, SectionName};
use tracy_trace::{List, StringId};

use super::Out;

#[derive(Default)]
pub struct Sections {
    /// By id. A section can be left by another thread, whose events may arrive before its start does.
    starts: BTreeMap<u32, (u16, i64, StringId)>,
    ends: BTreeMap<u32, i64>,
    category_names: BTreeMap<u16, StringId>,
}

impl Sections {
    pub fn any(&self) -> bool {
        !self.starts.is_empty()
    }

    pub fn enter(&mut self, time: i64, id: u32, category: u16, text: StringId) {
        self.starts.insert(id, (category, time, text));
        self.category_names.entry(category).or_default();
    }

    pub fn leave(&mut self, time: i64, id: u32) {
        self.ends.insert(id, time);
    }

    pub fn name_category(&mut self, category: u16, name: StringId) {
        self.category_names.insert(category, name);
    }

    pub fn write(self, out: &mut Out) -> io::Result<()> {
        let mut by_category = BTreeMap::<u16, Vec<Section>>::new();
        for (id, (category, start, text)) in self.starts {
            let end = self.ends.get(&id).map_or(-1, |&end| end.max(start));
            by_category.entry(category).or_default().push(Section { start, end, text });
        }
        out.list(List::SectionCategories, by_category.len() as u64)?;
        for (category, mut sections) in by_category {
            sections.sort_by_key(|section| section.start);
            out.write(SectionCategory { category })?;
            out.write_list(List::Sections, sections.into_iter())?;
        }
        let names =
            self.category_names.into_iter().map(|(category, name)| SectionName { category, name });
        out.write_list(List::SectionNames, names)
    }
}
