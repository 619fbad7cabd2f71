//! From any bytes to text that is safe to show, with the lines that the compiler counted.

use encoding_rs::UTF_8;

use super::language::Language;
use crate::escape::is_control_or_bidi;

const MAX_FILE_BYTES: usize = 8_000_000;
const NOT_TEXT_NOTE: &str = "This file is not text, or it is UTF-16 without a byte-order mark, so it \
    is not shown. Save it as UTF-8.";
const CONTROLS_NOTE: &str = "Control and text-direction characters are shown as symbols.";

/// The text, in which every line ends with `\n`, and notes for the reader.
pub fn decode(bytes: &[u8], language: Language) -> (String, Vec<String>) {
    // A byte-order mark overrides UTF-8.
    let (raw, encoding, has_errors) = UTF_8.decode(&bytes[..bytes.len().min(MAX_FILE_BYTES)]);
    if is_binary(&raw) {
        return (String::new(), vec![NOT_TEXT_NOTE.into()]);
    }
    let mut notes = Vec::new();
    if bytes.len() > MAX_FILE_BYTES {
        notes.push(format!("Only the first {} MB are shown.", MAX_FILE_BYTES / 1_000_000));
    }
    if has_errors {
        notes.push(format!(
            "This file is not valid {}. Bytes that could not be read are shown as �. Save it as UTF-8.",
            encoding.name()
        ));
    } else if encoding != UTF_8 {
        notes.push("This file was read as UTF-16.".into());
    }
    let text = with_line_feeds(&raw, language);
    if !text.contains(is_invisible) {
        return (text, notes);
    }
    notes.push(CONTROLS_NOTE.into());
    (with_symbols(&text), notes)
}

/// Ends every line with `\n`.
fn with_line_feeds(raw: &str, language: Language) -> String {
    let mut text = raw.replace("\r\n", "\n");
    // C compilers end a line at a CR alone, and rustc does not.
    if language != Language::Rust || !raw.contains('\n') {
        text = text.replace('\r', "\n");
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

fn is_invisible(c: char) -> bool {
    !matches!(c, '\n' | '\t') && (is_control_or_bidi(c) || matches!(c, '\u{200b}' | '\u{feff}'))
}

/// Replaces each invisible character with a symbol.
fn with_symbols(text: &str) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !is_invisible(c) => shown.push(c),
            '\0'..='\x1f' => shown.extend(char::from_u32(CONTROL_PICTURES + c as u32)),
            _ => shown.push_str(&format!("‹U+{:04X}›", c as u32)),
        }
    }
    shown
}

/// A stray NUL in a source file is shown. With many control characters, it is no source file.
fn is_binary(text: &str) -> bool {
    let head = &text.as_bytes()[..text.len().min(8000)];
    let controls = head.iter().filter(|byte| **byte < b' ' && !byte.is_ascii_whitespace()).count();
    head.contains(&0) && controls > 2 + head.len() / 50
}
