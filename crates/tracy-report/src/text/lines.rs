//! The hottest source lines or blocks.

use std::io;

use super::printer::{Printer, place_column};
use crate::model::{File, Heat, HotSpot, Rest};
use crate::terminal::{Column, Ellipsis};
use crate::units;

struct Row<'a> {
    file: &'a File,
    spot: &'a HotSpot,
}

pub fn write(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    let title = match profile.main_heat {
        Heat::Samples => "Hottest lines, from samples",
        Heat::Zones => "Hottest blocks, from zones",
        Heat::Gpu => "Hottest blocks, from GPU zones",
        Heat::Bytes => return Ok(()),
    };
    let mut rows: Vec<_> = profile
        .hottest(profile.main_heat)
        .into_iter()
        .map(|(file, spot)| Row { file: &profile.files[file], spot })
        .filter(|row| row.matches(printer))
        .collect();
    let rest = Rest::cut(&mut rows, printer.options.top.div_ceil(2), |row| row.spot.amount);
    // Without their sources, blocks would only repeat the table of zones.
    if !rows.iter().any(|row| row.spot.heat == Heat::Samples || row.file.source.is_some()) {
        return Ok(());
    }
    let mut cells: Vec<_> =
        rows.iter().map(|row| (row.spot.amount, row.place(), row.source())).collect();
    let lineless_ns = profile.lineless_samples.amount;
    if profile.main_heat == Heat::Samples && lineless_ns > 0 && printer.options.filter.is_none() {
        let rank = cells.partition_point(|&(amount, ..)| amount >= lineless_ns);
        let why = "stacks that do not reach your code";
        cells.insert(rank, (lineless_ns, "(no line)".into(), why.into()));
    }
    let (amounts, places, sources): (Vec<_>, Vec<_>, Vec<_>) = cells.into_iter().collect();
    let mut columns = vec![Column::numbers("self", amounts.iter().map(|&ns| units::time(ns)))];
    columns.extend(printer.share_columns(amounts));
    columns.push(place_column(places.into_iter()));
    columns.push(Column::text("source", Ellipsis::End, sources.into_iter()).drop_priority(3));
    printer.table(title, columns, rest, "self")
}

impl Row<'_> {
    fn matches(&self, printer: &Printer) -> bool {
        printer.matches(&self.file.path)
            || self.spot.functions.iter().any(|(function, _)| printer.matches(function))
            || (printer.profile.centres_of(self.spot))
                .any(|(_, centre)| printer.matches_centre(centre))
    }

    fn place(&self) -> String {
        let path = &self.file.path;
        let HotSpot { line, lines, .. } = self.spot;
        if lines.len() > 1 {
            format!("{path}:{line}-{}", lines.end - 1)
        } else {
            format!("{path}:{line}")
        }
    }

    /// The line's text, or else its hottest function. A block says when it is the sum of several zones.
    fn source(&self) -> String {
        let text = match (&self.file.source, self.spot.functions.first()) {
            (Some(source), _) => source.line(self.spot.line).trim().replace('\t', " "),
            (None, Some((function, _))) if self.spot.functions.len() > 1 => {
                format!("in {function} and others")
            }
            (None, Some((function, _))) => format!("in {function}"),
            (None, None) => String::new(),
        };
        match self.spot.centres.len() as u64 {
            zones @ 2.. if self.spot.heat != Heat::Samples => {
                format!("({}) {text}", units::counted(zones, "zone"))
            }
            _ => text,
        }
    }
}
