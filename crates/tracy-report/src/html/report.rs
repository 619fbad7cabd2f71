//! What every view needs: the profile, its colour scales, and links to source lines.

use maud::{Markup, html};

use super::budget::Shown;
use super::names::brief;
use super::scale::{HEATS, Scale};
use crate::model::{Heat, HotSpot, Profile, short_paths};

pub struct Report<'a> {
    pub profile: &'a Profile,
    /// One for each kind of heat that the trace has.
    pub scales: Vec<Scale>,
    pub shown: Shown,
    /// Positions in the profile's files.
    pub shown_files: Vec<usize>,
    short_paths: Vec<&'a str>,
}

impl<'a> Report<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let scales = HEATS.into_iter().filter_map(|heat| Scale::of(profile, heat)).collect();
        let shown = Shown::choose(profile);
        let shown_files = (0..shown.files.len()).filter(|&at| shown.files[at].is_shown).collect();
        Self { profile, scales, shown, shown_files, short_paths: short_paths(&profile.files) }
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

    /// Where a line is shown: in its source, or else in its file's list of hot places.
    pub fn href(&self, file: usize, line: u32) -> String {
        if self.shown.files[file].targets.contains(&line) {
            return format!("#f{file}-{line}");
        }
        let source = &self.profile.files[file].source;
        match self.shown_spots(file).find(|(_, spot)| spot.line == line) {
            Some(_) if source.as_ref().is_some_and(|source| line <= source.line_count()) => {
                format!("#f{file}-{line}")
            }
            Some((number, _)) => format!("#f{file}-p{number}"),
            None => format!("#f{file}"),
        }
    }

    /// `main.rs:12`, as a link if its file is on the page.
    pub fn place(&self, file: usize, line: u32) -> Markup {
        let path = brief(&self.profile.files[file].path);
        let text = format!("{}:{line}", brief(self.short_paths[file]));
        html! {
            @if self.shown.files[file].is_shown { a.place href=(self.href(file, line)) title=(path) { (text) } }
            @else { span.place.muted title=(path) { (text) } }
        }
    }
}
