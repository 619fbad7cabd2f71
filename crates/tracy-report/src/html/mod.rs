//! The heatmap: one file that needs no network. Without JavaScript it is one long page with everything on
//! it; the script only shows one view at a time, and sorts, searches and zooms.

mod centres;
mod charts;
mod flame;
mod overview;
mod resources;
mod scale;
mod source;
mod table;

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Escaped;
use crate::model::{File, Heat, Profile};
use scale::Scale;

/// Even if escaping ever failed, the page could fetch nothing and send nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

/// A whole page in the report's style.
pub(crate) fn page(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body { (body) }
        }
    }
}

/// What every view needs.
struct Report<'a> {
    profile: &'a Profile,
    /// One for each kind of heat that the trace has.
    scales: Vec<Scale>,
    short_paths: Vec<&'a str>,
}

impl Profile {
    /// Writes the heatmap.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let kinds = [Heat::Samples, Heat::Zones, Heat::Gpu, Heat::Bytes];
        let report = Report {
            profile: self,
            short_paths: short_paths(&self.files),
            scales: kinds.into_iter().filter_map(|heat| Scale::of(self, heat)).collect(),
        };
        out.write_all(
            page(&format!("{} · heatmap", Escaped(&self.program)), report.body())
                .into_string()
                .as_bytes(),
        )
    }
}

impl Report<'_> {
    fn body(&self) -> Markup {
        let profile = self.profile;
        let views = [
            ("centres", "Cost centres", centres::zones(self)),
            ("flame", "Flame graph", flame::view(self)),
            ("frames", "Frames", charts::frames(profile)),
            ("plots", "Plots", charts::plots(profile)),
            ("memory", "Memory", resources::memory(self)),
            ("locks", "Locks", resources::locks(profile)),
            ("gpu", "GPU", centres::gpu(self)),
        ];
        let views: Vec<_> = views
            .into_iter()
            .filter_map(|(id, title, content)| Some((id, title, content?)))
            .collect();
        html! {
            // Before anything is drawn, so that the other views never flash by.
            script { "document.documentElement.className = 'js'" }
            style { (PreEscaped(self.scales.iter().map(Scale::css).collect::<String>())) }
            header {
                a.program href="#overview" { (Escaped(&profile.program)) }
                nav aria-label="Views" {
                    a href="#overview" { "Overview" }
                    @if !profile.files.is_empty() { a href="#f0" { "Source" } }
                    @for (id, title, _) in &views { a href={ "#" (id) } { (title) } }
                }
                @if self.scales.len() > 1 {
                    div.heats role="radiogroup" aria-label="Heat" {
                        span.muted { "Heat" }
                        @for scale in &self.scales {
                            label { input type="radio" name="heat" value=(scale.letter()) checked[scale.heat == profile.main_heat]; (scale.title()) }
                        }
                    }
                }
            }
            main data-heat=(scale::letter(profile.main_heat)) {
                section.view #overview tabindex="-1" { (overview::view(self)) }
                @for (id, title, content) in views { section.view id=(id) tabindex="-1" { h1 { (title) } (content) } }
                (source::views(self))
            }
            script { (PreEscaped(include_str!("report.js"))) }
        }
    }

    /// Where a line that has a spot is shown: in its source, or else in its file's list of hot places.
    fn href(&self, file: usize, line: u32) -> String {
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
    fn place(&self, file: usize, line: u32) -> Markup {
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
    let is_telling = |ending: &&str| uses[ending] == 1 && *ending != "mod.rs";
    files.iter().map(|file| endings(file).find(is_telling).unwrap_or(&file.path)).collect()
}

/// A long function name without its template arguments and parameters.
fn short_function(name: &str) -> String {
    if name.len() <= 48 {
        return name.into();
    }
    let (mut short, mut depth) = (String::new(), 0usize);
    for c in name.chars() {
        // A bracket that opens a Rust path, as in `<T as Trait>::method`, holds what matters.
        let opens = matches!(c, '<' | '(')
            && (depth > 0
                || short.ends_with(|last: char| last.is_alphanumeric() || "_>".contains(last)));
        match (depth, c) {
            (0, _) if opens => short.extend([c, '…']),
            (0, _) | (1, '>' | ')') => short.push(c),
            _ => {}
        }
        depth = if opens { depth + 1 } else { depth.saturating_sub(matches!(c, '>' | ')').into()) };
    }
    short
}

/// A row of figures, each under its label.
fn figures(all: &[(&str, String)]) -> Markup {
    html! { dl.figures { @for (label, value) in all { div { dt { (label) } dd { (value) } } } } }
}
