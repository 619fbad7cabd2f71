use maud::{Markup, html};
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use super::scale::Scale;
use super::{Report, figures, source, table};
use crate::{Escaped, units};

const HOTTEST_LINES: usize = 12;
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
        @if let Some(why) = why_no_samples(report) { p.note { (why) } }
        @for scale in &report.scales { div class=(scale.only()) { (hottest_lines(report, scale)) } }
        @if !profile.files.is_empty() { h2 { "Files" } (files(report)) }
    }
}

pub fn why_no_samples(report: &Report) -> Option<Markup> {
    let profile = report.profile;
    let stored = profile
        .warnings
        .iter()
        .find(|warning| warning.code == NO_SAMPLES_WARNING)
        .map(|warning| warning.message.as_str());
    let general = "There are no samples, so time is known by zone but not by line. The program was too brief, or its \
                   client did not sample; `cargo tracy doctor` says what a machine needs.";
    let general = if profile.is_snapshot() {
        "A snapshot of timings has no samples, so time is known by zone but not by line."
    } else {
        general
    };
    (profile.sample_count == 0).then(|| prose(stored.unwrap_or(general)))
}

/// Text in which backticks mark code.
pub fn prose(text: &str) -> Markup {
    html! { @for (position, piece) in text.split('`').enumerate() {
        @if position % 2 == 1 { code { (Escaped(piece)) } } @else { (Escaped(piece)) }
    } }
}

fn hottest_lines(report: &Report, scale: &Scale) -> Markup {
    let profile = report.profile;
    let rows = html! { @for (file, spot) in profile.hottest(scale.heat).into_iter().take(HOTTEST_LINES) {
        tr {
            td.n { span class={ "chip h" (scale.level(spot.amount)) } { (scale.amount(spot.amount)) } }
            td.n { (scale.share(spot.amount)) }
            td { (report.place(file, spot.line)) }
            td.name { @if let Some(centre) = source::centres_of(profile, spot).next() { (Escaped(&centre.1.name)) } }
            td.excerpt { @if let Some(text) = &profile.files[file].source { code { (source::highlighted(text, spot.line, true)) } } }
        }
    } };
    html! {
        h2 { "Hottest lines" }
        p.muted { (scale.meaning()) }
        (table::plain(&["#Heat", "#Share", "Place", "Zone", "Source"], rows))
    }
}

fn files(report: &Report) -> Markup {
    let (files, scales) = (&report.profile.files, &report.scales);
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
