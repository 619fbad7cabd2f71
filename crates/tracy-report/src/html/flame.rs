//! Flame graphs, as nested boxes whose widths are shares of their parent. Zooming only changes classes.

use maud::{Markup, html};

use super::flame_boxes::{FlameBox, Graph};
use super::names::{brief, short_function};
use super::report::Report;
use super::scale::letter;
use crate::model::Heat;
use crate::summary::Stacks;

const USAGE: &str = "Choose a box to zoom in, or one above it to zoom out. The place at its right end leads to its source.";

pub fn view(report: &Report) -> Option<Markup> {
    let graphs =
        [Stacks::Zones, Stacks::Samples, Stacks::Gpu].map(|stacks| draw(report, "flame", stacks));
    // A snapshot does not say which zone ran inside which.
    (graphs.iter().any(Option::is_some) && !report.profile.is_snapshot()).then(|| html! {
        p.muted { "Width is total time over all threads, and stronger colour is more self time. " (USAGE) }
        (search())
        @for (title, graph) in graphs.into_iter().flatten() { h2 { (title) } (graph) }
    })
}

/// For the memory view.
pub fn of_allocations(report: &Report) -> Markup {
    html! { @if let Some((title, graph)) = draw(report, "memory", Stacks::Memory) {
        h2 { (title) }
        p.muted { "Width is the bytes allocated from all pools, whether or not they were freed. " (USAGE) }
        (search())
        (graph)
    } }
}

fn search() -> Markup {
    html! { div.tools.flame-search { input type="search" placeholder="Search the boxes" aria-label="Search the boxes"; } }
}

fn draw(report: &Report, view: &str, stacks: Stacks) -> Option<(&'static str, Markup)> {
    let graph = Graph::new(report.profile, stacks);
    let prefix = format!("{view}-{}", letter(graph.heat));
    let boxes = draw_box(report, &prefix, graph.heat, &graph.root()?);
    Some((graph.title, html! { div.flame { p.readout.muted role="status" {} (boxes) } }))
}

fn draw_box(report: &Report, prefix: &str, heat: Heat, this: &FlameBox) -> Markup {
    let id = format!("{prefix}{}", this.id);
    html! {
        div.box style={ "width:" (format!("{:.3}%", 100.0 * this.share_of_parent)) } {
            a id=(id) href={ "#" (id) } class={ "h" (this.level) } title={ (brief(this.name)) ": " (this.figures) } {
                span { (short_function(this.name)) " " small { (this.amount) } }
            }
            @if let Some(place) = this.place { u { (report.place(heat, place)) } }
            @if !this.children.is_empty() {
                div.inner { @for child in &this.children { (draw_box(report, prefix, heat, child)) } }
            }
        }
    }
}
