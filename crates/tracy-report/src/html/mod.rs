//! The heatmap: one file that needs no network. Without JavaScript it is one long page with everything on it
//! but the timeline. The scripts show one view at a time, and sort, search and zoom.

mod budget;
mod card;
mod centres;
mod charts;
mod code;
mod flame;
mod flame_boxes;
mod frames;
mod functions;
mod locks;
mod memory;
mod messages;
mod names;
mod occurrence;
mod overview;
mod page;
mod report;
mod requests;
mod scale;
mod shown_events;
mod slowest;
mod source;
pub(crate) mod table;
mod timeline;
mod widgets;

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

use crate::Escaped;
use crate::model::Profile;
pub(crate) use flame_boxes::{FlameBox, Graph};
pub(crate) use names::{brief, short_function};
pub use page::is_own_page;
pub(crate) use page::page;
use report::Report;
use scale::Scale;
pub(crate) use widgets::prose;

/// What the heatmap needs besides every page's scripts.
const SCRIPTS: &str = concat!(
    include_str!("scripts/source.js"),
    include_str!("scripts/flame.js"),
    include_str!("scripts/charts.js"),
    include_str!("scripts/timeline_drawing.js"),
    include_str!("scripts/timeline.js"),
);

impl Profile {
    /// Writes the heatmap.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let title = format!("{} · heatmap", Escaped(&self.program));
        out.write_all(page(&title, body(&Report::new(self)), SCRIPTS).into_string().as_bytes())
    }
}

fn body(report: &Report) -> Markup {
    let profile = report.profile;
    let views = [
        ("functions", "Functions", functions::view(report)),
        ("centres", "Cost centres", centres::zones(report)),
        ("flame", "Flame graph", flame::view(report)),
        ("timeline", "Timeline", timeline::view(report)),
        ("slowest", "Slowest", slowest::index(report)),
        ("requests", "Requests", requests::view(report)),
        ("frames", "Frames", frames::view(report)),
        ("messages", "Messages", messages::view(report)),
        ("plots", "Plots", charts::plots(profile)),
        ("memory", "Memory", memory::view(report)),
        ("locks", "Locks", locks::view(report)),
        ("gpu", "GPU", centres::gpu(report)),
    ];
    let views: Vec<_> =
        views.into_iter().filter_map(|(id, title, content)| Some((id, title, content?))).collect();
    html! {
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
            (slowest::views(report))
            (source::views(report))
        }
    }
}
