//! Source files as reports show them.
//!
//! `decode` turns any bytes into lines that are safe to show. One small lexer for all languages then serves
//! both the highlighting and `blocks`, which finds how far a zone reaches. There is no parser, so code that
//! does not compile is shown too.

mod blocks;
mod decode;
mod language;
mod lexer;
#[cfg(test)]
mod tests;
mod token;

use std::ops::Range;
use std::sync::OnceLock;

use language::Language;
use lexer::Lexer;
pub use token::Token;

/// Bytes of a line that are shown. Longer lines are generated code, and would stall a browser.
const MAX_LINE_BYTES: usize = 2000;

#[derive(Debug)]
pub struct Source {
    /// Every line ends with `\n`.
    text: String,
    /// Where each line starts, and then where the text ends.
    starts: Vec<u32>,
    language: Language,
    notes: Vec<String>,
    /// Where each run of one kind starts. Like `block_ends`, it is worked out when first needed.
    runs: OnceLock<Box<[(u32, Token)]>>,
    /// For each line, the last line that a zone declared on it covers, counted from 0.
    block_ends: OnceLock<Vec<u32>>,
}

impl Source {
    /// Never fails. `path` picks the language.
    pub fn new(path: &str, bytes: &[u8]) -> Self {
        let language = Language::of(path);
        let (text, mut notes) = decode::decode(bytes, language);
        let ends = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let starts: Vec<u32> = std::iter::once(0).chain(ends).collect();
        if starts.windows(2).any(|line| (line[1] - line[0]) as usize > MAX_LINE_BYTES + 1) {
            notes.push("Very long lines are cut short.".into());
        }
        Self { text, starts, language, notes, runs: OnceLock::new(), block_ends: OnceLock::new() }
    }

    /// What was wrong with the bytes, as sentences for the reader.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn has_same_text(&self, other: &Self) -> bool {
        self.text == other.text
    }

    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// Counted from 1, without its line end, tabs kept. Empty beyond the end.
    pub fn line(&self, number: u32) -> &str {
        &self.text[self.span(number)]
    }

    /// The same line for a table's cell: without indentation or tabs.
    pub(crate) fn trimmed_line(&self, number: u32) -> String {
        self.line(number).trim().replace('\t', " ")
    }

    /// The same line in pieces, neighbours of one kind joined.
    pub fn tokens(&self, number: u32) -> Vec<(Token, &str)> {
        let runs = self.runs.get_or_init(|| {
            let mut runs = vec![(0, Token::Plain)];
            for (token, span) in Lexer::new(&self.text, self.language) {
                if runs.last().is_some_and(|&(_, last)| last != token) {
                    runs.push((span.start as u32, token));
                }
            }
            runs.into()
        });
        let Range { start: mut at, end } = self.span(number);
        let mut run = runs.partition_point(|&(start, _)| start as usize <= at) - 1;
        let mut pieces = Vec::new();
        while at < end {
            let next = runs.get(run + 1).map_or(end, |&(start, _)| end.min(start as usize));
            pieces.push((runs[run].1, &self.text[at..next]));
            at = next;
            run += 1;
        }
        pieces
    }

    /// The lines that a zone declared on this line covers. Always includes that line.
    pub fn block(&self, number: u32) -> Range<u32> {
        let ends =
            self.block_ends.get_or_init(|| blocks::ends(&self.text, &self.starts, self.language));
        let last = number.checked_sub(1).and_then(|index| ends.get(index as usize));
        number..last.map_or(number, |last| number.max(last + 1)).saturating_add(1)
    }

    fn span(&self, number: u32) -> Range<usize> {
        if number == 0 || number > self.line_count() {
            return 0..0;
        }
        let start = self.starts[number as usize - 1] as usize;
        let next = self.starts[number as usize] as usize;
        start..self.text.floor_char_boundary((next - 1).min(start + MAX_LINE_BYTES))
    }
}
