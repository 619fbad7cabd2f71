//! Cuts text into words, literals, comments and punctuation marks, in one pass.

use std::ops::Range;

use super::language::Language::{self, C, Lua, Python, Rust, Unknown, Wgsl};
use super::token::Token;

/// Its spans follow one another without gaps, and never split a character.
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    language: Language,
}

impl Iterator for Lexer<'_> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.at;
        let rest = &self.text[start..];
        if rest.is_empty() {
            return None;
        }
        let (token, length) = self.first_token(rest);
        self.at += length;
        Some((token, start..self.at))
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, language: Language) -> Self {
        Self { text, at: 0, language }
    }

    /// The kind and the length of the token at the start of `rest`.
    fn first_token(&self, rest: &str) -> (Token, usize) {
        let language = self.language;
        let has_slash_comments = !matches!(language, Lua | Python);
        let line = || rest.find('\n').unwrap_or(rest.len());
        match (rest.as_bytes(), language) {
            (_, Unknown) => (Token::Plain, rest.len()),
            ([b' ' | b'\t' | b'\n', ..], _) => {
                (Token::Plain, count(rest, |byte| byte.is_ascii_whitespace()))
            }
            ([b'/', b'/', ..], _) if has_slash_comments => (Token::Comment, line()),
            ([b'/', b'*', ..], Rust | Wgsl) => (Token::Comment, nested_comment(rest)),
            ([b'/', b'*', ..], _) if has_slash_comments => (Token::Comment, through(rest, 2, "*/")),
            ([b'#', ..], Python) => (Token::Comment, line()),
            ([b'-', b'-', ..], Lua) => {
                (Token::Comment, long_bracket(&rest[2..]).map_or_else(line, |length| 2 + length))
            }
            ([b'[', ..], Lua) => {
                long_bracket(rest).map_or((Token::Plain, 1), |length| (Token::Text, length))
            }
            ([b'#', ..], _) if language.has_preprocessor() => {
                let name = 1 + count(&rest[1..], |byte| byte == b' ');
                (Token::Macro, name + count(&rest[name..], is_word))
            }
            ([b'@', ..], Python | Wgsl) => {
                (Token::Macro, 1 + count(&rest[1..], |byte| is_word(byte) || byte == b'.'))
            }
            ([b'\'', ..], Rust) => char_or_lifetime(rest),
            ([b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..], Python) => {
                (Token::Text, quoted(rest, 3, Lines::Many))
            }
            ([b'"', ..], Rust) => (Token::Text, quoted(rest, 1, Lines::Many)),
            ([b'"' | b'\'', ..], _) => (Token::Text, quoted(rest, 1, Lines::One)),
            ([b'0'..=b'9', ..], _) => (Token::Number, number(rest, language)),
            ([byte, ..], _) if is_word(*byte) => self.word(rest),
            _ => (Token::Plain, 1),
        }
    }

    fn word(&self, rest: &str) -> (Token, usize) {
        let (word, after) = rest.split_at(count(rest, is_word));
        let raw_string = match (self.language, word) {
            (Rust, "r" | "br" | "cr") => rust_raw_string(after),
            (C, "R" | "LR" | "uR" | "UR" | "u8R") => cpp_raw_string(after),
            _ => None,
        };
        if let Some(length) = raw_string {
            return (Token::Text, word.len() + length);
        }
        let is_capital = word.starts_with(|c: char| c.is_ascii_uppercase());
        let is_all_caps = word.len() > 1 && !word.bytes().any(|byte| byte.is_ascii_lowercase());
        let token = match (self.language.words().get(word), after.as_bytes()) {
            (Some(&token), _) => token,
            (_, [b'"', ..]) if word.len() <= 2 => Token::Text,
            (_, [b'!', next, ..]) if self.language == Rust && *next != b'=' => {
                return (Token::Macro, word.len() + 1);
            }
            _ if self.language == C && (is_capital && is_all_caps || is_tracy_macro(word)) => {
                Token::Macro
            }
            (_, [b'(', ..]) if !(is_capital && self.language == Rust) => Token::Function,
            _ if is_capital && !is_all_caps || self.language == C && word.ends_with("_t") => {
                Token::Type
            }
            _ => Token::Plain,
        };
        (token, word.len())
    }
}

fn is_tracy_macro(word: &str) -> bool {
    ["ZoneScoped", "ZoneNamed", "ZoneTransient", "FrameMark", "Tracy"]
        .iter()
        .any(|prefix| word.starts_with(prefix))
}

/// All of a character beyond ASCII counts, so that no span ends inside one.
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn count(text: &str, accepts: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| accepts(byte)).count()
}

/// The length up to the end of the first `closer` after `from`, or of everything.
fn through(text: &str, from: usize, closer: &str) -> usize {
    text[from..].find(closer).map_or(text.len(), |at| from + at + closer.len())
}

/// How many lines a literal may cover.
#[derive(PartialEq)]
enum Lines {
    One,
    Many,
}

/// The length of the literal that `text` opens with this many quotes.
fn quoted(text: &str, quotes: usize, lines: Lines) -> usize {
    let bytes = text.as_bytes();
    let mut at = quotes;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 2,
            b'\n' if lines == Lines::One => return at,
            _ if byte == bytes[0] && bytes[at..].starts_with(&bytes[..quotes]) => {
                return at + quotes;
            }
            _ => at += 1,
        }
    }
    text.len()
}

fn char_or_lifetime(text: &str) -> (Token, usize) {
    let mut inside = text[1..].chars();
    match (inside.next(), inside.next()) {
        (Some('\\'), _) | (_, Some('\'')) => (Token::Text, quoted(text, 1, Lines::One)),
        _ => (Token::Type, 1 + count(&text[1..], is_word)),
    }
}

fn number(text: &str, language: Language) -> usize {
    let bytes = text.as_bytes();
    let continues = |at: usize| match bytes[at..] {
        [b'.', b'0'..=b'9', ..] => bytes[at - 1] != b'.',
        [b'+' | b'-', b'0'..=b'9', ..] => bytes[at - 1] | 0x20 == b'e' && bytes[1] | 0x20 != b'x',
        [b'\'', next, ..] => language == C && next.is_ascii_hexdigit(),
        _ => is_word(bytes[at]),
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}

fn nested_comment(text: &str) -> usize {
    let mut depth = 1;
    let mut at = 2;
    while depth > 0 && at < text.len() {
        match text.as_bytes()[at..] {
            [b'/', b'*', ..] => {
                depth += 1;
                at += 2;
            }
            [b'*', b'/', ..] => {
                depth -= 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
    at
}

/// `#"..."#`
fn rust_raw_string(text: &str) -> Option<usize> {
    let (hashes, rest) = text.split_at(count(text, |byte| byte == b'#'));
    rest.starts_with('"').then(|| through(text, hashes.len() + 1, &format!("\"{hashes}")))
}

/// `"tag(...)tag"`
fn cpp_raw_string(text: &str) -> Option<usize> {
    let tag = text.strip_prefix('"')?;
    let tag = &tag[..tag.bytes().take(17).position(|byte| byte == b'(')?];
    Some(through(text, tag.len() + 2, &format!("){tag}\"")))
}

/// Lua's `[==[...]==]`
fn long_bracket(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let (level, rest) = inside.split_at(count(inside, |byte| byte == b'='));
    rest.starts_with('[').then(|| through(text, level.len() + 2, &format!("]{level}]")))
}
