//! The tables of CPU and GPU cost centres.

use std::cmp::Reverse;
use std::fmt::Write;

use maud::{Markup, html};

use super::names::brief;
use super::report::Report;
use super::slowest;
use super::table::{self, Column};
use super::widgets::{prose, rest_note};
use crate::histogram::Histogram;
use crate::model::{Centre, FileLine, Heat, Phase, Rest, Subject};
use crate::{units, wording};

const ROWS_PER_PAGE: usize = 200;
/// Of the tables of async functions and of phases.
const MAX_EXTRA_ROWS: usize = 300;
const BARS: usize = 16;

const COLUMNS: [Column; 12] = [
    ("Zone", "Its name, and where it is declared"),
    ("#Self", "Time that is not inside other zones"),
    (
        "#Share",
        "Self time as a share of the run; threads that work at once can add up to more than 100%",
    ),
    ("#Total", "Time inside it, with recursion counted once"),
    ("#Count", "How often it ran"),
    ("#Mean", "The mean duration"),
    ("#Min", "The shortest duration"),
    ("#Median", "Half were no longer; within 1.6%"),
    ("#p99", "99% were no longer; within 1.6%"),
    ("#Max", "The longest duration"),
    ("#Threads", "On how many threads it ran"),
    ("#Spread", "Durations from the shortest to the longest, on a logarithmic scale"),
];

const RUNNING_AND_WAITING: [Column; 2] = [
    ("#Running", "Self time on a CPU"),
    ("#Waiting", "Self time in which its thread was blocked or waited for a CPU"),
];

const SAVED: Column =
    ("#Saved", "What the cached results that it reused would have cost to produce again");

pub fn zones(report: &Report) -> Option<Markup> {
    let table = view(report, Heat::Zones)?;
    let profile = report.profile;
    Some(html! {
        @if profile.zones.centres.iter().any(|centre| centre.counts_polls()) {
            p.muted { span.tag { "polls" } ": " (wording::POLLS) }
        }
        @if let Some(note) = wording::spans_note(profile.zones.centres.iter()) { p.muted { (prose(note)) } }
        (table)
        (async_functions(report))
    })
}

fn async_functions(report: &Report) -> Markup {
    let columns = [
        ("Function", "Its name, and where it is declared"),
        ("#Latency", "From first poll to completion, over all calls"),
        ("#Busy", "Time inside its polls, over all calls"),
        ("#Calls", "How many completed"),
        ("#Polls", "How often it was polled"),
        ("#Mean latency", "For each call"),
        ("#p99 latency", "99% took no longer; within 1.6%"),
        ("#Mean busy", "For each call"),
    ];
    let mut all = report.profile.zones.async_functions();
    let rest = Rest::cut(&mut all, MAX_EXTRA_ROWS, |(_, latency)| latency.total_ns);
    let rows = html! { @for &(centre, latency) in &all {
        tr {
            (name(report, Heat::Zones, centre))
            (table::time(latency.total_ns)) (table::time(centre.outermost_ns))
            (table::count(latency.calls())) (table::count(centre.count))
            (table::time(latency.per_call(latency.total_ns))) (table::time(latency.durations.quantile(0.99)))
            (table::time(latency.per_call(centre.outermost_ns)))
        }
    } };
    html! { @if !all.is_empty() {
        h2 { "Async functions" }
        (table::sortable("async functions", &columns, 1, ROWS_PER_PAGE, rows))
        (rest_note(rest, "function", &format!("latency {}", units::time(rest.amount))))
    } }
}

pub fn gpu(report: &Report) -> Option<Markup> {
    let table = view(report, Heat::Gpu)?;
    Some(html! { p.muted { "All times are the device's." } (table) (phases(report)) })
}

fn phases(report: &Report) -> Markup {
    let (phases, rest) =
        Rest::keep_largest(&report.profile.phases, MAX_EXTRA_ROWS, Phase::device_ns);
    let rows = html! { @for phase in &phases {
        tr {
            td.name { span { (brief(&phase.name)) } @if let Some(file) = phase.file_index { " " (report.place(Heat::Gpu, FileLine { file, line: phase.line.max(1) })) } }
            (table::time(phase.duration_ns))
            (table::count(phase.launch_count)) (table::time(phase.launch_ns))
            (table::count(phase.gpu_zone_count())) (table::time(phase.device_ns()))
            (table::bar(phase.idle_ns, phase.duration_ns, units::time(phase.idle_ns)))
        }
    } };
    html! { @if !phases.is_empty() {
        h2 { "Zones that launch GPU work" }
        p.muted { "Launching is CPU time inside the calls. The GPU is idle while no stream has work." }
        (table::plain(&["Zone", "#Took", "#Launches", "#Launching", "#GPU zones", "#GPU busy", "#GPU idle"], rows))
        (rest_note(rest, "zone", &format!("GPU busy {}", units::time(rest.amount))))
    } }
}

