//! The first view: totals, warnings, spikes, the hottest lines and functions, and the files.

use std::cmp::Reverse;

use maud::{Markup, html};
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use super::names::brief;
use super::report::Report;
use super::scale::Scale;
use super::widgets::{figures, prose, why_no_samples};
use super::{functions, requests, slowest, table};
use crate::model::{Centre, FileLine, Heat, HotSpot, OTHER, Profile, Rest};
use crate::{Escaped, units};

const MAX_HOT_LINES: usize = 12;
const MAX_ZONES_OF_LINE: usize = 3;
const FILES_PER_PAGE: usize = 15;

pub fn view(report: &Report) -> Markup {
    let profile = report.profile;
    let counts = [
        ("Zones", profile.zones.zone_count()),
        ("Cost centres", profile.zones.centres.len() as u64),
        ("Samples", profile.sample_count),
        ("GPU zones", profile.gpu.zone_count()),
        ("Frames", profile.frames.first().map_or(0, |set| set.durations.count())),
        ("Messages", profile.messages.count()),
        ("Threads", profile.busy_thread_count()),
    ];
    let counts = counts
        .into_iter()
        .filter(|&(_, count)| count > 0)
        .map(|(label, count)| (label, units::count(count)));
    let cpu = profile.host.lines().find_map(|line| line.strip_prefix("CPU: "));
    html! {
        h1 { (Escaped(&profile.program)) }
        p.muted {
            @if profile.date != 0 { (tracy_trace::utc_date(profile.date)) " · " }
            @if let Some(cpu) = cpu { (Escaped(cpu.trim())) " · " }
            @if profile.is_snapshot() { "Timings" } @else {
                "Tracy " (profile.tracy_version)
                @if let Some(ns) = profile.start_up_ns() {
                    " · "
                    span title="Times here count from its end. Those in exports and in Tracy's viewer include it." {
                        "client start-up " (units::moment(ns))
                    }
                }
            }
        }
        (figures(&[("Duration", units::time(profile.duration_ns))].into_iter().chain(counts).collect::<Vec<_>>()))
        @for warning in profile.warnings.iter().filter(|warning| warning.code != NO_SAMPLES_WARNING) {
            p.warning { strong { "Warning: " } (prose(&warning.message)) }
        }
        @if let Some(why) = why_no_samples(profile) { p.note { (why) } }
        (slowest::spikes(report))
        (requests::longest(report))
        @for scale in &report.scales { div class=(scale.visibility_class()) { (hottest_lines(report, scale)) } }
        @if profile.is_led_by_samples() { (functions::hottest(report)) }
        @if !report.shown_files.is_empty() { h2 { "Files" } (files(report)) }
    }
}

fn hottest_lines(report: &Report, scale: &Scale) -> Markup {
    let profile = report.profile;
    let mut spots = profile.hottest(scale.heat);
    let rest = Rest::cut(&mut spots, MAX_HOT_LINES, |(_, spot)| spot.amount);
    let mut headings = vec!["#Heat", "#Share", "Place", "Zone", "Source"];
    headings.retain(|&heading| heading != "Zone" || profile.has_zones());
    let rows = html! { @for (file, spot) in spots {
        tr {
            td.n { span class={ "chip h" (scale.level(spot.amount)) } { (scale.amount(spot.amount)) } }
            td.n { (scale.share(spot.amount)) }
            @let place = FileLine { file, line: spot.line };
            td { (report.place(scale.heat, place)) }
            @if profile.has_zones() { td.name { (zones_of(profile, spot)) } }
            td.excerpt { (report.excerpt(place)) }
        }
    }
    @if !rest.is_empty() {
        tr.muted { td.n { (scale.amount(rest.amount)) } td.n { (scale.share(rest.amount)) } td colspan=(headings.len() - 2) { (rest.label("line")) } }
    } };
    html! {
        h2 { @if scale.heat == Heat::Waiting { "Longest waits" } @else { "Hottest lines" } }
        p.muted { (scale.meaning()) }
        (table::plain(&headings, rows))
    }
}

