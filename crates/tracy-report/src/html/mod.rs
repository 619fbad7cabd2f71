//! The heatmap: one file that needs no network. Without JavaScript it is one long page with everything on
//! it; the script only shows one view at a time, and sorts, searches and zooms.

mod budget;
mod card;
mod centres;
mod charts;
mod code;
mod flame;
mod functions;
mod names;
mod overview;
mod page;
mod report;
mod resources;
mod scale;
mod source;
mod table;
mod widgets;

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

use crate::Escaped;
use crate::model::Profile;
pub(crate) use names::brief;
pub use page::is_own_page;
pub(crate) use page::page;
use report::Report;
use scale::Scale;

impl Profile {
    /// Writes the heatmap.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let title = format!("{} · heatmap", Escaped(&self.program));
        out.write_all(page(&title, body(&Report::new(self))).into_string().as_bytes())
    }
}

fn body(report: &Report) -> Markup {
    let profile = report.profile;
    let views = [
        ("functions", "Functions", functions::view(report)),
        ("centres", "Cost centres", centres::zones(report)),
        ("flame", "Flame graph", flame::view(report)),
        ("frames", "Frames", charts::frames(profile)),
        ("plots", "Plots", charts::plots(profile)),
        ("memory", "Memory", resources::memory(report)),
        ("locks", "Locks", resources::locks(profile)),
        ("gpu", "GPU", centres::gpu(report)),
    ];
    let views: Vec<_> =
        views.into_iter().filter_map(|(id, title, content)| Some((id, title, content?))).collect();
    html! {
        // Before anything is drawn, so that the other views never flash by.
        script { "document.documentElement.className = 'js'" }
        style { (PreEscaped(report.scales.iter().map(Scale::css).collect::<String>())) }
        header {
            a.program href="#overview" { (Escaped(&profile.program)) }
            nav aria-label="Views" {
                a href="#overview" { "Overview" }
                @if let Some(hottest) = report.shown_files.first() { a #source href={ "#f" (hottest) } { "Source" } }
                @for (id, title, _) in &views { a href={ "#" (id) } { (title) } }
            }
            @if report.scales.len() > 1 {
                div.heats role="radiogroup" aria-label="Heat" {
                    span.muted { "Heat" }
                    @for scale in &report.scales {
                        label { input type="radio" name="heat" value=(scale.letter()) checked[scale.heat == profile.main_heat]; (scale.title()) }
                    }
                }
            }
        }
        main data-heat=(scale::letter(profile.main_heat)) {
            @if let Some(filter) = profile.describe_filter() { p.note.filter { (widgets::prose(&filter)) "." } }
            section.view #overview tabindex="-1" { (overview::view(report)) }
            @for (id, title, content) in views { section.view id=(id) tabindex="-1" { h1 { (title) } (content) } }
            (source::views(report))
        }
        script { (PreEscaped(include_str!("report.js"))) }
    }
}
