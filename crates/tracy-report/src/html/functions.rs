//! The sampled functions.

use maud::{Markup, html};

use super::names::{brief, short_function};
use super::report::Report;
use super::table::{self, Column};
use super::widgets::rest_note;
use crate::model::{FileLine, Function, Heat, Rest};
use crate::units;

const ROWS_PER_PAGE: usize = 200;
const ROWS_IN_OVERVIEW: usize = 8;
const MEANING: &str = "Sampled time by function. Library code that was inlined is a part of the function that holds it.";

const COLUMNS: [Column; 5] = [
    ("Function", "Its name, and where it is defined"),
    ("#Self", "Sampled time in its own code"),
    (
        "#Share",
        "Self time as a share of the run; threads that work at once can add up to more than 100%",
    ),
    ("#Total", "Sampled time in it and in what it called, with recursion counted once"),
    (
        "Called from",
        "For a library's function, the function of yours that led to the most of its self time",
    ),
];

pub fn view(report: &Report) -> Option<Markup> {
    let (shown, rest) = report.profile.functions.split_at(report.shown.function_rows);
    let rest = Rest::of(rest.iter().map(|function| function.self_ns));
    let columns = columns(shown);
    (!shown.is_empty()).then(|| {
        html! {
            p.muted { (MEANING) }
            (table::sortable("functions", columns, 1, ROWS_PER_PAGE, rows(report, shown)))
            (rest_note(rest, "function", &format!("self {}", units::time(rest.amount))))
        }
    })
}

/// For the overview.
pub fn hottest(report: &Report) -> Markup {
    let all = &report.profile.functions;
    let hot = &all[..all.partition_point(|function| function.self_ns > 0)];
    let (shown, rest) = hot.split_at(hot.len().min(ROWS_IN_OVERVIEW));
    let rest = Rest::of(rest.iter().map(|function| function.self_ns));
    let headings: Vec<_> = columns(shown).iter().map(|&(heading, _)| heading).collect();
    html! {
        h2 { "Hottest functions" }
        p.muted { (MEANING) }
        (table::plain(&headings, rows(report, shown)))
        @if !rest.is_empty() { p.rest.muted { a href="#functions" { (rest.label("function")) } ": " (units::time(rest.amount)) } }
    }
}

fn has_callers(functions: &[Function]) -> bool {
    functions.iter().any(|function| function.main_caller.is_some())
}

fn columns(functions: &[Function]) -> &'static [Column<'static>] {
    &COLUMNS[..COLUMNS.len() - usize::from(!has_callers(functions))]
}

fn rows(report: &Report, functions: &[Function]) -> Markup {
    let hottest = functions.first().map_or(0, |function| function.self_ns);
    let has_callers = has_callers(functions);
    html! { @for function in functions {
        tr {
            td.name {
                span title=(brief(&function.name)) { (short_function(&function.name)) }
                @if let Some((file, line)) = function.file_index.zip(function.line) { " " (report.place(Heat::Samples, FileLine { file, line })) }
                @else if function.file.is_some() { " " span.place.muted { (brief(&function.place())) } }
            }
            (table::time(function.self_ns))
            (table::bar(function.self_ns, hottest, units::percent(report.profile.share(function.self_ns))))
            (table::time(function.total_ns))
            @if has_callers {
                td.name { @if let Some((caller, ns)) = &function.main_caller { (units::with_part(&short_function(caller), *ns, function.self_ns)) } }
            }
        }
    } }
}
