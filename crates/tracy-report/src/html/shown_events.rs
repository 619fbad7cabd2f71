//! Which occurrences and messages fit on a page.

use std::collections::BTreeMap;

use super::names::html_len;
use crate::model::{FileLine, MAX_CHARTS, Message, Occurrence, Profile, Subject};

const MAX_SUBJECTS: usize = 60;
const MAX_FRAME_SETS: usize = 12;
const OCCURRENCE_BYTES: usize = 600_000;
const MAX_MESSAGES: usize = 3_000;
const MESSAGE_BYTES: usize = 700_000;
pub const MAX_LOCKS: usize = 1_000;
/// Of all pools together.
const MAX_ALLOCATING_LINES: usize = 1_000;

// The markup of each thing, without its texts.
const CARD_BYTES: usize = 900;
const CARD_ROW_BYTES: usize = 400;
const MESSAGE_ROW_BYTES: usize = 260;

pub struct ShownEvents {
    /// Those that have a view of their slowest occurrences.
    pub subjects: Vec<Subject>,
    /// In order of time.
    pub messages: Vec<Message>,
    /// For each pool.
    pub allocating_lines: usize,
}

impl ShownEvents {
    pub fn choose(profile: &Profile) -> Self {
        let has_spike =
            |subject: &Subject| profile.spikes.iter().any(|spike| spike.subject == *subject);
        let mut subjects = profile.subjects();
        subjects.retain(|subject| !matches!(subject, Subject::Frames(MAX_FRAME_SETS..)));
        let mut count = 0;
        let mut bytes = 0;
        subjects.retain(|&subject| {
            count += 1;
            if count <= MAX_SUBJECTS {
                bytes += occurrences(profile, subject).map(card_bytes).sum::<usize>();
            }
            has_spike(&subject) || (count <= MAX_SUBJECTS && bytes <= OCCURRENCE_BYTES)
        });
        let allocating_lines = MAX_ALLOCATING_LINES / profile.pools.len().clamp(1, MAX_CHARTS);
        let mut shown = Self { subjects, messages: Vec::new(), allocating_lines };
        shown.messages = shown.choose_messages(profile);
        shown
    }

    fn cards<'a>(&'a self, profile: &'a Profile) -> impl Iterator<Item = &'a Occurrence> {
        let slowest = self.subjects.iter().flat_map(|&subject| occurrences(profile, subject));
        profile.detailed_groups().chain(slowest)
    }

    /// Those of the shown occurrences, and then the most severe.
    fn choose_messages(&self, profile: &Profile) -> Vec<Message> {
        let details = self.cards(profile).filter_map(|card| card.detail.as_ref());
        let mut others = profile.messages.most_severe(MAX_MESSAGES);
        others.sort_by_key(|message| std::cmp::Reverse((message.severity, message.position)));
        let mut chosen = BTreeMap::new();
        let mut bytes = 0;
        for message in details.flat_map(|detail| detail.messages.clone()).chain(others) {
            if bytes <= MESSAGE_BYTES && !chosen.contains_key(&message.position) {
                bytes += MESSAGE_ROW_BYTES + html_len(&message.text) + html_len(&message.thread);
                chosen.insert(message.position, message);
            }
        }
        chosen.into_values().collect()
    }

    /// The lines that locks, allocations and the shown occurrences lead to.
    pub fn link_targets<'a>(&'a self, profile: &'a Profile) -> impl Iterator<Item = FileLine> {
        let locks = profile.locks.iter().take(MAX_LOCKS).filter_map(|lock| lock.file_line());
        let pools =
            profile.pools.iter().flat_map(|pool| pool.largest_lines(self.allocating_lines).0);
        let details = self.cards(profile).filter_map(|card| card.detail.as_ref());
        let sampled = details.flat_map(|detail| &detail.lines).map(|&(line, _)| line);
        sampled.chain(locks).chain(pools.filter_map(|line| line.place))
    }

    pub fn has(&self, subject: Subject) -> bool {
        self.subjects.contains(&subject)
    }
}

/// A subject's slowest occurrences, and then the longest of any spike that is not among those.
pub fn occurrences(profile: &Profile, subject: Subject) -> impl Iterator<Item = &Occurrence> {
    let slowest = &profile.slowest_of(subject).1.occurrences;
    let spikes = profile
        .spikes
        .iter()
        .filter(move |spike| spike.subject == subject)
        .map(|spike| &spike.longest);
    slowest
        .iter()
        .chain(spikes.filter(|longest| slowest.iter().all(|other| other.number != longest.number)))
}

fn card_bytes(occurrence: &Occurrence) -> usize {
    let own = [&occurrence.name, &occurrence.name, &occurrence.text, &occurrence.thread];
    let rows = occurrence.detail.iter().flat_map(|detail| {
        let parts = detail.parts.iter().map(|part| html_len(&part.name) + html_len(&part.text));
        let messages = detail.messages.iter().map(|message| html_len(&message.text));
        parts.chain(messages).chain(detail.lines.iter().map(|_| CARD_ROW_BYTES))
    });
    CARD_BYTES
        + own.map(|text| html_len(text)).iter().sum::<usize>()
        + rows.map(|text| CARD_ROW_BYTES + text).sum::<usize>()
}
