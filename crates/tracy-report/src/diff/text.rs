//! A comparison for a terminal.

use std::io::{self, Write};

use super::change::Verdict;
use super::comparison::Comparison;
use super::tables::{Field, Places, Table, Tables};
use crate::terminal::{Column, Ellipsis, PLAIN, Terminal, TextWidths};

const MAX_PARAGRAPH_WIDTH: usize = 100;
const ZONE_NAME_WIDTHS: TextWidths = TextWidths { readable: 18, min: 4 };

impl Comparison {
    /// Writes tables of at most `top` zones, though of all regressions, for a terminal of `width` columns.
    pub fn write_text(&self, top: usize, width: usize, out: &mut dyn Write) -> io::Result<()> {
        let terminal = &mut Terminal { out, width, color: false };
        write_paragraph(terminal, &self.title(str::to_owned))?;
        let (members, rest) = self.shown_members(top);
        for member in members {
            let top = top.max(member.with_verdict(Verdict::Regression).count());
            for table in (Tables { comparison: self, member, places: Places::FileNames }).all(top) {
                write_table(terminal, &table)?;
            }
        }
        writeln!(terminal.out)?;
        for paragraph in rest.into_iter().chain([self.conclusion(), self.method()]) {
            write_paragraph(terminal, &paragraph)?;
        }
        Ok(())
    }
}

fn write_paragraph(terminal: &mut Terminal, text: &str) -> io::Result<()> {
    terminal.paragraph(text, PLAIN, terminal.width.min(MAX_PARAGRAPH_WIDTH), Ellipsis::Start)
}

fn write_table(terminal: &mut Terminal, table: &Table) -> io::Result<()> {
    writeln!(terminal.out)?;
    let member = table.member.as_ref().map(|name| format!("{name}: "));
    write_paragraph(terminal, &(member.unwrap_or_default() + &table.title))?;
    let fields = table.fields.iter().enumerate();
    let columns =
        fields.map(|(at, &field)| column(field, table.rows.iter().map(|row| row[at].clone())));
    terminal.table(columns.collect(), ZONE_NAME_WIDTHS)?;
    table.rest.iter().try_for_each(|rest| write_paragraph(terminal, rest))
}

fn column(field: Field, cells: impl Iterator<Item = String>) -> Column {
    let title = field.title();
    match field {
        Field::Verdict => Column::labels(title, cells),
        Field::Change | Field::Time => Column::numbers(title, cells),
        // Qualified names differ at their end.
        Field::Name(_) => Column::text(title, Ellipsis::Start, cells),
        Field::Interval => Column::numbers(title, cells).drop_priority(1),
        Field::Base => Column::numbers(title, cells).drop_priority(2),
        Field::New => Column::numbers(title, cells).drop_priority(3),
        Field::Place => Column::labels(title, cells).drop_priority(4),
        Field::ByCall => Column::numbers(title, cells).drop_priority(1),
        Field::Calls => Column::numbers(title, cells).drop_priority(6),
        Field::Cause => Column::text(title, Ellipsis::Middle, cells).drop_priority(7),
    }
}
