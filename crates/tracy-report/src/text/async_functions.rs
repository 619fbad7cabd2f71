//! Async functions: time spent running, apart from time from start to finish.

use std::io;

use super::printer::{Printer, place_column};
use crate::model::{Centre, Latency, Rest};
use crate::terminal::{Column, Ellipsis};
use crate::units::{count, time};

pub fn write(printer: &mut Printer) -> io::Result<()> {
    let mut rows = printer.profile.zones.async_functions();
    rows.retain(|(centre, _)| printer.matches_centre(centre));
    if rows.is_empty() {
        return Ok(());
    }
    let rest = Rest::cut(&mut rows, printer.options.top, |(centre, _)| centre.outermost_ns);
    let numbers = |title, cell: fn(&Centre, &Latency) -> String| {
        Column::numbers(title, rows.iter().map(|&(centre, latency)| cell(centre, latency)))
    };
    let centres = || rows.iter().map(|&(centre, _)| centre);
    let columns = vec![
        numbers("busy", |centre, latency| time(latency.per_call(centre.outermost_ns))),
        numbers("latency", |_, latency| time(latency.per_call(latency.total_ns))),
        numbers("p99", |_, latency| time(latency.durations.quantile(0.99))).drop_priority(4),
        numbers("calls", |_, latency| count(latency.calls())).drop_priority(2),
        numbers("polls", |centre, _| count(centre.count)).drop_priority(5),
        Column::text("function", Ellipsis::Middle, centres().map(|centre| centre.name.clone())),
        place_column(centres().map(|centre| printer.place(centre))).drop_priority(3),
    ];
    printer.table("Async functions, for each call", columns, rest, "busy in all")
}
