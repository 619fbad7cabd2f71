//! Memory pools and locks.

use std::io;

use super::printer::{Printer, place_column};
use crate::model::{AllocatingLine, Lock, Pool, Rest};
use crate::terminal::{Column, DIM, Ellipsis};
use crate::units::{self, bytes, count, counted, time};
use crate::wording;

pub fn write_memory(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    let (pools, rest) =
        Rest::keep_largest(&profile.pools, printer.few_rows(), |pool| pool.peak_bytes);
    for pool in pools {
        write_pool(printer, pool)?;
    }
    if printer.options.filter.is_some() {
        return Ok(());
    }
    if !rest.is_empty() {
        let peaks = bytes(rest.amount);
        printer
            .paragraph(&format!("{}, whose peaks add up to {peaks}", rest.label("pool")), DIM)?;
    }
    wording::stacks_hint(profile).map_or(Ok(()), |hint| printer.paragraph(hint, DIM))
}

fn write_pool(printer: &mut Printer, pool: &Pool) -> io::Result<()> {
    let profile = printer.profile;
    let place = |line: &AllocatingLine| {
        line.place.map_or("(unknown)".into(), |at| profile.path_and_line(at))
    };
    let source = |line: &AllocatingLine| match (line.zone, line.place) {
        (Some(zone), _) => format!("in zone {}", profile.zones.centres[zone].name),
        (None, Some(place)) => profile.source_of(place),
        (None, None) => String::new(),
    };
    let matches = |line: &&AllocatingLine| {
        [&pool.name, &place(line), &source(line)].iter().any(|text| printer.matches(text))
    };
    let limit = if printer.options.filter.is_some() { usize::MAX } else { printer.few_rows() };
    let (mut rows, others) = pool.largest_lines(limit);
    rows.retain(matches);
    if rows.is_empty() {
        return Ok(());
    }
    let mut rest = Rest::of(others.iter().map(|line| line.allocated.bytes));
    rest.add(Rest::cut(&mut rows, printer.options.top, |line| line.allocated.bytes));
    let numbers = |title, cell: fn(&AllocatingLine) -> String| {
        Column::numbers(title, rows.iter().map(|&line| cell(line)))
    };
    let columns = vec![
        numbers("allocated", |line| bytes(line.allocated.bytes)),
        numbers("blocks", |line| count(line.allocated.count)).drop_priority(3),
        numbers("at peak", |line| bytes(line.at_peak.bytes)).drop_priority(1),
        numbers("never freed", |line| bytes(line.never_freed.bytes)).drop_priority(2),
        place_column(rows.iter().map(|line| place(line))),
        Column::text("source", Ellipsis::End, rows.iter().map(|line| source(line)))
            .drop_priority(4),
    ];
    let name = if pool.name.is_empty() { String::new() } else { format!(" of `{}`", pool.name) };
    let title = format!(
        "Memory{name}: peak {} at {}, {} in {}",
        bytes(pool.peak_bytes),
        units::moment(pool.peak_at_ns),
        bytes(pool.allocated.bytes),
        counted(pool.allocated.count, "allocation"),
    );
    printer.list(&title, columns, rest.count, &format!("{} allocated", bytes(rest.amount)))
}

pub fn write_locks(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    let place =
        |lock: &Lock| lock.file_line().map(|at| profile.path_and_line(at)).unwrap_or_default();
    let matches = |lock: &&Lock| printer.matches(&lock.name) || printer.matches(&place(lock));
    let mut rows: Vec<_> = profile.locks.iter().filter(matches).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let rest = Rest::cut(&mut rows, printer.few_rows(), |lock| lock.wait_ns);
    let numbers = |title, cell: fn(&Lock) -> String| {
        Column::numbers(title, rows.iter().map(|&lock| cell(lock)))
    };
    let columns = vec![
        numbers("waited", |lock| time(lock.wait_ns)),
        numbers("longest", |lock| time(lock.longest_wait_ns)).drop_priority(3),
        numbers("held", |lock| time(lock.hold_ns)).drop_priority(2),
        numbers("acquired", |lock| count(lock.acquisitions)).drop_priority(4),
        numbers("contended", |lock| count(lock.contended)).drop_priority(5),
        Column::text("lock", Ellipsis::Middle, rows.iter().map(|lock| lock.name.clone())),
        place_column(rows.iter().map(|lock| place(lock))).drop_priority(1),
    ];
    printer.table("Locks by waiting time", columns, rest, "waited")
}
