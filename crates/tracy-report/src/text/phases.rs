//! The zones that launch CUDA work.

use std::io;

use super::printer::Printer;
use crate::model::{Phase, Rest};
use crate::terminal::{Column, Ellipsis};
use crate::units::{count, time};

pub fn write(printer: &mut Printer) -> io::Result<()> {
    let phases = printer.profile.phases.iter();
    let rows: Vec<_> = phases.filter(|phase| printer.matches(&phase.name)).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let (rows, rest) = Rest::keep_largest(&rows, printer.options.top, |phase| phase.device_ns());
    let numbers = |title, cell: fn(&Phase) -> String| {
        Column::numbers(title, rows.iter().map(|&phase| cell(phase)))
    };
    let columns = vec![
        numbers("took", |phase| time(phase.duration_ns)).drop_priority(2),
        numbers("launches", |phase| count(phase.launch_count)).drop_priority(4),
        numbers("launching", |phase| time(phase.launch_ns)).drop_priority(1),
        numbers("GPU zones", |phase| count(phase.gpu_zone_count())).drop_priority(5),
        numbers("GPU busy", |phase| time(phase.device_ns())).drop_priority(3),
        numbers("GPU idle", |phase| time(phase.idle_ns)),
        Column::text("zone", Ellipsis::Middle, rows.iter().map(|phase| phase.name.clone())),
    ];
    printer.table("Zones that launch GPU work", columns, rest, "GPU busy")
}
