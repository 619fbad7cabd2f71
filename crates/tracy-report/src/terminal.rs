//! Tables and paragraphs that fit a terminal, for the summary and for comparisons.
//!
//! A table that is too wide first loses its optional columns, until enough of each text would show. Then its
//! texts are shortened with an ellipsis. Numbers are never shortened. All text is escaped here.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::escape::Escaped;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const HOT: Style = AnsiColor::Yellow.on_default();

const COLUMN_GAP: usize = 2;

/// Which part of a text is left out when it is too long.
#[derive(Clone, Copy, PartialEq)]
pub enum Ellipsis {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Numbers,
    Labels,
    Text(Ellipsis),
}

pub struct Column {
    title: &'static str,
    content: Content,
    style: Style,
    /// Columns with a higher one are left out first, and one with 0 never is.
    drop_priority: u8,
    cells: Vec<String>,
    width: usize,
}

impl Column {
    /// Aligned to the right.
    pub fn numbers(title: &'static str, cells: impl Iterator<Item = String>) -> Self {
        Self::new(title, Content::Numbers, cells)
    }

    /// Aligned to the left, and never shortened.
    pub fn labels(title: &'static str, cells: impl Iterator<Item = String>) -> Self {
        Self::new(title, Content::Labels, cells)
    }

    /// Aligned to the left, and shortened to fit.
    pub fn text(
        title: &'static str,
        ellipsis: Ellipsis,
        cells: impl Iterator<Item = String>,
    ) -> Self {
        Self::new(title, Content::Text(ellipsis), cells)
    }

    fn new(title: &'static str, content: Content, cells: impl Iterator<Item = String>) -> Self {
        let cells: Vec<_> = cells.map(|cell| Escaped(&cell).to_string()).collect();
        let width = cells.iter().map(|cell| cell.width()).fold(title.width(), usize::max);
        Self { title, content, style: PLAIN, drop_priority: 0, cells, width }
    }

    /// Lets a narrow table leave this column out, before those with a lower priority.
    pub fn drop_priority(self, drop_priority: u8) -> Self {
        Self { drop_priority, ..self }
    }

    pub fn style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.width() == 0)
    }

    fn width_within(&self, text_limit: usize) -> usize {
        match self.content {
            Content::Text(_) => self.width.min(text_limit),
            Content::Numbers | Content::Labels => self.width,
        }
    }
}

/// How narrow a table's text columns may get.
#[derive(Clone, Copy)]
pub struct TextWidths {
    /// Optional columns are left out before a text gets narrower than this.
    pub readable: usize,
    /// The table overflows the terminal before a text gets narrower than this.
    pub min: usize,
}

pub struct Terminal<'a> {
    pub out: &'a mut dyn Write,
    pub width: usize,
    pub color: bool,
}

impl Terminal<'_> {
    /// Writes text on lines of at most `line_width`. A word that is wider than the terminal is shortened.
    pub fn paragraph(
        &mut self,
        text: &str,
        style: Style,
        line_width: usize,
        ellipsis: Ellipsis,
    ) -> io::Result<()> {
        let text = Escaped(text).to_string();
        let words: Vec<_> =
            text.split(' ').map(|word| shorten(word, self.width, ellipsis)).collect();
        // Every choice is named, as the defaults change with the crate's features.
        let options = textwrap::Options::new(line_width)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        for line in textwrap::wrap(&words.join(" "), options) {
            writeln!(self.out, "{}", self.styled(&line, style))?;
        }
        Ok(())
    }

    pub fn table(&mut self, mut columns: Vec<Column>, text_widths: TextWidths) -> io::Result<()> {
        drop_optional_columns(&mut columns, self.width, text_widths.readable);
        narrow_texts(&mut columns, self.width, text_widths.min);
        let heading = columns.iter().map(|column| self.cell(column, column.title, DIM));
        self.line(heading.collect())?;
        for row in 0..columns.first().map_or(0, |column| column.cells.len()) {
            let cells =
                columns.iter().map(|column| self.cell(column, &column.cells[row], column.style));
            self.line(cells.collect())?;
        }
        Ok(())
    }

    fn line(&mut self, cells: Vec<String>) -> io::Result<()> {
        writeln!(self.out, "{}", cells.join(&" ".repeat(COLUMN_GAP)).trim_end())
    }

    /// The text, shortened or padded to the column's width.
    fn cell(&self, column: &Column, text: &str, style: Style) -> String {
        let text = match column.content {
            Content::Text(ellipsis) => shorten(text, column.width, ellipsis),
            Content::Numbers | Content::Labels => text.into(),
        };
        let padding = " ".repeat(column.width.saturating_sub(text.width()));
        let text = self.styled(&text, style);
        if column.content == Content::Numbers { padding + &text } else { text + &padding }
    }

    fn styled(&self, text: &str, style: Style) -> String {
        if self.color && !text.is_empty() { format!("{style}{text}{style:#}") } else { text.into() }
    }
}

/// With no text wider than `text_limit`.
pub fn table_width(columns: &[Column], text_limit: usize) -> usize {
    let widths = columns.iter().map(|column| column.width_within(text_limit) + COLUMN_GAP);
    widths.sum::<usize>().saturating_sub(COLUMN_GAP)
}

fn drop_optional_columns(columns: &mut Vec<Column>, width: usize, readable_width: usize) {
    while table_width(columns, readable_width) > width {
        let optional = (0..columns.len()).filter(|&at| columns[at].drop_priority > 0);
        let Some(first_to_go) = optional.max_by_key(|&at| columns[at].drop_priority) else { break };
        columns.remove(first_to_go);
    }
}

/// Gives all texts the same limit: the largest with which the table fits.
fn narrow_texts(columns: &mut [Column], width: usize, min_width: usize) {
    let widest = columns.iter().map(|column| column.width).max().unwrap_or(0).min(width);
    let fitting = (min_width..=widest).rfind(|&limit| table_width(columns, limit) <= width);
    for column in columns {
        column.width = column.width_within(fitting.unwrap_or(min_width));
    }
}

pub fn shorten(text: &str, width: usize, ellipsis: Ellipsis) -> String {
    if text.width() <= width {
        return text.into();
    }
    let room = width.saturating_sub(1);
    let head_width = match ellipsis {
        Ellipsis::Start => 0,
        Ellipsis::Middle => room / 2,
        Ellipsis::End => room,
    };
    let head = bytes_that_fit(text.chars(), head_width);
    let tail = bytes_that_fit(text.chars().rev(), room - head_width);
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
}

fn bytes_that_fit(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut bytes = 0;
    let mut used = 0;
    for c in characters {
        // A variation selector widens the character before it.
        used += if c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
        if used > width {
            break;
        }
        bytes += c.len_utf8();
    }
    bytes
}
