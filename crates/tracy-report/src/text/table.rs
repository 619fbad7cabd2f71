//! Tables that fit a terminal.

use std::io::{self, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::Escaped;

const GAP: usize = 2;
/// Figures are left out before a column of text gets narrower than this.
const READABLE_WIDTH: usize = 22;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Figure,
    Bar,
    /// Loses its middle when it is too long.
    Name,
    /// Loses its start.
    Place,
    /// Loses its end.
    Prose,
}

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Bold,
    Dim,
    Hot,
}

pub struct Column {
    title: &'static str,
    kind: Kind,
    /// Higher ranks are left out first, and 0 never is.
    rank: u8,
    cells: Vec<String>,
    width: usize,
}

impl Column {
    pub fn new(
        title: &'static str,
        kind: Kind,
        rank: u8,
        cells: impl Iterator<Item = String>,
    ) -> Self {
        let cells: Vec<_> = cells.map(|cell| Escaped(&cell).to_string()).collect();
        let widest = cells.iter().map(|cell| cell.width()).max().filter(|&width| width > 0);
        Self { title, kind, rank, cells, width: widest.map_or(0, |width| width.max(title.len())) }
    }

    fn is_text(&self) -> bool {
        !matches!(self.kind, Kind::Figure | Kind::Bar)
    }
}

pub struct Screen<'a> {
    pub out: &'a mut dyn Write,
    pub width: usize,
    pub color: bool,
}

impl Screen<'_> {
    /// Writes a sentence, on as many lines as it takes.
    pub fn say(&mut self, style: Style, text: &str) -> io::Result<()> {
        let mut line = String::new();
        for word in Escaped(text).to_string().split(' ') {
            if !line.is_empty() && line.width() + 1 + word.width() > self.width {
                writeln!(self.out, "{}", self.paint(style, &std::mem::take(&mut line)))?;
            }
            line.extend((!line.is_empty()).then_some(' '));
            line.push_str(&shorten(word, self.width, Kind::Name));
        }
        writeln!(self.out, "{}", self.paint(style, &line))
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out)?;
        self.say(Style::Bold, text)
    }

    /// Empty columns are left out.
    pub fn table(&mut self, mut columns: Vec<Column>) -> io::Result<()> {
        columns.retain(|column| column.width > 0);
        fit(&mut columns, self.width);
        self.row(&columns, None)?;
        let rows = columns.first().map_or(0, |column| column.cells.len());
        (0..rows).try_for_each(|row| self.row(&columns, Some(row)))
    }

    fn row(&mut self, columns: &[Column], row: Option<usize>) -> io::Result<()> {
        let mut line = String::new();
        for column in columns {
            let text = row.map_or(column.title, |row| &column.cells[row]);
            let text = shorten(text, column.width, column.kind);
            let style = match (row, column.kind) {
                (None, _) | (_, Kind::Place) => Style::Dim,
                (_, Kind::Bar) => Style::Hot,
                _ => Style::Plain,
            };
            let room = column.width.saturating_sub(text.width());
            let before = if column.kind == Kind::Figure { room } else { 0 };
            let (text, after) = (self.paint(style, &text), room - before + GAP);
            line.push_str(&format!("{:before$}{text}{:after$}", "", ""));
        }
        writeln!(self.out, "{}", line.trim_end())
    }

    fn paint(&self, style: Style, text: &str) -> String {
        let code = match style {
            Style::Plain => return text.into(),
            _ if !self.color || text.is_empty() => return text.into(),
            Style::Bold => 1,
            Style::Dim => 2,
            Style::Hot => 33,
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

/// Leaves out columns until the text is readable, then narrows the widest texts alike.
fn fit(columns: &mut Vec<Column>, width: usize) {
    let needed = |columns: &[Column], limit: usize| {
        let widths =
            columns.iter().map(|c| GAP + if c.is_text() { c.width.min(limit) } else { c.width });
        widths.sum::<usize>().saturating_sub(GAP)
    };
    while needed(columns, READABLE_WIDTH.max(width / 4)) > width {
        let optional = (0..columns.len()).filter(|&at| columns[at].rank > 0);
        let Some(least_needed) = optional.max_by_key(|&at| columns[at].rank) else { break };
        columns.remove(least_needed);
    }
    let widest = columns.iter().map(|column| column.width).max().unwrap_or(0).min(width);
    let limit = (1..=widest).rfind(|&limit| needed(columns, limit) <= width).unwrap_or(1);
    for column in columns.iter_mut().filter(|column| column.is_text()) {
        column.width = column.width.min(limit);
    }
}

fn shorten(text: &str, width: usize, kind: Kind) -> String {
    fn take(characters: impl Iterator<Item = char>, mut room: usize) -> usize {
        // A variation selector widens the character before it.
        let cells = |c: char| if c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
        let fitting = characters
            .take_while(|&c| room.checked_sub(cells(c)).inspect(|&left| room = left).is_some());
        fitting.map(char::len_utf8).sum()
    }
    if text.width() <= width {
        return text.into();
    }
    let room = width.saturating_sub(1);
    let head = match kind {
        Kind::Place => 0,
        Kind::Name => room / 2,
        _ => room,
    };
    let (head, tail) = (take(text.chars(), head), take(text.chars().rev(), room - head));
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
}
