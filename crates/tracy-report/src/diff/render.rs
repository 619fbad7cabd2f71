//! A comparison as text and as Markdown.

use std::io::{self, Write};

use super::comparison::Comparison;
use super::significance::{CONFIDENCE, Verdict};
use super::tables::{Field, Table, tables};
use crate::Escaped;
use crate::terminal::{Column, Ellipsis, PLAIN, Terminal, TextWidths};
use crate::units::{counted, in_percent};

const MAX_PARAGRAPH_WIDTH: usize = 100;
const ZONE_NAME_WIDTHS: TextWidths = TextWidths { readable: 18, min: 4 };

impl Comparison {
    /// Writes tables of at most `top` zones, though of all regressions, for a terminal of `width` columns.
    pub fn write_text(&self, top: usize, width: usize, out: &mut dyn Write) -> io::Result<()> {
        let terminal = &mut Terminal { out, width, color: false };
        write_paragraph(terminal, &self.title())?;
        for table in tables(self, top) {
            write_text_table(terminal, &table)?;
        }
        writeln!(terminal.out)?;
        write_paragraph(terminal, &self.conclusion())?;
        write_paragraph(terminal, &self.method())
    }

    /// Writes the same as Markdown with GitHub's tables, for a pull request or a job summary.
    pub fn write_markdown(&self, top: usize, out: &mut dyn Write) -> io::Result<()> {
        let title = self.title_with(code_span);
        writeln!(out, "### {title}\n\n**{}**", self.conclusion())?;
        for warning in self.warnings() {
            writeln!(out, "\n> Warning: {}", code_span(&warning.message))?;
        }
        for table in tables(self, top) {
            write_markdown_table(out, &table)?;
        }
        writeln!(out, "\n{}", self.method())
    }

    fn title(&self) -> String {
        self.title_with(|program| Escaped(program).to_string())
    }

    fn title_with(&self, quote: fn(&str) -> String) -> String {
        let [base, new] = [0, 1].map(|at| {
            format!("{} ({})", quote(&self.programs[at]), counted(self.runs[at] as u64, "run"))
        });
        format!("From {base} to {new}")
    }

    pub(super) fn conclusion(&self) -> String {
        let count = |verdict| self.zones.iter().filter(|zone| zone.verdict == verdict).count();
        if self.zones.is_empty() {
            return "No zone is on both sides, so nothing was judged.".into();
        }
        let Some(limit) = self.rules.fail_above.map(in_percent) else {
            let [slower, faster] = [Verdict::Slower, Verdict::Faster].map(count);
            return format!(
                "Of {}, {slower} got slower and {faster} faster.",
                counted(self.zones.len() as u64, "zone")
            );
        };
        match count(Verdict::Regression) {
            0 if self.regressions().is_empty() => {
                let caveat = match self.with_verdict(Verdict::Unsure).count() {
                    0 => String::new(),
                    unsure => format!(", but {unsure} may be"),
                };
                format!("Passed: no zone is shown to be more than {limit}% slower{caveat}.")
            }
            0 => format!("Failed: all zones together got more than {limit}% slower."),
            zones => {
                format!("Failed: {} got more than {limit}% slower.", counted(zones as u64, "zone"))
            }
        }
    }

    pub(super) fn method(&self) -> String {
        let share = in_percent(self.rules.min_share);
        let mut evidence = match self.together.interval {
            Some(_) => format!(
                "A change counts when its whole interval is beyond zero, or beyond the limit. The intervals hold together with {}% confidence.",
                in_percent(CONFIDENCE)
            ),
            None => format!(
                "Single runs cannot measure noise: a change counts when it is {share}% of all zones' time and the median call bears it out. For intervals, record with `run --repeat 10`."
            ),
        };
        if self.zones.iter().chain([&self.together]).any(|zone| zone.by_median) {
            evidence += " † Timed as calls × the median call, which shows the change more clearly than the sums.";
        }
        format!(
            "Times are self time per run. Zones under {share}% of all zones' time are too small to judge. {evidence}"
        )
    }
}

fn write_paragraph(terminal: &mut Terminal, text: &str) -> io::Result<()> {
    terminal.paragraph(text, PLAIN, terminal.width.min(MAX_PARAGRAPH_WIDTH), Ellipsis::Start)
}

fn write_text_table(terminal: &mut Terminal, table: &Table) -> io::Result<()> {
    writeln!(terminal.out, "\n{}", table.title)?;
    let columns = table
        .fields
        .iter()
        .enumerate()
        .map(|(at, &field)| text_column(field, table.rows.iter().map(|row| row[at].clone())));
    terminal.table(columns.collect(), ZONE_NAME_WIDTHS)?;
    table.rest.iter().try_for_each(|rest| write_paragraph(terminal, rest))
}

fn text_column(field: Field, cells: impl Iterator<Item = String>) -> Column {
    let title = field.title();
    match field {
        Field::Verdict => Column::labels(title, cells),
        Field::Change | Field::Time => Column::numbers(title, cells),
        // Qualified names differ at their end.
        Field::Zone => Column::text(title, Ellipsis::Start, cells),
        Field::Interval => Column::numbers(title, cells).drop_priority(1),
        Field::Base => Column::numbers(title, cells).drop_priority(2),
        Field::New => Column::numbers(title, cells).drop_priority(3),
        Field::Place => Column::labels(title, cells).drop_priority(4),
        Field::Calls => Column::numbers(title, cells).drop_priority(5),
    }
}

fn write_markdown_table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let titles: Vec<_> = table.fields.iter().map(|field| field.title()).collect();
    let rule: String =
        table.fields.iter().map(|field| if field.is_number() { "--:|" } else { "---|" }).collect();
    writeln!(out, "\n#### {}\n\n| {} |\n|{rule}", table.title, titles.join(" | "))?;
    for row in &table.rows {
        let cells = row.iter().zip(&table.fields).map(|(cell, field)| match field {
            Field::Zone | Field::Place => code_span(cell).replace('|', "\\|"),
            _ => cell.clone(),
        });
        writeln!(out, "| {} |", cells.collect::<Vec<_>>().join(" | "))?;
    }
    table.rest.iter().try_for_each(|rest| writeln!(out, "\n{rest}"))
}

/// Inside a code span, nothing becomes a link, a mention or markup.
fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let gap = if longest > 0 { " " } else { "" };
    if text.is_empty() {
        String::new()
    } else {
        format!("{fence}{gap}{}{gap}{fence}", Escaped(text))
    }
}
