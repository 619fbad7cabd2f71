//! The hottest sampled functions.

use std::io;

use super::printer::{Printer, place_column};
use crate::model::{Function, Rest};
use crate::terminal::{Column, Ellipsis};
use crate::units;

const TITLE: &str = "Hottest functions";

pub fn write(printer: &mut Printer) -> io::Result<()> {
    // One that only calls others is listed when it is asked for.
    let is_listed = |function: &&Function| match printer.options.filter {
        Some(_) => printer.matches(&function.name) || printer.matches(&function.place()),
        None => function.self_ns > 0,
    };
    let mut rows: Vec<_> = printer.profile.functions.iter().filter(is_listed).collect();
    if rows.is_empty() {
        return printer.no_match(TITLE);
    }
    let rest = Rest::cut(&mut rows, printer.options.top.div_ceil(2), |row| row.self_ns);
    let mut columns =
        vec![Column::numbers("self", rows.iter().map(|row| units::time(row.self_ns)))];
    columns.extend(printer.share_columns(rows.iter().map(|row| row.self_ns).collect()));
    columns.extend([
        Column::numbers("total", rows.iter().map(|row| units::time(row.total_ns))).drop_priority(3),
        Column::text("function", Ellipsis::Middle, rows.iter().map(|row| row.name.clone())),
        whereabouts(&rows).drop_priority(4),
    ]);
    printer.table(TITLE, columns, rest, "self")
}

/// Which of the user's functions led to a library's says more than the library's file does.
fn whereabouts(rows: &[&Function]) -> Column {
    let cells = rows.iter().map(|row| match &row.main_caller {
        Some((caller, ns)) if row.file_index.is_none() => {
            format!("from {}", units::with_part(caller, *ns, row.self_ns))
        }
        _ => row.place(),
    });
    place_column(cells)
}
