//! Each file's text, coloured by heat, and the list of its hot places.

use maud::{Markup, html};

use super::budget::ShownFile;
use super::card::card;
use super::code::{Indent, highlighted};
use super::names::brief;
use super::report::Report;
use super::scale::Scale;
use super::widgets::{prose, why_no_samples};
use crate::model::{File, FileLine, Heat, Rest};
use crate::source::Source;

/// With more lines than this in all, building every file at once would stall the page's opening.
const MAX_EAGER_LINES: usize = 10_000;
const MAX_SHORTCUTS: usize = 6;

pub fn views(report: &Report) -> Markup {
    let size = |file: &ShownFile| file.lines.iter().chain(&file.spots).filter(|&&is| is).count();
    let is_lazy = report.shown.files.iter().map(size).sum::<usize>() > MAX_EAGER_LINES;
    html! { @for (rank, &position) in report.shown_files.iter().enumerate() {
        section.view.file id={ "f" (position) } data-tab="source" tabindex="-1" {
            // A browser that runs scripts reads this element as plain text, which the script builds on demand.
            @if is_lazy { noscript { (view(report, rank)) } } @else { (view(report, rank)) }
        }
    } }
}

/// `rank` is a position among the shown files.
fn view(report: &Report, rank: usize) -> Markup {
    let all = &report.shown_files;
    let position = all[rank];
    let file = &report.profile.files[position];
    html! {
        div.title {
            h1.path { (brief(&file.path)) }
            span.pager.muted {
                @if rank > 0 { a href={ "#f" (all[rank - 1]) } { "← Hotter" } }
                span { "File " (rank + 1) " of " (all.len()) }
                @if let Some(next) = all.get(rank + 1) { a href={ "#f" (next) } { "Cooler →" } }
            }
        }
        @for note in &file.notes { p.warning { (prose(note)) } }
        @if let Some(why) = why_no_samples(report.profile) { p.why.muted { (why) } }
        @for scale in &report.scales { (hidden_spots(report, scale, position)) }
        @if let Some(source) = &file.source {
            @for scale in &report.scales {
                (scale.legend())
                p class={ "shortcuts " (scale.visibility_class()) } {
                    @let spots: Vec<_> = report.shown_spots(position).map(|(_, spot)| spot).filter(|spot| spot.heat == scale.heat).take(MAX_SHORTCUTS).collect();
                    span.muted { @if spots.is_empty() { "This file has no heat of this kind." } @else { "Hottest here" } }
                    @for spot in spots { a href={ "#" (report.target(scale.heat, FileLine { file: position, line: spot.line }).unwrap_or_default()) } { "line " (spot.line) " · " (scale.amount(spot.amount)) } }
                }
            }
            div.code tabindex="0" { div.lines { (lines(report, position, file, source)) } }
        }
        div.places {
            @for (number, spot) in report.shown_spots(position) {
                @if let Some(scale) = report.scales.iter().find(|scale| scale.heat == spot.heat) { (card(report, scale, position, number, spot)) }
                @else { span id={ "f" (position) "-p" (number) } {} }
            }
        }
    }
}

/// What the page has no room for.
fn hidden_spots(report: &Report, scale: &Scale, position: usize) -> Markup {
    let spots =
        report.profile.files[position].spots.iter().zip(&report.shown.files[position].spots);
    let hidden = spots.filter(|&(spot, &is_shown)| !is_shown && spot.heat == scale.heat);
    let rest = Rest::of(hidden.map(|(spot, _)| spot.amount));
    html! { @if !rest.is_empty() {
        p class={ "rest muted " (scale.visibility_class()) } {
            (rest.label("cooler place")) " in this file, not shown: " (scale.describe(rest.amount))
        }
    } }
}

/// For each line, counted from 1, the spot of this kind that colours it: of nested blocks, the innermost.
fn spots_by_line(
    file: &File,
    shown: &ShownFile,
    heat: Heat,
    line_count: u32,
) -> Vec<Option<usize>> {
    let mut spots: Vec<_> =
        file.spots.iter().enumerate().filter(|(_, spot)| spot.heat == heat).collect();
    spots.sort_by_key(|(_, spot)| spot.line);
    let mut owners = vec![None; line_count as usize + 1];
    for (number, spot) in spots {
        owners
            .iter_mut()
            .take(spot.lines.end as usize)
            .skip(spot.line as usize)
            .for_each(|owner| *owner = shown.spots[number].then_some(number));
    }
    owners
}

fn lines(report: &Report, position: usize, file: &File, source: &Source) -> Markup {
    let count = source.line_count();
    let shown = &report.shown.files[position];
    let owners: Vec<_> = report
        .scales
        .iter()
        .map(|scale| (scale, spots_by_line(file, shown, scale.heat, count)))
        .collect();
    let targets: rustc_hash::FxHashSet<u32> =
        report.shown_spots(position).map(|(_, spot)| spot.line).collect();
    let is_shown = &shown.lines;
    html! { @for line in 1..=count {
        @let hot: Vec<_> = owners.iter().filter_map(|(scale, owners)| owners[line as usize].map(|number| (*scale, number, &file.spots[number]))).collect();
        @if is_shown[line as usize] {
            @let classes: String = hot.iter().map(|(scale, _, spot)| format!(" {}{}", scale.letter(), scale.level(spot.amount).max(1))).collect();
            @let places: Vec<_> = hot.iter().map(|(scale, number, _)| format!("{}{number}", scale.letter())).collect();
            @let is_target = targets.contains(&line) || shown.targets.contains(&line);
            div class={ "l" (classes) } id=[is_target.then(|| format!("f{position}-{line}"))] data-places=[(!hot.is_empty()).then(|| places.join(" "))] {
                b { @for (scale, number, spot) in hot.iter().filter(|(_, _, spot)| spot.line == line) {
                    a class=(scale.visibility_class()) href={ "#f" (position) "-p" (number) } title=(scale.describe(spot.amount)) { (scale.amount(spot.amount)) }
                } }
                i { (line) }
                code { (highlighted(source, line, Indent::Keep)) }
            }
        } @else if line == 1 || is_shown[line as usize - 1] {
            div.l.gap { b {} i { "⋯" } code { "Cooler lines are left out." } }
        }
    } }
}
