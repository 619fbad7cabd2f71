//! `--group-by`.

use std::io;

use super::occurrence;
use super::printer::Printer;
use crate::model::{Group, Groups, Occurrence, Rest};
use crate::terminal::{Column, DIM, Ellipsis};
use crate::units::{self, time};
use crate::wording;

/// Besides the longest, a request is shown in full if it took this many times a typical one.
const MIN_RATIO: f64 = 2.0;
const MAX_IN_FULL: usize = 3;

/// The single zones that the search found, after the requests that they are a part of.
pub fn write_with_matches(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    if profile.matches.longest.is_empty() {
        return Ok(());
    }
    match (&profile.groups, wording::grouping_hint(profile)) {
        (Some(groups), _) if !groups.longest.is_empty() => write(printer, groups)?,
        (None, Some(hint)) => {
            printer.blank_line()?;
            printer.paragraph(&hint, DIM)?;
        }
        _ => {}
    }
    occurrence::write_matches(printer)
}

pub fn write(printer: &mut Printer, groups: &Groups) -> io::Result<()> {
    let title = format!("Requests by `{}`, longest first", groups.field);

    let mut rows: Vec<_> = groups.longest.iter().collect();
    if rows.is_empty() {
        let filter = printer.options.filter.as_ref().or(printer.options.slowest.as_ref());
        let filter = filter.map_or("", String::as_str);
        return printer.heading(&format!("{title}: none match `{filter}`"));
    }
    let mut rest =
        Rest::cut(&mut rows, printer.options.top.div_ceil(2), |group| group.whole.duration_ns);
    rest.add(groups.rest);
    let profile = printer.profile;
    let cells = |cell: fn(&Group) -> String| rows.iter().map(move |&group| cell(group));
    let name = |group: &&Group| group.whole.centre.map(|at| profile.zones.centres[at].name.clone());
    let columns = vec![
        Column::numbers("latency", cells(|group| time(group.whole.duration_ns))),
        Column::numbers("busy", cells(|group| time(group.busy_ns))).drop_priority(1),
        Column::numbers("zones", cells(|group| units::count(group.zone_count))).drop_priority(5),
        Column::numbers("at", cells(|group| units::start(group.whole.start_ns))).drop_priority(4),
        Column::text("value", Ellipsis::Middle, cells(|group| group.value.clone())),
        Column::text(
            "span",
            Ellipsis::Middle,
            rows.iter().map(|group| name(group).unwrap_or_default()),
        )
        .drop_priority(3),
        Column::text("why", Ellipsis::End, cells(|group| wording::short_reason(&group.whole)))
            .drop_priority(2),
    ];
    printer.list(&title, columns, rest.count, &format!("{} of latency", time(rest.amount)))?;
    if let Some(typical) = groups.typical {
        printer.paragraph(&format!("A typical one took {}.", time(typical.duration_ns)), DIM)?;
    }
    for whole in in_full(groups, printer.options.top) {
        occurrence::write(printer, whole, groups.typical)?;
    }
    Ok(())
}

/// The requests that [`write`] shows in full.
pub fn in_full(groups: &Groups, top: usize) -> impl Iterator<Item = &Occurrence> {
    let stands_out =
        |whole| groups.typical.is_some_and(|typical| typical.ratio(whole) >= MIN_RATIO);
    let listed = groups.longest.iter().map(|group| &group.whole).take(top.div_ceil(2));
    (listed.take(MAX_IN_FULL).enumerate())
        .filter(move |&(rank, whole)| whole.detail.is_some() && (rank == 0 || stands_out(whole)))
        .map(|(_, whole)| whole)
}
