//! Rust's and C++'s symbol names as they are written in source.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// A short symbol can refer back to itself until its name fills the memory.
const MAX_NAME_BYTES: usize = 4096;

/// Any other name, and one that is too long to read, stays as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    if name.len() > MAX_NAME_BYTES {
        return name.into();
    }
    // macOS adds an underscore.
    let symbol = name.strip_prefix('_').filter(|rest| rest.starts_with('_')).unwrap_or(name);
    let readable = match symbol.as_bytes() {
        [b'_', b'R', ..] => rust(symbol),
        [b'_', b'Z', ..] => rust(symbol).or_else(|| cpp(symbol)),
        _ => half_decoded_rust(name),
    };
    readable.filter(|readable| !readable.is_empty()).map_or(name.into(), Cow::Owned)
}

fn rust(symbol: &str) -> Option<String> {
    let mut name = BoundedString::default();
    write!(name, "{:#}", rustc_demangle::try_demangle(symbol).ok()?).ok()?;
    Some(name.0)
}

fn cpp(symbol: &str) -> Option<String> {
    let mut name = BoundedString::default();
    let options = cpp_demangle::DemangleOptions::new();
    cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options).ok()?;
    Some(name.0)
}

/// Rust's legacy symbols look like C++, so Tracy's demangler splits their paths and leaves the rest.
fn half_decoded_rust(name: &str) -> Option<String> {
    let without_hash = name.rsplit_once("::h").and_then(|(path, rest)| {
        let (hash, suffix) = rest.split_at_checked(16)?;
        let ends_there = suffix.is_empty() || suffix.starts_with(['.', ' ']);
        (ends_there && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(path)
    });
    let has_escapes = || ["$LT$", "$u7b$", "$u20$", "$RF$"].iter().any(|sign| name.contains(sign));
    let path = without_hash.or_else(|| has_escapes().then_some(name))?;
    let parts: String = path.split("::").map(|part| format!("{}{part}", part.len())).collect();
    rust(&format!("_ZN{parts}E")).or_else(|| Some(path.into()))
}

#[derive(Default)]
struct BoundedString(String);

impl Write for BoundedString {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

#[test]
fn symbols_are_decoded_and_other_names_kept() {
    for (symbol, name) in [
        ("_ZN4game4tick17h0123456789abcdefE", "game::tick"),
        ("_RNvCs1234_4game4tick", "game::tick"),
        ("__ZN4game4tickEi", "game::tick(int)"),
        ("_ZL4spini", "spin(int)"),
        ("game::tick::h0123456789abcdef", "game::tick"),
        ("_$LT$a..B$u20$as$u20$c..D$GT$::f::h0123456789abcdef", "<a::B as c::D>::f"),
        ("main::_$u7b$$u7b$closure$u7d$$u7d$", "main::{{closure}}"),
    ] {
        assert_eq!(demangle(symbol), name);
    }
    let deep = format!("_Z1f{}i", "P".repeat(3000));
    for name in ["", "i", "Render", "_Zone", "costs $5..$6", "a::hash", "größe", &deep] {
        assert_eq!(demangle(name), name);
    }
}
