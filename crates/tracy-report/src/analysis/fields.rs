//! The fields of spans, as `tracing` writes them into a zone's name or its text: `request{id=7 user="a b"}`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashSet;

const MAX_FIELDS: usize = 40;
/// Enough to tell an id from a kind.
const MAX_VALUES: usize = 2_000;

/// The names and the values of a zone's fields. A string loses its quotes.
pub fn of_zone<'a>(name: &'a str, text: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let in_name = name.split_once('{').and_then(|(_, fields)| fields.strip_suffix('}'));
    in_name.into_iter().chain(text.lines()).flat_map(pairs)
}

fn pairs(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        while key_of(rest).is_none() {
            rest = rest.get(end_of_value(rest) + 1..)?;
        }
        let key = key_of(rest)?;
        let after = &rest[key.len() + 1..];
        let (value, next) = after.split_at(end_of_value(after));
        rest = next.get(1..).unwrap_or_default();
        let value = value.trim_end_matches(',');
        Some((
            key,
            value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value),
        ))
    })
}

fn key_of(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_.-".contains(c))?;
    (end > 0 && text[end..].starts_with('=')).then(|| &text[..end])
}

/// A value may hold spaces, so it ends at the space before the next key that is outside quotes and brackets.
fn end_of_value(text: &str) -> usize {
    let mut depth = 0usize;
    let mut is_quoted = false;
    let mut is_escaped = false;
    for (at, c) in text.char_indices() {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' if is_quoted => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '{' | '(' | '[' => depth += 1,
            '}' | ')' | ']' => depth = depth.saturating_sub(1),
            ' ' if depth == 0 && key_of(&text[at + 1..]).is_some() => return at,
            _ => {}
        }
    }
    text.len()
}

/// Which fields there are, and how many values each has.
#[derive(Default)]
pub struct Census {
    values: BTreeMap<String, FxHashSet<u64>>,
    /// Those that were in a name, as a span's are.
    of_spans: FxHashSet<String>,
}

impl Census {
    pub fn add(&mut self, name: &str, text: &str) {
        for (field, value) in of_zone(name, text) {
            if !self.values.contains_key(field) && self.values.len() < MAX_FIELDS {
                self.values.insert(field.into(), FxHashSet::default());
            }
            if let Some(values) =
                self.values.get_mut(field).filter(|values| values.len() < MAX_VALUES)
            {
                values.insert(hash(value));
                if text.is_empty() && !self.of_spans.contains(field) {
                    self.of_spans.insert(field.into());
                }
            }
        }
    }

    pub fn fields(&self) -> Vec<String> {
        self.values.keys().cloned().collect()
    }

    /// The field that is the most likely to tell requests apart.
    pub fn best(&self) -> Option<String> {
        let varied = self.values.iter().filter(|(field, values)| {
            values.len() > 1 && (is_id(field) || self.of_spans.contains(*field))
        });
        let best = varied.min_by_key(|(field, values)| Reverse((is_id(field), values.len())));
        best.map(|(field, _)| field.clone())
    }
}

/// Values go by this. Even among a hundred million, two are unlikely to share it.
pub fn hash(value: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn is_id(field: &str) -> bool {
    field == "id"
        || ["_id", ".id", "-id", "Id", "ID", "uuid"].iter().any(|end| field.ends_with(end))
}

#[test]
fn values_keep_their_spaces_quotes_and_brackets() {
    let name = r#"request{id=7 user="a b=c \" d" at=Point { x=1 y: 2 } path=/a b http.id=9}"#;
    assert_eq!(
        Vec::from_iter(of_zone(name, "retrying now try=2, key=é\nrock.png")),
        [
            ("id", "7"),
            ("user", r#"a b=c \" d"#),
            ("at", "Point { x=1 y: 2 }"),
            ("path", "/a b"),
            ("http.id", "9"),
            ("try", "2"),
            ("key", "é"),
        ]
    );
}
