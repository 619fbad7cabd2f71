//! The hottest source lines or blocks.

use std::io;

use super::printer::{Printer, place_column};
use crate::model::{File, Heat, HotSpot, Profile, RanIn, Rest, short_paths};
use crate::terminal::{Column, DIM, Ellipsis};
use crate::units;

#[derive(Default)]
struct Cells {
    amount: u64,
    place: String,
    source: String,
    zone: String,
    caller: String,
}

struct Row<'a> {
    file: &'a File,
    spot: &'a HotSpot,
}

pub fn write(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    let (title, measure) = match profile.main_heat {
        Heat::Samples => ("Hottest lines, from samples", "self"),
        Heat::Zones if profile.zones.has_running_times() => {
            ("Hottest blocks, from zones, without known waiting", "running")
        }
        Heat::Zones => ("Hottest blocks, from zones", "self"),
        Heat::Gpu => ("Hottest blocks, from GPU zones", "self"),
        Heat::Waiting | Heat::Bytes => return Ok(()),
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
    let short_paths = short_paths(&profile.files);
    let mut cells: Vec<_> = rows.iter().map(|row| row.cells(profile, &short_paths)).collect();
    let lineless_ns = profile.lineless_samples.amount;
    if profile.main_heat == Heat::Samples && lineless_ns > 0 && printer.options.filter.is_none() {
        let rank = cells.partition_point(|cells| cells.amount >= lineless_ns);
        let why = "stacks that do not reach your code";
        cells.insert(
            rank,
            Cells {
                amount: lineless_ns,
                place: "(no line)".into(),
                source: why.into(),
                ..Cells::default()
            },
        );
    }
    let amounts: Vec<_> = cells.iter().map(|cells| cells.amount).collect();
    let texts = |text: fn(&Cells) -> &String| cells.iter().map(text).cloned();
    let mut columns = vec![Column::numbers(measure, amounts.iter().map(|&ns| units::time(ns)))];
    columns.extend(printer.share_columns(amounts));
    columns.push(place_column(texts(|cells| &cells.place)));
    columns
        .push(Column::text("source", Ellipsis::End, texts(|cells| &cells.source)).drop_priority(3));
    let zones = Column::text("in zone", Ellipsis::Middle, texts(|cells| &cells.zone));
    let callers = Column::text("called from", Ellipsis::Start, texts(|cells| &cells.caller));
    for column in [zones, callers.style(DIM)] {
        printer.add_if_room(&mut columns, column);
    }
    printer.table(title, columns, rest, measure)
}

impl Row<'_> {
    fn matches(&self, printer: &Printer) -> bool {
        printer.matches(&self.file.path)
            || self.spot.functions.iter().any(|(function, _)| printer.matches(function))
            || (printer.profile.centres_of(self.spot))
                .any(|(_, centre)| printer.matches_centre(centre))
    }

    fn cells(&self, profile: &Profile, short_paths: &[&str]) -> Cells {
        let HotSpot { amount, ref zones, ref callers, .. } = *self.spot;
        let zone = zones.first().filter(|&&first| first != (RanIn::NoZone, amount));
        let zone = zone.map(|&(zone, ns)| units::with_part(profile.zone_name(zone), ns, amount));
        let caller = callers.first().map(|caller| {
            let file_name = short_paths[caller.site.file];
            units::with_part(&format!("{file_name}:{}", caller.site.line), caller.ns, amount)
        });
        Cells {
            amount,
            place: self.place(),
            source: self.source(),
            zone: zone.unwrap_or_default(),
            caller: caller.unwrap_or_default(),
        }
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
            (Some(source), _) => source.trimmed_line(self.spot.line),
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
