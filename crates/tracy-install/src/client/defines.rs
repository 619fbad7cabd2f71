//! The preprocessor options that the client is compiled with.

use std::collections::BTreeMap;

/// On unless `--undefine` drops them: a private client that also starts without an invariant TSC.
pub const OPTIONAL: [&str; 4] = [
    "TRACY_ONLY_LOCALHOST",
    "TRACY_NO_BROADCAST",
    "TRACY_NO_CONTEXT_SWITCH",
    "TRACY_TIMER_FALLBACK",
];

/// Checks one `NAME` or `NAME=VALUE`.
pub fn parse(text: &str) -> Result<String, &'static str> {
    let name = define_name(text);
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier || text.contains(char::is_control) || text.contains("${") {
        return Err("expected NAME or NAME=VALUE, such as TRACY_FIBERS");
    }
    Ok(text.to_owned())
}

fn define_name(define: &str) -> &str {
    define.split_once('=').map_or(define, |(name, _)| name)
}

/// The defaults without `removed`, and `added`, sorted by name. The last value of a name wins.
pub fn resolve(added: &[String], removed: &[String]) -> Vec<String> {
    let defaults = OPTIONAL.into_iter().filter(|&name| !removed.iter().any(|other| other == name));
    let all = defaults.chain(["TRACY_ENABLE"]).chain(added.iter().map(String::as_str));
    let by_name: BTreeMap<_, _> = all.map(|define| (define_name(define), define)).collect();
    by_name.into_values().map(String::from).collect()
}

/// The flags of `install` that give `defines`.
pub fn as_flags(defines: &[String]) -> Vec<(&'static str, String)> {
    let defaults = resolve(&[], &[]);
    let added = defines.iter().filter(|define| !defaults.contains(define));
    let dropped = OPTIONAL
        .into_iter()
        .filter(|&name| defines.iter().all(|define| define_name(define) != name));
    let added = added.map(|define| ("--define", define.clone()));
    added.chain(dropped.map(|name| ("--undefine", name.to_owned()))).collect()
}

/// The names that look like Tracy's and are in none of `files`, as after a typing mistake.
pub(super) fn unknown<'a>(
    defines: &[String],
    files: impl Iterator<Item = &'a Vec<u8>>,
) -> Vec<String> {
    let names = defines.iter().map(|define| define_name(define));
    let mut names: Vec<_> = names.filter(|name| name.starts_with("TRACY_")).collect();
    for file in files {
        let text = String::from_utf8_lossy(file);
        names.retain(|name| {
            !text.split(|c: char| c != '_' && !c.is_ascii_alphanumeric()).any(|word| word == *name)
        });
    }
    names.into_iter().map(String::from).collect()
}
