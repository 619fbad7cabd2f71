//! What every view needs: the profile, its colour scales, and links to source lines.

use maud::{Markup, html};

use super::budget::Shown;
use super::code::{Indent, highlighted};
use super::names::brief;
use super::scale::{HEATS, Scale, letter};
use super::shown_events::ShownEvents;
use crate::model::{FileLine, Heat, HotSpot, Profile, short_paths};

pub struct Report<'a> {
    pub profile: &'a Profile,
    /// One for each kind of heat that the trace has.
    pub scales: Vec<Scale>,
    pub shown: Shown,
    pub events: ShownEvents,
    /// Positions in the profile's files.
    pub shown_files: Vec<usize>,
    short_paths: Vec<&'a str>,
}

impl<'a> Report<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let scales = HEATS.into_iter().filter_map(|heat| Scale::of(profile, heat)).collect();
        let events = ShownEvents::choose(profile);
        let shown = Shown::choose(profile, &events);
        let shown_files = (0..shown.files.len()).filter(|&at| shown.files[at].is_shown).collect();
        Self {
            profile,
            scales,
            shown,
            events,
            shown_files,
            short_paths: short_paths(&profile.files),
        }
    }

    /// A file's spots that are on the page, each with its position among all of them.
    pub fn shown_spots(&self, file: usize) -> impl Iterator<Item = (usize, &'a HotSpot)> {
        let is_shown = &self.shown.files[file].spots;
        self.profile.files[file].spots.iter().enumerate().filter(|&(number, _)| is_shown[number])
    }

    /// The name of a cost centre behind this kind of heat, as a link if it has a row.
    pub fn zone_link(&self, heat: Heat, centre: usize, name: &str) -> Markup {
        let (table, rows) = match heat {
            Heat::Gpu => ("gpu", self.shown.gpu_rows),
            _ => ("centres", self.shown.zone_rows),
        };
        html! { @if centre < rows { a href={ "#" (table) "-" (centre) } { (brief(name)) } } @else { (brief(name)) } }
    }

    /// The id under which a line is shown: in its source, or else in its file's list of hot places.
    pub fn target(&self, heat: Heat, FileLine { file, line }: FileLine) -> Option<String> {
        let shown = &self.shown.files[file];
        if shown.targets.contains(&line) {
            return Some(format!("f{file}-{line}"));
        }
        let on_line = self.shown_spots(file).filter(|(_, spot)| spot.line == line);
        let has_line = self.profile.files[file]
            .source
            .as_ref()
            .is_some_and(|source| line <= source.line_count());
        match on_line.min_by_key(|(_, spot)| spot.heat != heat) {
            Some(_) if has_line => Some(format!("f{file}-{line}")),
            Some((number, _)) => Some(format!("f{file}-p{number}")),
            None => shown.is_shown.then(|| format!("f{file}")),
        }
    }

    /// `main.rs:12`.
    pub fn short_place(&self, place: FileLine) -> String {
        format!("{}:{}", brief(self.short_paths[place.file]), place.line)
    }

    /// `main.rs:12`, as a link to it in this heat if its file is on the page.
    pub fn place(&self, heat: Heat, place: FileLine) -> Markup {
        let path = brief(&self.profile.files[place.file].path);
        html! {
            @if let Some(target) = self.target(heat, place) {
                a.place href={ "#" (target) } data-query={ "heat=" (letter(heat)) } title=(path) { (self.short_place(place)) }
            } @else { span.place.muted title=(path) { (self.short_place(place)) } }
        }
    }

    /// A line's code, if its source is known.
    pub fn excerpt(&self, place: FileLine) -> Markup {
        let source = &self.profile.files[place.file].source;
        html! { @if let Some(source) = source { code { (highlighted(source, place.line, Indent::Trim)) } } }
    }
}
