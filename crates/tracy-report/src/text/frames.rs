//! Frame times, and the spikes among frames and zones.

use std::io;

use super::printer::Printer;
use crate::model::{FrameSet, Rest};
use crate::terminal::{Column, DIM, Ellipsis, PLAIN};
use crate::units::{count, time};
use crate::wording;

pub fn write(printer: &mut Printer) -> io::Result<()> {
    let sets: Vec<_> =
        printer.profile.frames.iter().filter(|set| printer.matches(&set.name)).collect();
    if sets.is_empty() {
        return Ok(());
    }
    let (rows, rest) = Rest::keep_largest(&sets, printer.few_rows(), |set| set.total_ns);
    let numbers = |title, cell: fn(&FrameSet) -> String| {
        Column::numbers(title, rows.iter().map(|&set| cell(set)))
    };
    let names = rows
        .iter()
        .map(|set| if set.is_zone { format!("zone {}", set.name) } else { set.name.clone() });
    let columns = vec![
        numbers("count", |set| count(set.durations.count())),
        numbers("mean", |set| time(set.total_ns / set.durations.count().max(1))).drop_priority(3),
        numbers("median", |set| time(set.durations.quantile(0.5))).drop_priority(1),
        numbers("p99", |set| time(set.durations.quantile(0.99))).drop_priority(2),
        numbers("max", |set| time(set.durations.max())),
        Column::text("name", Ellipsis::Middle, names),
    ];
    printer.table("Frames", columns, rest, "in all")
}

pub fn write_spikes(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    if profile.spikes.is_empty() {
        return Ok(());
    }
    printer.heading("Spikes")?;
    for spike in &profile.spikes {
        printer.paragraph(&wording::spike(profile, spike), PLAIN)?;
    }
    printer.paragraph("`report TRACE --slowest` shows what ran inside.", DIM)
}
