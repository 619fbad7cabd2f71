//! The table of cost centres.

use std::cmp::Reverse;
use std::io;

use super::options::SortKey;
use super::printer::{Printer, place_column};
use crate::model::{Centre, Costs, Rest};
use crate::terminal::{Column, DIM, Ellipsis};
use crate::{units, wording};

pub fn write(printer: &mut Printer, title: &str, costs: &Costs) -> io::Result<()> {
    let mut rows: Vec<_> =
        costs.centres.iter().filter(|centre| printer.matches_centre(centre)).collect();
    if rows.is_empty() {
        return printer.no_match(title);
    }
    let sort = printer.options.sort.for_costs(costs);
    match sort {
        SortKey::Name => rows.sort_by_cached_key(|centre| centre.name.to_lowercase()),
        _ => rows.sort_by_cached_key(|centre| Reverse(sort.value(centre))),
    }
    let rest = Rest::cut(&mut rows, printer.options.top, |centre| centre.self_ns);
    let has_running_times =
        costs.has_most_running_times() || matches!(sort, SortKey::Running | SortKey::Waiting);
    let columns = columns(printer, &rows, sort, has_running_times);
    printer.table(&format!("{title} by {}", sort.title()), columns, rest, "self")?;
    if rows.iter().any(|row| row.open_count > 0) {
        printer.paragraph(
            "(open): one or more never ended, and are counted up to the end of the run",
            DIM,
        )?;
    }
    if rows.iter().any(|row| row.counts_polls()) {
        printer.paragraph(&format!("(polls): {}", wording::POLLS), DIM)?;
    }
    if let Some(note) = wording::spans_note(rows.iter().copied()) {
        printer.paragraph(note, DIM)?;
    }
    if has_running_times && rows.iter().any(|row| row.cpu_ns.is_none()) {
        printer.paragraph(
            "?: the trace does not say when its thread ran, so all of its self time may be running",
            DIM,
        )?;
    }
    Ok(())
}

fn columns(
    printer: &Printer,
    rows: &[&Centre],
    sort: SortKey,
    has_running_times: bool,
) -> Vec<Column> {
    let numbers = |title, key: SortKey, drop_priority| {
        let format = if key == SortKey::Count { units::count } else { units::time };
        let cells = rows.iter().map(|row| key.value(row).map(format).unwrap_or_default());
        // The column that the rows are sorted by always stays.
        Column::numbers(title, cells).drop_priority(if key == sort { 0 } else { drop_priority })
    };
    let savings = rows.iter().map(|row| match row.saved_ns {
        0 => String::new(),
        ns => units::time(ns),
    });
    let names = rows.iter().map(|row| match row.open_count {
        0 if row.counts_polls() => format!("{} (polls)", row.name),
        0 => row.name.clone(),
        _ => format!("{} (open)", row.name),
    });

    let part = |title, ns: fn(&Centre) -> Option<u64>| {
        Column::numbers(title, rows.iter().map(|row| ns(row).map_or("?".into(), units::time)))
    };
    let running = || part("running", |row| row.cpu_ns);
    let waiting = || part("waiting", Centre::waiting_ns);
    let self_time = |drop_priority| numbers("self", SortKey::SelfTime, drop_priority);
    // Self time is their sum, so it is needed only where they are unknown.
    let unless_known = if rows.iter().all(|row| row.cpu_ns.is_some()) { 10 } else { 1 };

    // The share is that of the first column.
    let (first, shared, others) = match sort {
        SortKey::Running => {
            (running(), sort, vec![waiting().drop_priority(2), self_time(unless_known)])
        }
        SortKey::Waiting => {
            (waiting(), sort, vec![running().drop_priority(2), self_time(unless_known)])
        }
        _ if has_running_times => (
            self_time(1),
            SortKey::SelfTime,
            vec![running().drop_priority(3), waiting().drop_priority(6)],
        ),
        _ => (self_time(1), SortKey::SelfTime, vec![]),
    };
    let mut columns = vec![first];
    columns.extend(
        printer.share_columns(rows.iter().map(|row| shared.value(row).unwrap_or(0)).collect()),
    );
    columns.extend(others);
    columns.extend([
        numbers("total", SortKey::Total, 5),
        numbers("count", SortKey::Count, 3),
        numbers("mean", SortKey::Mean, 6),
        Column::numbers("saved", savings).drop_priority(3),
    ]);
    if sort == SortKey::Median {
        columns.push(numbers("median", SortKey::Median, 0));
    }
    columns.extend([
        numbers("p99", SortKey::P99, 8),
        numbers("max", SortKey::Max, 9),
        Column::text("zone", Ellipsis::Middle, names),
        place_column(rows.iter().map(|row| printer.place(row))).drop_priority(4),
    ]);
    columns
}
