//! What is known about single events once the whole trace has been read.

use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::records::ZoneExtra;
use tracy_trace::spans::without_field_styles;
use tracy_trace::{LocationId, Names, StackId, StringId, Table, demangle};

use super::centres::Positions;
use super::excerpt::Excerpt;
use super::join::Join;
use super::notable::Found;
use super::window::{Window, elapsed};
use super::zone_log::LoggedZone;
use crate::model::{FileLine, Messages, Occurrence, Stretch, shortened};

/// The name and the text that each zone extra gives its zone.
#[derive(Default)]
pub struct Extras(Table<1>);

impl Extras {
    pub fn push(&mut self, extra: &ZoneExtra) {
        self.0.push([i64::from(extra.name.0) << 32 | i64::from(extra.text.0)]);
    }

    pub fn name_and_text(&self, extra: u32) -> [StringId; 2] {
        let [both] = if extra == 0 { [0] } else { self.0.get(extra.into()).unwrap_or([0]) };
        [(both >> 32) as u32, both as u32].map(StringId)
    }
}

pub struct Events<'a> {
    pub join: &'a Join,
    pub names: &'a Names,
    pub extras: &'a Extras,
    pub positions: &'a Positions,
    pub window: &'a Window,
    /// The line that each stack's samples go to.
    pub lines: &'a FxHashMap<StackId, FileLine>,
    pub period_ns: u64,
    pub messages: &'a Messages,
    pub excerpt: &'a Excerpt,
}

impl Events<'_> {
    /// A zone's full name and its text.
    pub fn describe(&self, location: LocationId, extra: u32) -> (String, String) {
        let [name, text] = self.extras.name_and_text(extra).map(|id| self.names.text(id));
        let name = name.unwrap_or_else(|| self.names.place(location).name);
        (demangle(&without_field_styles(&name)).into(), text.unwrap_or_default().into())
    }

    /// The same, cut short to be kept.
    pub fn describe_briefly(&self, location: LocationId, extra: u32) -> (String, String) {
        let (name, text) = self.describe(location, extra);
        (shortened(name), shortened(text))
    }

    /// Calls `take` with each zone for which `judge` gives something. That gets the zone's location, full name and
    /// text, and is asked again only when they change.
    pub fn for_each_judged<T: Copy>(
        &self,
        judge: impl Fn(LocationId, &str, &str) -> Option<T>,
        mut take: impl FnMut(usize, LoggedZone, T),
    ) -> io::Result<()> {
        let mut known = FxHashMap::default();
        self.join.for_each_zone(|thread, zone| {
            let (extra, verdict) = known.entry(zone.location).or_insert((None, None));
            if extra.replace(zone.extra) != Some(zone.extra) {
                let (name, text) = self.describe(zone.location, zone.extra);
                *verdict = judge(zone.location, &name, &text);
            }
            if let Some(verdict) = *verdict {
                take(
                    thread,
                    self.excerpt.uncut(self.join.threads[thread].id, zone, self.window),
                    verdict,
                );
            }
        })
    }

    pub fn stretch(&self, start: i64, end: i64) -> Stretch {
        let duration_ns = elapsed(start, end);
        Stretch { start_ns: self.window.since_origin(start), duration_ns }
    }

    /// A zone on a thread, not yet looked into.
    pub fn occurrence(&self, zone: Found) -> Occurrence {
        let (name, text) = self.describe_briefly(zone.location, zone.extra);
        let Stretch { start_ns, duration_ns } = self.stretch(zone.start, zone.end);
        Occurrence {
            start_ns,
            duration_ns,
            thread_id: Some(zone.thread),
            thread: self.names.thread(zone.thread).into(),
            name,
            text,
            is_cut: zone.is_cut,
            centre: self.positions.of(zone.location),
            ..Occurrence::default()
        }
    }
}