/// The zone at a spot. Where several share a line, none of them stands for the whole.
fn zones_of(profile: &Profile, spot: &HotSpot) -> Markup {
    if !spot.zones.is_empty() {
        return zones_by_time(profile, spot);
    }
    let amount = |centre: &&Centre| match spot.heat {
        Heat::Waiting => centre.waiting_ns().unwrap_or(0),
        _ => centre.heat_ns(),
    };
    let mut centres: Vec<_> = profile.centres_of(spot).map(|(_, centre)| centre).collect();
    centres.sort_by_key(|centre| Reverse(amount(centre)));
    let count = centres.len() as u64;
    let rest = Rest::cut(&mut centres, MAX_ZONES_OF_LINE, amount);
    html! {
        @if count <= 1 { @for centre in centres { (brief(&centre.name)) } }
        @else {
            (units::counted(count, "zone"))
            // Only a block's own heat is the sum of its zones'.
            @if matches!(spot.heat, Heat::Zones | Heat::Waiting) {
                @for centre in centres { span.shared.muted { (units::time(amount(&centre))) " " (brief(&centre.name)) } }
                @if !rest.is_empty() { span.shared.muted { (units::time(rest.amount)) " " (OTHER) } }
            }
        }
    }
}

fn zones_by_time(profile: &Profile, spot: &HotSpot) -> Markup {
    let mut zones = spot.zones.clone();
    let rest = Rest::cut(&mut zones, MAX_ZONES_OF_LINE, |&(_, ns)| ns);
    html! {
        @if let [(zone, _)] = zones[..] { (brief(profile.zone_name(zone))) }
        @else {
            @for (zone, ns) in zones { span.shared { span.muted { (units::time(ns)) " " } (brief(profile.zone_name(zone))) } }
            @if !rest.is_empty() { span.shared.muted { (units::time(rest.amount)) " " (OTHER) } }
        }
    }
}

fn files(report: &Report) -> Markup {
    let files = &report.profile.files;
    let scales = &report.scales;
    let headings: Vec<String> = scales.iter().map(|scale| format!("#{}", scale.title())).collect();
    let of_heat =
        headings.iter().zip(scales).map(|(heading, scale)| (heading.as_str(), scale.meaning()));
    let columns: Vec<_> =
        [("File", "A source file that has heat")].into_iter().chain(of_heat).collect();
    let greatest: Vec<u64> = scales
        .iter()
        .map(|scale| files.iter().map(|file| file.total(scale.heat)).max().unwrap_or(0))
        .collect();
    // The others are on the page only for a link to lead to.
    let with_heat = report.shown_files.iter().filter(|&&at| !files[at].spots.is_empty());
    let rows = html! { @for &position in with_heat {
        @let file = &files[position];
        tr {
            td.name { a.place href={ "#f" (position) } { (brief(&file.path)) } @if file.source.is_none() { " " span.tag { "no source" } } }
            @for (scale, &greatest) in scales.iter().zip(&greatest) {
                @let total = file.total(scale.heat);
                (table::bar(total, greatest, if total == 0 { String::new() } else { scale.amount(total) }))
            }
        }
    } };
    let sorted = scales
        .iter()
        .position(|scale| scale.heat == report.profile.main_heat)
        .map_or(0, |position| position + 1);
    html! {
        (table::sortable("files", &columns, sorted, FILES_PER_PAGE, rows))
        @for scale in scales { (hidden_files(report, scale)) }
    }
}

fn hidden_files(report: &Report, scale: &Scale) -> Markup {
    let files = report.profile.files.iter().zip(&report.shown.files);
    let hidden = files.filter(|(_, shown)| !shown.is_shown).map(|(file, _)| file.total(scale.heat));
    let rest = Rest::of(hidden.filter(|&total| total > 0));
    html! { @if !rest.is_empty() {
        p class={ "rest muted " (scale.visibility_class()) } { (rest.label("file")) ": " (scale.describe(rest.amount)) }
    } }
}
