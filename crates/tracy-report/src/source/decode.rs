//! From any bytes to text that is safe to show, with the lines that the compiler counted.

use super::language::Language;

const LARGEST_FILE: usize = 8_000_000;

/// The text, in which every line ends with `\n`, and notes for the reader.
pub fn decode(bytes: &[u8], language: Language) -> (String, Vec<String>) {
    let mut notes = Vec::new();
    if bytes.len() > LARGEST_FILE {
        notes.push(format!("Only the first {} MB are shown.", LARGEST_FILE / 1_000_000));
    }
    let (raw, encoding) = characters(&bytes[..bytes.len().min(LARGEST_FILE)]);
    if is_binary(&raw) {
        return (String::new(), vec!["This file is not text, so it is not shown.".into()]);
    }
    notes.extend(encoding.map(Into::into));

    // C compilers end a line at a lone CR, and rustc does not.
    let cr_ends_lines = language != Language::Rust || !raw.contains('\n');
    let (mut text, mut has_hidden) = (String::with_capacity(raw.len() + 1), false);
    let mut rest = raw.strip_prefix('\u{feff}').unwrap_or(&raw).chars().peekable();
    while let Some(c) = rest.next() {
        match c {
            '\r' if rest.peek() == Some(&'\n') => {}
            '\r' if cr_ends_lines => text.push('\n'),
            '\n' | '\t' | ' '..='~' => text.push(c),
            '\0'..='\x1f' => {
                has_hidden = true;
                text.extend(char::from_u32(0x2400 + c as u32));
            }
            _ if crate::text::is_control_or_bidi(c) || matches!(c, '\u{200b}' | '\u{feff}') => {
                has_hidden = true;
                text.push_str(&format!("‹U+{:04X}›", c as u32));
            }
            _ => text.push(c),
        }
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    if has_hidden {
        notes.push("Control and text-direction characters are shown as symbols.".into());
    }
    (text, notes)
}

fn characters(bytes: &[u8]) -> (String, Option<&'static str>) {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        (String::from_utf16_lossy(&units), Some("This file was read as UTF-16."))
    };
    match bytes {
        [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => return utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] => return utf16(u16::from_be_bytes),
        _ => {}
    }
    if let Ok(text) = str::from_utf8(bytes) {
        (text.into(), None)
    } else if bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii()) {
        let note = "This file is not valid UTF-8. Bytes that could not be read are shown as �.";
        (String::from_utf8_lossy(bytes).into(), Some(note))
    } else {
        let note = "This file is not UTF-8. It was read as Latin-1, so some letters may be wrong.";
        (bytes.iter().copied().map(char::from).collect(), Some(note))
    }
}

/// A stray NUL in a source file is shown; many control characters mean that it is none.
fn is_binary(text: &str) -> bool {
    let head = &text.as_bytes()[..text.len().min(8000)];
    let controls = head.iter().filter(|byte| **byte < b' ' && !byte.is_ascii_whitespace()).count();
    head.contains(&0) && controls > 2 + head.len() / 50
}
