//! The one CSV writer, for reports and for the `tracy-csvexport` shim.
//!
//! `csv-core` quotes the fields. The rows are put together here, as the `csv` crate's writer has a one-byte
//! separator and one quoting rule for all columns: `tracy-csvexport -s` takes any text, and a report always
//! quotes its names and never its numbers.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use crate::escape::Escaped;

/// Writes rows that end in `\n`.
pub struct CsvWriter<'a> {
    out: &'a mut dyn Write,
    separator: &'a str,
    /// Knows which bytes need quotes, apart from the separator.
    rules: csv_core::Writer,
    is_row_start: bool,
    /// Buffers for one field, which are reused.
    text: String,
    quoted: Vec<u8>,
}

impl<'a> CsvWriter<'a> {
    /// `separator` must not be empty, and must hold no quote and no line break.
    pub fn new(out: &'a mut dyn Write, separator: &'a str) -> Self {
        let rules = csv_core::WriterBuilder::new().delimiter(b'\n').build();
        Self { out, separator, rules, is_row_start: true, text: String::new(), quoted: Vec::new() }
    }

    /// Writes a value as it is, in quotes if it needs them.
    pub fn field(&mut self, value: impl Display) -> io::Result<()> {
        self.start_field(value)?;
        if self.text.contains(self.separator) || self.rules.should_quote(self.text.as_bytes()) {
            self.write_quoted()
        } else {
            self.out.write_all(self.text.as_bytes())
        }
    }

    /// Writes untrusted text in quotes, so that it can act neither on a terminal nor as a formula.
    pub fn guarded_text(&mut self, text: &str) -> io::Result<()> {
        self.start_field(Escaped(text))?;
        // Quotes do not stop a spreadsheet from running a formula, but an apostrophe does.
        if self.text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
            self.text.insert(0, '\'');
        }
        self.write_quoted()
    }

    /// Writes the row's remaining values with [`Self::field`], and ends it.
    pub fn row(&mut self, values: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
        values.into_iter().try_for_each(|value| self.field(value))?;
        self.is_row_start = true;
        self.out.write_all(b"\n")
    }

    fn start_field(&mut self, value: impl Display) -> io::Result<()> {
        if !self.is_row_start {
            self.out.write_all(self.separator.as_bytes())?;
        }
        self.is_row_start = false;
        self.text.clear();
        write!(self.text, "{value}").map_err(io::Error::other)
    }

    fn write_quoted(&mut self) -> io::Result<()> {
        // Enough room even if every byte is a quote.
        self.quoted.resize(2 * self.text.len(), 0);
        let (.., length) =
            csv_core::quote(self.text.as_bytes(), &mut self.quoted, b'"', b'"', true);
        [b"\"", &self.quoted[..length], b"\""]
            .into_iter()
            .try_for_each(|part| self.out.write_all(part))
    }
}

#[test]
fn fields_are_quoted_for_any_separator_and_formulas_are_guarded() {
    let mut out = Vec::new();
    let mut csv = CsvWriter::new(&mut out, "→|");
    csv.row(["a,b|", "a→|b", "\"\"", "a\r", "a\n", "", "=1"]).unwrap();
    for text in [" =1", "", "\"\n"] {
        csv.guarded_text(text).unwrap();
    }
    csv.row([-1]).unwrap();
    let expected = concat!(
        "a,b|→|\"a→|b\"→|\"\"\"\"\"\"→|\"a\r\"→|\"a\n\"→|→|=1\n",
        r#""' =1"→|""→|"""\n"→|-1"#,
        "\n"
    );
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}
