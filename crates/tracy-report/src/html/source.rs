//! Each file's text, coloured by heat, and the list of its hot places.

use maud::{Markup, html};

use super::report::Report;
use super::scale::Scale;
use super::widgets::{prose, short_function, why_no_samples};
use crate::model::{Centre, File, Heat, HotSpot, Profile};
use crate::source::{Source, Token};
use crate::{Escaped, units};

/// With more lines than this in all, building every file at once would stall the page's opening.
const MAX_EAGER_LINES: u64 = 10_000;
/// Of a file longer than this, only the surroundings of its hot places are shown.
const MAX_WHOLE_FILE_LINES: u32 = 5_000;
const CONTEXT_LINES: u32 = 60;
const MAX_SHORTCUTS: usize = 6;

pub fn views(report: &Report) -> Markup {
    let files = &report.profile.files;
    let size = |file: &File| {
        file.source.as_ref().map_or(0, |source| u64::from(source.line_count()))
            + file.spots.len() as u64
    };
    let is_lazy = files.iter().map(size).sum::<u64>() > MAX_EAGER_LINES;
    html! { @for (position, file) in files.iter().enumerate() {
        section.view.file id={ "f" (position) } tabindex="-1" {
            // A browser that runs scripts reads this element as plain text, which the script builds on demand.
            @if is_lazy { noscript { (view(report, position, file)) } } @else { (view(report, position, file)) }
        }
    } }
}

fn view(report: &Report, position: usize, file: &File) -> Markup {
    let last = report.profile.files.len() - 1;
    html! {
        div.title {
            h1.path { (Escaped(&file.path)) }
            span.pager.muted {
                @if position > 0 { a href={ "#f" (position - 1) } { "← Hotter" } }
                span { "File " (position + 1) " of " (last + 1) }
                @if position < last { a href={ "#f" (position + 1) } { "Cooler →" } }
            }
        }
        @for note in &file.notes { p.warning { (prose(note)) } }
        @if let Some(why) = why_no_samples(report.profile) { p.why.muted { (why) } }
        @if let Some(source) = &file.source {
            @for scale in &report.scales {
                (scale.legend())
                p class={ "shortcuts " (scale.visibility_class()) } {
                    @let spots: Vec<_> = file.spots.iter().filter(|spot| spot.heat == scale.heat).take(MAX_SHORTCUTS).collect();
                    span.muted { @if spots.is_empty() { "This file has no heat of this kind." } @else { "Hottest here" } }
                    @for spot in spots { a href=(report.href(position, spot.line)) { "line " (spot.line) " · " (scale.amount(spot.amount)) } }
                }
            }
            div.code tabindex="0" { div.lines { (lines(report, position, file, source)) } }
        }
        div.places {
            @for (number, spot) in file.spots.iter().enumerate() {
                @if let Some(scale) = report.scales.iter().find(|scale| scale.heat == spot.heat) { (card(report, scale, position, number, spot)) }
                @else { span id={ "f" (position) "-p" (number) } {} }
            }
        }
    }
}

/// For each line, counted from 1, the spot of this kind that colours it: of nested blocks, the innermost.
fn spots_by_line(file: &File, heat: Heat, line_count: u32) -> Vec<Option<usize>> {
    let mut spots: Vec<_> =
        file.spots.iter().enumerate().filter(|(_, spot)| spot.heat == heat).collect();
    spots.sort_by_key(|(_, spot)| spot.line);
    let mut owners = vec![None; line_count as usize + 1];
    for (number, spot) in spots {
        owners
            .iter_mut()
            .take(spot.lines.end as usize)
            .skip(spot.line as usize)
            .for_each(|owner| *owner = Some(number));
    }
    owners
}

/// For each line, counted from 1, whether it is on the page.
fn shown_lines(file: &File, count: u32) -> Vec<bool> {
    let mut is_shown = vec![count <= MAX_WHOLE_FILE_LINES; count as usize + 1];
    for spot in &file.spots {
        let near = is_shown.iter_mut().take(spot.line.saturating_add(CONTEXT_LINES) as usize);
        near.skip(spot.line.saturating_sub(CONTEXT_LINES) as usize).for_each(|shown| *shown = true);
    }
    is_shown
}

