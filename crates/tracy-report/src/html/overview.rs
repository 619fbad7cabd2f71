//! The first view: totals, warnings, the hottest lines and the files.

use maud::{Markup, html};
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use super::report::Report;
use super::scale::Scale;
use super::widgets::{figures, prose, why_no_samples};
use super::{source, table};
use crate::{Escaped, units};

const MAX_HOT_LINES: usize = 12;
const FILES_PER_PAGE: usize = 15;

pub fn view(report: &Report) -> Markup {
    let profile = report.profile;
    let counts = [
        ("Zones", profile.zones.zone_count()),
        ("Cost centres", profile.zones.centres.len() as u64),
        ("Samples", profile.sample_count),
        ("GPU zones", profile.gpu.zone_count()),
        ("Threads", profile.threads.len() as u64),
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
            @if profile.is_snapshot() { "Timings" } @else { "Tracy " (profile.tracy_version) }
        }
        (figures(&[("Duration", units::time(profile.duration_ns))].into_iter().chain(counts).collect::<Vec<_>>()))
        @for warning in profile.warnings.iter().filter(|warning| warning.code != NO_SAMPLES_WARNING) {
            p.warning { strong { "Warning: " } (prose(&warning.message)) }
        }
        @if let Some(why) = why_no_samples(profile) { p.note { (why) } }
        @for scale in &report.scales { div class=(scale.visibility_class()) { (hottest_lines(report, scale)) } }
        @if !profile.files.is_empty() { h2 { "Files" } (files(report)) }
    }
}

fn hottest_lines(report: &Report, scale: &Scale) -> Markup {
    let profile = report.profile;
    let rows = html! { @for (file, spot) in profile.hottest(scale.heat).into_iter().take(MAX_HOT_LINES) {
        tr {
            td.n { span class={ "chip h" (scale.level(spot.amount)) } { (scale.amount(spot.amount)) } }
            td.n { (scale.share(spot.amount)) }
            td { (report.place(file, spot.line)) }
            td.name { @if let Some((_, centre)) = source::centres_of(profile, spot).next() { (Escaped(&centre.name)) } }
            td.excerpt { @if let Some(text) = &profile.files[file].source { code { (source::highlighted(text, spot.line, source::Indent::Trim)) } } }
        }
    } };
    html! {
        h2 { "Hottest lines" }
        p.muted { (scale.meaning()) }
        (table::plain(&["#Heat", "#Share", "Place", "Zone", "Source"], rows))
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
    let rows = html! { @for (position, file) in files.iter().enumerate() {
        tr {
            td.name { a.place href={ "#f" (position) } { (Escaped(&file.path)) } @if file.source.is_none() { " " span.tag { "no source" } } }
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
    table::sortable("files", &columns, sorted, FILES_PER_PAGE, rows)
}