fn view(report: &Report, heat: Heat) -> Option<Markup> {
    let (costs, shown, id, label) = match heat {
        Heat::Gpu => (&report.profile.gpu, report.shown.gpu_rows, "gpu", "GPU zones"),
        _ => (&report.profile.zones, report.shown.zone_rows, "centres", "cost centres"),
    };
    let subject = if heat == Heat::Gpu { Subject::Gpu } else { Subject::Zones };
    let hottest = costs.centres.first()?.self_ns;
    let has_savings = costs.has_savings();
    let has_running_times = costs.has_most_running_times();
    let mut columns: Vec<_> = COLUMNS.into_iter().chain(has_savings.then_some(SAVED)).collect();
    if has_running_times {
        columns.splice(1..1, RUNNING_AND_WAITING);
    }
    let mut centres: Vec<_> = costs.centres[..shown].iter().enumerate().collect();
    if has_running_times {
        centres.sort_by_key(|(_, centre)| Reverse(centre.heat_ns()));
    }
    let most_running = centres.iter().filter_map(|(_, centre)| centre.cpu_ns).max().unwrap_or(0);
    let rows = html! { @for (position, centre) in centres {
        tr id={ (id) "-" (position) } {
            (name(report, heat, centre))
            @if has_running_times {
                (centre.cpu_ns.map_or_else(|| table::optional_time(None), |ns| table::bar(ns, most_running, units::time(ns))))
                (table::optional_time(centre.waiting_ns()))
            }
            (figures(report, centre, subject(position), (!has_running_times).then_some(hottest)))
            @if has_savings { (table::time(centre.saved_ns)) }
        }
    } };
    let rest = Rest::of(costs.centres[shown..].iter().map(|centre| centre.self_ns));
    let share = units::percent(report.profile.share(rest.amount));
    Some(html! {
        (table::sortable(label, &columns, 1, ROWS_PER_PAGE, rows))
        (rest_note(rest, "cost centre", &format!("self {}, {share}", units::time(rest.amount))))
    })
}

fn name(report: &Report, heat: Heat, centre: &Centre) -> Markup {
    html! {
        td.name {
            span title=(brief(&centre.function)) { (brief(&centre.name)) }
            @if centre.open_count > 0 { " " span.tag title="Counted up to the end of the run" { (units::count(centre.open_count)) " never ended" } }
            @if centre.counts_polls() { " " span.tag title="Each zone is one poll of an async function" { "polls" } }
            @if let Some(place) = centre.file_line() { " " (report.place(heat, place)) }
        }
    }
}

/// With `hottest`, the share gets a bar.
fn figures(report: &Report, centre: &Centre, subject: Subject, hottest: Option<u64>) -> Markup {
    let share = units::percent(report.profile.share(centre.self_ns));
    let durations = &centre.durations;
    html! {
        (table::time(centre.self_ns))
        @if let Some(hottest) = hottest { (table::bar(centre.self_ns, hottest, share)) }
        @else { (table::number(centre.self_ns, share)) }
        (table::time(centre.outermost_ns))
        (table::count(centre.count))
        (table::time(centre.mean_ns()))
        @if durations.count() > 0 {
            @for ns in [durations.min(), durations.quantile(0.5), durations.quantile(0.99)] { (table::time(ns)) }
            td.n data-v=(durations.max()) { (slowest::link(report, subject, &units::time(durations.max()))) }
            (table::count(centre.threads))
            td.n data-v=(durations.max() / durations.min().max(1)) { (histogram(durations)) }
        } @else {
            @for _ in 0..6 { td.n data-v="0" { "–" } }
        }
    }
}

fn histogram(durations: &Histogram) -> Markup {
    let bars = durations.bars(BARS);
    let tallest = bars.iter().copied().max().unwrap_or(1);
    let mut path = String::new();
    let first = (BARS - bars.len()) * 2;
    for (position, &count) in bars.iter().enumerate().filter(|&(_, &count)| count > 0) {
        // A single outlier must still show.
        let height = (16.0 * count as f64 / tallest as f64).ceil().max(2.0);
        let _ = write!(path, "M{} 16v-{height}", first + 4 * position + 2);
    }
    html! { svg.spark viewBox="0 0 64 16" aria-hidden="true" { path d=(path) {} } }
}
