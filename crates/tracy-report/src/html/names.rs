//! Names from a trace, as a page shows them.

use maud::html;

use crate::Escaped;

/// Function names up to this length are shown whole.
const MAX_FUNCTION_BYTES: usize = 48;
/// A longer name loses its middle. JSON has it whole.
const MAX_NAME_BYTES: usize = 300;

/// Without control characters, and of a length that a page has room for.
pub fn brief(name: &str) -> String {
    let name = Escaped(name).to_string();
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    let start = &name[..name.floor_char_boundary(MAX_NAME_BYTES / 2)];
    let end = &name[name.ceil_char_boundary(name.len() - MAX_NAME_BYTES / 2)..];
    format!("{start}…{end}")
}

/// How many bytes a name takes on the page.
pub fn html_len(name: &str) -> usize {
    html! { (brief(name)) }.0.len()
}

/// A long function name without its template arguments and parameters.
pub fn short_function(name: &str) -> String {
    if name.len() <= MAX_FUNCTION_BYTES {
        return brief(name);
    }
    let mut short = String::new();
    let mut depth = 0usize;
    // The arrow of a function type closes no bracket.
    for c in name.replace("->", "→").chars() {
        // A bracket that opens a Rust path, as in `<T as Trait>::method`, holds what matters.
        let opens = matches!(c, '<' | '(')
            && (depth > 0
                || short.ends_with(|last: char| last.is_alphanumeric() || "_>".contains(last)));
        match (depth, c) {
            (0, _) if opens => short.extend([c, '…']),
            (0, _) | (1, '>' | ')') => short.push(c),
            _ => {}
        }
        depth = if opens { depth + 1 } else { depth.saturating_sub(matches!(c, '>' | ')').into()) };
    }
    brief(&short)
}

#[test]
fn the_arrow_of_a_function_type_closes_no_bracket() {
    assert_eq!(
        short_function("in_worker<fn(rayon_core::FnContext) -> (), ((), ()), u8>"),
        "in_worker<…>"
    );
}
