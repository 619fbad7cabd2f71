//! What is behind a hot place. The script shows it under the line that was clicked.

use maud::{Markup, html};

use super::budget::MAX_CARD_CENTRES;
use super::names::{brief, short_function};
use super::report::Report;
use super::scale::Scale;
use crate::model::{Heat, HotSpot, RanIn, Rest};
use crate::units;

pub fn card(report: &Report, scale: &Scale, file: usize, number: usize, spot: &HotSpot) -> Markup {
    html! {
        div.card id={ "f" (file) "-p" (number) } data-kind=(scale.letter()) data-line=(spot.line) tabindex="-1" {
            p {
                strong { (scale.title()) ": " (scale.describe(spot.amount)) }
                span.muted { @if spot.lines.len() > 1 { " lines " (spot.line) "–" (spot.lines.end - 1) } @else { " line " (spot.line) } }
            }
            ul {
                @if spot.zones.is_empty() { (zones_by_place(report, spot)) } @else { (zones_by_time(report, spot)) }
                (callers(report, spot))
                @for (function, amount) in spot.largest_functions() { li { span.muted { (scale.amount(amount)) " in " } (function_name(function)) } }
            }
        }
    }
}

fn function_name(name: &str) -> Markup {
    html! { code title=(brief(name)) { (short_function(name)) } }
}

fn zones_by_place(report: &Report, spot: &HotSpot) -> Markup {
    let centres = || report.profile.centres_of(spot);
    let rest = Rest::of(centres().skip(MAX_CARD_CENTRES).map(|(_, centre)| centre.self_ns));
    let relation = if spot.functions.is_empty() { "Zone " } else { "In the block of " };
    html! {
        @for (position, centre) in centres().take(MAX_CARD_CENTRES) {
            li {
                span.muted { (relation) }
                (report.zone_link(spot.heat, position, &centre.name))
                span.muted {
                    " " (units::count(centre.count)) "× · self " (units::time(centre.self_ns))
                    @if let Some((running, waiting)) = centre.cpu_ns.zip(centre.waiting_ns()) {
                        " (running " (units::time(running)) ", waiting " (units::time(waiting)) ")"
                    }
                    " · total " (units::time(centre.outermost_ns)) " · mean " (units::time(centre.mean_ns()))
                }
            }
        }
        @if !rest.is_empty() { li.muted { (rest.label("zone")) " · self " (units::time(rest.amount)) } }
    }
}

fn zones_by_time(report: &Report, spot: &HotSpot) -> Markup {
    html! { @for &(zone, ns) in &spot.zones {
        @let name = report.profile.zone_name(zone);
        @if let Some(position) = zone.centre() {
            li { span.muted { (units::time(ns)) " in zone " } (report.zone_link(spot.heat, position, name)) }
        } @else {
            li.muted { (units::time(ns)) " in " @if zone == RanIn::NoZone { "no zone" } @else { (name) " zones" } }
        }
    } }
}

fn callers(report: &Report, spot: &HotSpot) -> Markup {
    let (callers, rest) = spot.largest_callers();
    html! {
        @for caller in callers {
            li {
                span.muted { (units::time(caller.ns)) " called from " }
                (function_name(&caller.function)) " " (report.place(Heat::Samples, caller.site))
            }
        }
        @if !rest.is_empty() { li.muted { (units::time(rest.amount)) " called from " (rest.label("place")) } }
    }
}
