//! What every view needs: the profile, its colour scales, and links to source lines.

use maud::{Markup, html};

use super::scale::Scale;
use crate::Escaped;
use crate::model::{File, Heat, Profile};

pub struct Report<'a> {
    pub profile: &'a Profile,
    /// One for each kind of heat that the trace has.
    pub scales: Vec<Scale>,
    short_paths: Vec<&'a str>,
}

impl<'a> Report<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let kinds = [Heat::Samples, Heat::Zones, Heat::Gpu, Heat::Bytes];
        let scales = kinds.into_iter().filter_map(|heat| Scale::of(profile, heat)).collect();
        Self { profile, scales, short_paths: short_paths(&profile.files) }
    }

    /// Where a line that has a spot is shown: in its source, or else in its file's list of hot places.
    pub fn href(&self, file: usize, line: u32) -> String {
        let shown = &self.profile.files[file];
        match shown.spots.iter().position(|spot| spot.line == line) {
            Some(_) if shown.source.as_ref().is_some_and(|source| line <= source.line_count()) => {
                format!("#f{file}-{line}")
            }
            Some(spot) => format!("#f{file}-p{spot}"),
            None => format!("#f{file}"),
        }
    }

    /// `main.rs:12`, as a link.
    pub fn place(&self, file: usize, line: u32) -> Markup {
        let path = Escaped(&self.profile.files[file].path);
        html! { a.place href=(self.href(file, line)) title=(path) { (Escaped(self.short_paths[file])) ":" (line) } }
    }
}

/// For each file, the shortest ending of its path that no other file's path has.
fn short_paths(files: &[File]) -> Vec<&str> {
    fn endings(file: &File) -> impl Iterator<Item = &str> {
        file.path
            .rmatch_indices('/')
            .map(|(slash, _)| &file.path[slash + 1..])
            .chain([&file.path[..]])
    }
    let mut uses = rustc_hash::FxHashMap::<&str, usize>::default();
    files.iter().flat_map(endings).for_each(|ending| *uses.entry(ending).or_default() += 1);
    // Every folder of a Rust crate has one of these.
    let is_distinctive = |ending: &&str| uses[ending] == 1 && *ending != "mod.rs";
    files.iter().map(|file| endings(file).find(is_distinctive).unwrap_or(&file.path)).collect()
}
