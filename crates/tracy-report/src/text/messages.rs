//! The program's messages.

use std::io;

use super::printer::Printer;
use crate::model::Message;
use crate::terminal::{Column, DIM, Ellipsis};
use crate::{units, wording};

pub fn write(printer: &mut Printer) -> io::Result<()> {
    let messages = &printer.profile.messages;
    let (title, rows, count) = if printer.options.filter.is_some() {
        let mut found = messages.iter().filter(|message| printer.matches(&message.text));
        let rows: Vec<_> = found.by_ref().take(printer.options.top).collect();
        let count = rows.len() + found.count();
        ("Messages", rows, count as u64)
    } else {
        let rows = messages.most_severe(printer.few_rows());
        let is_whole = rows.len() as u64 == messages.count();
        (
            if is_whole { "Messages" } else { "Messages: the most severe, and the latest" },
            rows,
            messages.count(),
        )
    };
    if rows.is_empty() {
        return Ok(());
    }
    printer.list(title, columns(&rows), count - rows.len() as u64, "")
}

pub fn columns(rows: &[Message]) -> Vec<Column> {
    vec![
        Column::numbers("at", rows.iter().map(|row| units::moment(row.time_ns))).drop_priority(1),
        Column::labels("severity", rows.iter().map(|row| row.severity_name().into()))
            .drop_priority(2),
        Column::text("thread", Ellipsis::Middle, rows.iter().map(|row| row.thread.clone()))
            .style(DIM)
            .drop_priority(3),
        Column::text("message", Ellipsis::End, rows.iter().map(|row| wording::one_line(&row.text))),
    ]
}
