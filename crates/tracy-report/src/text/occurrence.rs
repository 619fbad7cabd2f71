//! One frame, zone or request, with what ran inside it, and lists of them.

use std::io;

use super::messages;
use super::printer::{Printer, place_column};
use crate::model::{Detail, Occurrence, Part, PartKind, Profile, Rest, Stretch};
use crate::terminal::{Column, DIM, Ellipsis, PLAIN};
use crate::units::{self, time};
use crate::wording;

pub fn write(
    printer: &mut Printer,
    occurrence: &Occurrence,
    typical: Option<Stretch>,
) -> io::Result<()> {
    let facts = wording::facts(occurrence, typical).join(", ");
    printer.heading(&format!("{}: {facts}", wording::title(occurrence)))?;
    if !occurrence.text.is_empty() {
        printer.paragraph(&wording::one_line(&occurrence.text), PLAIN)?;
    }
    let Some(detail) = &occurrence.detail else { return Ok(()) };
    if printer.profile.has_zones && !detail.parts.is_empty() {
        printer.columns(part_columns(printer, &detail.parts))?;
    }
    write_lines(printer, detail)?;
    if !detail.messages.is_empty() {
        printer.columns(messages::columns(&detail.messages))?;
    }
    match detail.message_count - detail.messages.len() as u64 {
        0 => Ok(()),
        more => printer.paragraph(&format!("and {} more", units::count(more)), DIM),
    }
}

fn part_columns(printer: &Printer, parts: &[Part]) -> Vec<Column> {
    let times = |title, ns: fn(&Part) -> Option<u64>| {
        Column::numbers(title, parts.iter().map(|part| ns(part).map(time).unwrap_or_default()))
    };
    let counts = parts.iter().map(|part| match part.kind {
        PartKind::NoZone => String::new(),
        _ => units::count(part.count),
    });
    let place =
        |part: &Part| part.place.map(|at| printer.place(&printer.profile.zones.centres[at]));
    vec![
        times("self", |part| Some(part.self_ns)),
        times("typical", |part| part.typical_ns).drop_priority(1),
        times("waiting", |part| part.waiting_ns).drop_priority(4),
        Column::numbers("count", counts).drop_priority(5),
        Column::text("zone", Ellipsis::Middle, parts.iter().map(|part| part.name.clone())),
        Column::text("text", Ellipsis::End, parts.iter().map(|part| wording::one_line(&part.text)))
            .drop_priority(2),
        Column::text(
            "on thread",
            Ellipsis::Middle,
            parts.iter().map(|part| part.other_thread.clone().unwrap_or_default()),
        )
        .drop_priority(2),
        place_column(parts.iter().map(|part| place(part).unwrap_or_default())).drop_priority(3),
    ]
}

fn write_lines(printer: &mut Printer, detail: &Detail) -> io::Result<()> {
    let profile = printer.profile;
    if detail.lines.is_empty() {
        return Ok(());
    }
    let rest = (!detail.other_lines.is_empty()).then_some(detail.other_lines);
    let lines = || detail.lines.iter().copied();
    let times = lines().map(|(_, ns)| ns).chain(rest.map(|rest| rest.amount));
    let places = lines().map(|(line, _)| profile.path_and_line(line));
    let sources = lines().map(|(line, _)| profile.source_of(line));
    printer.columns(vec![
        Column::numbers("sampled", times.map(time)),
        place_column(places.chain(rest.map(|rest| rest.label("line")))),
        Column::text("source", Ellipsis::End, sources.chain(rest.map(|_| String::new())))
            .drop_priority(1),
    ])
}

/// A row for each zone.
pub fn list_columns(rows: &[(&Occurrence, Option<Stretch>)]) -> Vec<Column> {
    let cells = |cell: fn(&Occurrence) -> String| rows.iter().map(move |(zone, _)| cell(zone));
    let typical = rows
        .iter()
        .map(|(_, typical)| typical.map(|one| time(one.duration_ns)).unwrap_or_default());
    vec![
        Column::numbers(
            "took",
            cells(|zone| {
                format!("{}{}", if zone.is_cut { ">" } else { "" }, time(zone.duration_ns))
            }),
        ),
        Column::numbers("typical", typical).drop_priority(3),
        Column::numbers("at", cells(|zone| units::start(zone.start_ns))).drop_priority(4),
        Column::text("zone", Ellipsis::Middle, cells(|zone| zone.name.clone())),
        Column::text("text", Ellipsis::End, cells(|zone| wording::one_line(&zone.text)))
            .drop_priority(1),
        Column::text("why", Ellipsis::End, cells(wording::short_reason)).drop_priority(2),
        Column::text("thread", Ellipsis::Middle, cells(|zone| zone.thread.clone()))
            .style(DIM)
            .drop_priority(5),
    ]
}

/// The typical zone of an occurrence's cost centre.
pub fn typical_of(profile: &Profile, zone: &Occurrence) -> Option<Stretch> {
    profile.zones.centres[zone.centre?].slowest.typical
}

/// The single zones that the search found.
pub fn write_matches(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    let mut rows: Vec<_> =
        profile.matches.longest.iter().map(|zone| (zone, typical_of(profile, zone))).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let mut rest = Rest::cut(&mut rows, printer.options.top, |(zone, _)| zone.duration_ns);
    rest.add(profile.matches.rest);
    printer.table("Single zones, longest first", list_columns(&rows), rest, "in all")
}