fn lines(report: &Report, position: usize, file: &File, source: &Source) -> Markup {
    let count = source.line_count();
    let owners: Vec<_> =
        report.scales.iter().map(|scale| (scale, spots_by_line(file, scale.heat, count))).collect();
    let targets: rustc_hash::FxHashSet<u32> = file.spots.iter().map(|spot| spot.line).collect();
    let is_shown = shown_lines(file, count);
    html! { @for line in 1..=count {
        @let hot: Vec<_> = owners.iter().filter_map(|(scale, owners)| owners[line as usize].map(|number| (*scale, number, &file.spots[number]))).collect();
        @if is_shown[line as usize] {
            @let classes: String = hot.iter().map(|(scale, _, spot)| format!(" {}{}", scale.letter(), scale.level(spot.amount).max(1))).collect();
            @let places: Vec<_> = hot.iter().map(|(scale, number, _)| format!("{}{number}", scale.letter())).collect();
            @let is_target = targets.contains(&line);
            div class={ "l" (classes) } id=[is_target.then(|| format!("f{position}-{line}"))] data-places=[(!hot.is_empty()).then(|| places.join(" "))] {
                b { @for (scale, number, spot) in hot.iter().filter(|(_, _, spot)| spot.line == line) {
                    a class=(scale.visibility_class()) href={ "#f" (position) "-p" (number) } title=(scale.describe(spot.amount)) { (scale.amount(spot.amount)) }
                } }
                i { (line) }
                code { (highlighted(source, line, Indent::Keep)) }
            }
        } @else if line == 1 || is_shown[line as usize - 1] {
            div.l.gap { b {} i { "⋯" } code { "Lines without hot places are left out of this long file." } }
        }
    } }
}

/// What happens to the space at the start of a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Indent {
    Keep,
    Trim,
}

pub fn highlighted(source: &Source, line: u32, indent: Indent) -> Markup {
    let class = |token| match token {
        Token::Plain => None,
        Token::Keyword => Some("k"),
        Token::Type => Some("t"),
        Token::Function => Some("f"),
        Token::Macro => Some("m"),
        Token::Text => Some("q"),
        Token::Number => Some("d"),
        Token::Comment => Some("c"),
    };
    html! { @for (position, (token, text)) in source.tokens(line).into_iter().enumerate() {
        @let text = if indent == Indent::Trim && position == 0 { text.trim_start() } else { text };
        @if let Some(class) = class(token) { span class=(class) { (text) } } @else { (text) }
    } }
}

/// The cost centres behind a spot, each with the id of its row in its table.
pub fn centres_of<'a>(
    profile: &'a Profile,
    spot: &'a HotSpot,
) -> impl Iterator<Item = (String, &'a Centre)> {
    let (table, costs) =
        if spot.heat == Heat::Gpu { ("gpu", &profile.gpu) } else { ("centres", &profile.zones) };
    spot.centres
        .iter()
        .map(move |&position| (format!("{table}-{position}"), &costs.centres[position]))
}

/// What is behind a hot place. The script shows it under the line that was clicked.
fn card(report: &Report, scale: &Scale, file: usize, number: usize, spot: &HotSpot) -> Markup {
    html! {
        div.card id={ "f" (file) "-p" (number) } data-kind=(scale.letter()) data-line=(spot.line) tabindex="-1" {
            p {
                strong { (scale.title()) ": " (scale.describe(spot.amount)) }
                span.muted { @if spot.lines.len() > 1 { " lines " (spot.line) "–" (spot.lines.end - 1) } @else { " line " (spot.line) } }
            }
            ul {
                @for (id, centre) in centres_of(report.profile, spot) {
                    li {
                        span.muted { @if spot.functions.is_empty() { "Zone " } @else { "In zone " } }
                        a href={ "#" (id) } { (Escaped(&centre.name)) }
                        span.muted {
                            " " (units::count(centre.count)) "× · self " (units::time(centre.self_ns))
                            " · total " (units::time(centre.outermost_ns)) " · mean " (units::time(centre.mean_ns()))
                        }
                    }
                }
                @for (function, amount) in &spot.functions { li { span.muted { (scale.amount(*amount)) " in " } code title=(Escaped(function)) { (Escaped(&short_function(function))) } } }
            }
        }
    }
}
