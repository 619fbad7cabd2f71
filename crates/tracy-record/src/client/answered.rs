//! A client's answers, kept so that they can be given again in its place.

use rustc_hash::FxHashMap;
use tracy_builder::Location;

use crate::client::follow::Texts;
use crate::client::queries::Subject;
use crate::wire::event::{Answer, Event};
use crate::wire::queries::Query;
use crate::wire::stored::StoredEvents;

#[derive(Default)]
pub struct Answered {
    by_subject: FxHashMap<Subject, StoredEvents>,
    /// Those that no journal has yet.
    new: Vec<Subject>,
}

/// Three queries ask for the text at an address.
pub fn general((query, about): Subject) -> Subject {
    (if matches!(query, Query::PlotName | Query::FrameName) { Query::String } else { query }, about)
}

impl Answered {
    pub fn get(&self, subject: Subject) -> Option<&StoredEvents> {
        self.by_subject.get(&general(subject))
    }

    pub fn insert(&mut self, subject: Subject, events: StoredEvents) {
        self.by_subject.insert(subject, events);
        self.new.push(subject);
    }

    pub fn remove(&mut self, subject: Subject) {
        self.by_subject.remove(&subject);
    }

    fn encode(&self, subject: Subject) -> Option<Vec<u8>> {
        postcard::to_allocvec(&(subject, self.by_subject.get(&subject)?)).ok()
    }

    /// The journal's entries for all.
    pub fn entries(&self) -> impl Iterator<Item = Vec<u8>> {
        self.by_subject.keys().filter_map(|&subject| self.encode(subject))
    }

    /// Those for the ones that have come since the last call.
    pub fn take_new_entries(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.new)
            .into_iter()
            .filter_map(|subject| self.encode(subject))
            .collect()
    }

    /// Takes such an entry in again. `None` if it is none.
    pub fn restore(&mut self, entry: &[u8]) -> Option<()> {
        let (subject, events) = postcard::from_bytes(entry).ok()?;
        self.by_subject.insert(subject, events);
        Some(())
    }

    /// Paths and contents, in the order in which they were asked for.
    pub fn source_files(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let mut files = Vec::from_iter(
            self.by_subject.iter().filter(|((query, _), _)| *query == Query::SourceCode),
        );
        files.sort_unstable_by_key(|((_, id), _)| id);
        files.into_iter().filter_map(|(_, events)| match Vec::from_iter(events.iter())[..] {
            [Event::Text(path), Event::Answer(Answer::SourceFile { content, .. })] => {
                Some((path, content))
            }
            _ => None,
        })
    }

    /// The addresses of a location's texts.
    pub fn location_addresses(&self, address: u64) -> Option<Location<u64>> {
        match self.get((Query::SourceLocation, address))?.iter().next()? {
            Event::Answer(Answer::Location(addresses)) => Some(addresses),
            _ => None,
        }
    }
}

impl Texts for Answered {
    fn text(&self, address: u64) -> Option<&[u8]> {
        match self.get((Query::String, address))?.iter().next()? {
            Event::Answer(Answer::String { text, .. }) => Some(text),
            _ => None,
        }
    }

    fn location(&self, address: u64) -> Option<Location<&[u8]>> {
        let Location { name, function, file, line, color } = self.location_addresses(address)?;
        let text = |address| if address == 0 { Some(&[][..]) } else { self.text(address) };
        Some(Location {
            name: text(name)?,
            function: text(function)?,
            file: text(file)?,
            line,
            color,
        })
    }
}
