//! What the summary's tables share: the filter, the row limit and the common columns.

use std::io::{self, Write};

use anstyle::Style;

use super::options::TextOptions;
use crate::model::{Centre, Profile, Rest, Search};
use crate::terminal::{BOLD, Column, DIM, Ellipsis, HOT, Terminal, TextWidths, table_width};
use crate::units;

const MIN_TERMINAL_WIDTH: usize = 20;
const READABLE_TEXT_WIDTH: usize = 22;
/// A column that only adds detail must leave this much to each text.
const ROOMY_TEXT_WIDTH: usize = 40;
const BAR_WIDTH: usize = 8;

pub struct Printer<'a> {
    pub profile: &'a Profile,
    pub options: &'a TextOptions,
    filter: Option<Search>,
    terminal: Terminal<'a>,
}

impl<'a> Printer<'a> {
    pub fn new(profile: &'a Profile, options: &'a TextOptions, out: &'a mut dyn Write) -> Self {
        let width = options.width.max(MIN_TERMINAL_WIDTH);
        let filter = options.filter.as_deref().map(Search::new);
        Self { profile, options, filter, terminal: Terminal { out, width, color: options.color } }
    }

    pub fn paragraph(&mut self, text: &str, style: Style) -> io::Result<()> {
        self.terminal.paragraph(text, style, self.terminal.width, Ellipsis::Middle)
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        self.blank_line()?;
        self.paragraph(text, BOLD)
    }

    /// Writes a table, and then the rows that it leaves out, with their `measure` of time.
    pub fn table(
        &mut self,
        title: &str,
        columns: Vec<Column>,
        rest: Rest,
        measure: &str,
    ) -> io::Result<()> {
        let time = units::time(rest.amount);
        let share = units::percent(self.profile.share(rest.amount));
        self.list(title, columns, rest.count, &format!("{time} {measure}, {share}"))
    }

    /// Writes a table, and then how many rows it leaves out, with their `sum` if that is not empty.
    pub fn list(
        &mut self,
        title: &str,
        columns: Vec<Column>,
        more: u64,
        sum: &str,
    ) -> io::Result<()> {
        match &self.options.filter {
            Some(filter) => self.heading(&format!("{title}, matching `{filter}`"))?,
            None => self.heading(title)?,
        }
        self.columns(columns)?;
        let other = if sum.is_empty() { String::new() } else { format!(" (other: {sum})") };
        if more == 0 {
            Ok(())
        } else {
            self.paragraph(&format!("and {} more{other}", units::count(more)), DIM)
        }
    }

    /// Writes the columns that are not blank.
    pub fn columns(&mut self, mut columns: Vec<Column>) -> io::Result<()> {
        columns.retain(|column| !column.is_blank());
        let readable = READABLE_TEXT_WIDTH.max(self.terminal.width / 4);
        self.terminal.table(columns, TextWidths { readable, min: 1 })
    }

    pub fn blank_line(&mut self) -> io::Result<()> {
        writeln!(self.terminal.out)
    }

    /// How many rows the lesser tables get.
    pub fn few_rows(&self) -> usize {
        self.options.top.div_ceil(4)
    }

    /// Adds a column, unless it is blank or would crowd the others.
    pub fn add_if_room(&self, columns: &mut Vec<Column>, column: Column) {
        let is_blank = column.is_blank();
        columns.push(column);
        if is_blank || table_width(columns, ROOMY_TEXT_WIDTH) > self.terminal.width {
            columns.pop();
        }
    }

    /// Stands in for a table from which the filter took every row, unless it found single zones.
    pub fn no_match(&mut self, title: &str) -> io::Result<()> {
        if !self.profile.matches.longest.is_empty() {
            return Ok(());
        }
        let filter = self.options.filter.as_deref().unwrap_or_default();
        self.heading(&format!("{title}: none match `{filter}`"))
    }

    /// Each time as a share of the run, and as a bar beside the longest.
    pub fn share_columns(&self, times: Vec<u64>) -> [Column; 2] {
        let longest = times.iter().copied().max().unwrap_or(0).max(1);
        let percents = times.iter().map(|&ns| units::percent(self.profile.share(ns)));
        let bars = times.iter().map(|&ns| {
            let eighths = (ns as f64 / longest as f64 * (8 * BAR_WIDTH) as f64).round() as usize;
            "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
        });
        [
            Column::numbers("share", percents).drop_priority(2),
            Column::labels("", bars).style(HOT).drop_priority(7),
        ]
    }

    pub fn place(&self, centre: &Centre) -> String {
        let path = centre.file_index.map_or(&centre.file, |file| &self.profile.files[file].path);
        if centre.line == 0 { path.clone() } else { format!("{path}:{}", centre.line) }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.is_in(text))
    }

    pub fn matches_centre(&self, centre: &Centre) -> bool {
        [&centre.name, &centre.function, &self.place(centre)].iter().any(|text| self.matches(text))
    }
}

/// The end of a path tells the most.
pub fn place_column(places: impl Iterator<Item = String>) -> Column {
    Column::text("place", Ellipsis::Start, places).style(DIM)
}
