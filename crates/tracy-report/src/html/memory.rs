//! Memory pools, and the lines that allocate from them.

use maud::{Markup, html};

use super::names::brief;
use super::report::Report;
use super::table::{self, Column};
use super::widgets::{figures, prose, rest_note};
use super::{charts, flame};
use crate::model::{AllocatingLine, Blocks, Heat, MAX_CHARTS, Pool, Rest, sum};
use crate::{units, wording};

const ROWS_PER_PAGE: usize = 15;
const COLUMNS: [Column; 7] = [
    (
        "Line",
        "The line of yours that asked for the memory, or without a call stack, the zone around it",
    ),
    ("#Allocated", "Bytes, over the whole run"),
    ("#Blocks", "How many allocations"),
    ("#Live at the peak", "Its bytes that were not yet freed when the pool was at its largest"),
    ("#Blocks", "How many were live at the peak"),
    ("#Never freed", "Its bytes that were still live at the end"),
    ("#Blocks", "How many were never freed"),
];

pub fn view(report: &Report) -> Option<Markup> {
    let (pools, rest) =
        Rest::keep_largest(&report.profile.pools, MAX_CHARTS, |pool| pool.peak_bytes);
    (!pools.is_empty()).then(|| html! {
        @if let Some(hint) = wording::stacks_hint(report.profile) { p.note { (prose(hint)) } }
        @for pool in pools {
            h2 { @if pool.name.is_empty() { "Default pool" } @else { (brief(&pool.name)) } }
            (figures(&[
                ("Peak", units::bytes(pool.peak_bytes)),
                ("Peak at", units::moment(pool.peak_at_ns)),
                ("Allocations", units::count(pool.allocated.count)),
                ("Allocated", units::bytes(pool.allocated.bytes)),
                ("Never freed", units::bytes(pool.never_freed_bytes())),
            ]))
            (charts::bytes(report.profile, &pool.series))
            (lines(report, pool))
        }
        (rest_note(rest, "pool", &format!("peaks that add up to {}", units::bytes(rest.amount))))
        (flame::of_allocations(report))
    })
}

fn lines(report: &Report, pool: &Pool) -> Markup {
    let (lines, others) = pool.largest_lines(report.events.allocating_lines);
    let wholes = [pool.allocated.bytes, pool.peak_bytes, pool.never_freed_bytes()];
    let rows = html! { @for line in lines { tr {
        (name(report, line))
        @for (Blocks { count, bytes }, whole) in [line.allocated, line.at_peak, line.never_freed].into_iter().zip(wholes) {
            (table::bar(bytes, whole, units::bytes(bytes)))
            (table::count(count))
        }
    } } };
    let rest = Rest::of(others.iter().map(|line| line.allocated.bytes));
    let at_peak = sum(others.iter().map(|line| line.at_peak.bytes));
    let never_freed = sum(others.iter().map(|line| line.never_freed.bytes));
    let [allocated, at_peak, never_freed] = [rest.amount, at_peak, never_freed].map(units::bytes);
    html! {
        (table::sortable("lines", &COLUMNS, 1, ROWS_PER_PAGE, rows))
        (rest_note(rest, "line", &format!("{allocated} allocated, {at_peak} live at the peak, {never_freed} never freed")))
    }
}

fn name(report: &Report, line: &AllocatingLine) -> Markup {
    html! { td.name {
        @if let Some(zone) = line.zone { span { span.muted { "In zone " } (brief(&report.profile.zones.centres[zone].name)) } " " }
        @match line.place {
            Some(place) => {
                @if line.zone.is_none() { span { code { (brief(&report.profile.source_of(place))) } } " " }
                (report.place(Heat::Bytes, place))
            }
            None if line.zone.is_none() => span.muted title="Neither a call stack nor a zone leads to a line of yours" { "Unknown place" },
            None => {}
        }
    } }
}
