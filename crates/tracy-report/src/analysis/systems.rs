//! Finds each Bevy system's function in the user's source.
//!
//! Bevy opens every system's span on one line of its own, and names the system by its path, such as
//! `system{name="game::ai::steer"}`. Debug information has that function only if a sample hit it, so the path is
//! followed through the crate's files instead.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::files::Files;
use super::paths::is_library;
use crate::model::Centre;
use crate::source::{Source, Token};

/// Call it before any file is loaded.
pub fn move_to_their_functions(centres: &mut [Centre], files: &Files, program: &str) {
    let mut finder =
        Finder { files, program, roots: FxHashMap::default(), sources: FxHashMap::default() };
    for centre in centres.iter_mut().filter(|centre| centre.is_bevys()) {
        let Some(path) = system_path(&centre.name) else { continue };
        if let Some((file, line)) = finder.find(&path) {
            centre.span_place = Some((std::mem::replace(&mut centre.file, file), centre.line));
            centre.line = line;
        }
    }
}

/// The crate, the modules and types, and the function. A closure goes by the function around it.
fn system_path(zone_name: &str) -> Option<Vec<String>> {
    let name = zone_name.strip_prefix("system{name=")?.strip_suffix('}')?.trim_matches('"');
    let mut plain = String::new();
    let mut depth = 0usize;
    for c in name.replace("->", "").chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.checked_sub(1)?,
            _ if depth == 0 => plain.push(c),
            _ => {}
        }
    }
    let path: Vec<String> =
        plain.split("::").filter(|part| !part.starts_with('{')).map(String::from).collect();
    let is_word = |part: &String| !part.is_empty() && part.chars().all(is_in_word);
    (path.len() > 1 && path.iter().all(is_word)).then_some(path)
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

struct Finder<'a> {
    files: &'a Files,
    program: &'a str,
    /// The files with which each crate may begin.
    roots: FxHashMap<String, Vec<String>>,
    sources: FxHashMap<String, Option<Source>>,
}

impl Finder<'_> {
    fn find(&mut self, path: &[String]) -> Option<(String, u32)> {
        let [krate, scopes @ .., function] = path else { return None };
        if !self.roots.contains_key(krate) {
            let roots = self.roots_of(krate);
            self.roots.insert(krate.clone(), roots);
        }
        for root in self.roots[krate].clone() {
            let folder = &root[..root.rfind('/').map_or(0, |slash| slash + 1)];
            for depth in (0..=scopes.len()).rev() {
                let module = format!("{folder}{}", scopes[..depth].join("/"));
                let names = match depth {
                    0 => vec![root.clone()],
                    _ => vec![format!("{module}.rs"), format!("{module}/mod.rs")],
                };
                for name in names {
                    let source = self.source(&name);
                    if let Some(line) =
                        source.and_then(|text| definition(text, &scopes[depth..], function))
                    {
                        return Some((name, line));
                    }
                }
            }
        }
        None
    }

    fn source(&mut self, name: &str) -> Option<&Source> {
        self.sources.entry(name.into()).or_insert_with(|| self.files.peek(name)).as_ref()
    }

    fn roots_of(&mut self, krate: &str) -> Vec<String> {
        let files = self.files;
        let spellings = BTreeSet::from([krate.to_owned(), krate.replace('_', "-")]);
        let embedded: BTreeSet<&str> =
            files.embedded_names().filter(|name| !is_library(name)).collect();
        let mut packages = BTreeSet::from([String::new()]);
        packages.extend(
            spellings.iter().flat_map(|name| [format!("{name}/"), format!("crates/{name}/")]),
        );
        packages.extend(
            embedded.iter().filter_map(|name| Some(name[..name.rfind("src/")?].to_owned())),
        );

        let is_program = self.program.trim_end_matches(".exe").replace('-', "_") == krate;
        let mut roots = Vec::new();
        for package in &packages {
            let is_named = match self.source(&format!("{package}Cargo.toml")) {
                Some(manifest) => declares_name(manifest, &spellings),
                // Away from its project, a trace has only the files that were sampled.
                None => {
                    is_program
                        || spellings.iter().any(|name| package.ends_with(&format!("{name}/")))
                }
            };
            if is_named {
                roots.extend(["lib", "main"].map(|stem| format!("{package}src/{stem}.rs")));
            }
            for name in spellings.iter().filter(|_| is_program) {
                for folder in ["src/bin", "examples"] {
                    roots.extend(
                        [".rs", "/main.rs"].map(|end| format!("{package}{folder}/{name}{end}")),
                    );
                }
            }
        }
        // An example may lie anywhere.
        let is_its_own =
            |path: &&str| spellings.iter().any(|name| path.ends_with(&format!("/{name}.rs")));
        roots.extend(
            embedded.into_iter().filter(|path| is_program && is_its_own(path)).map(String::from),
        );
        roots
    }
}

/// Whether a manifest gives a package or a target one of these names.
fn declares_name(manifest: &Source, names: &BTreeSet<String>) -> bool {
    (1..=manifest.line_count()).filter_map(|number| manifest.line(number).split_once('=')).any(
        |(key, value)| {
            key.trim() == "name"
                && value.split(['"', '\'']).nth(1).is_some_and(|name| names.contains(name))
        },
    )
}

/// The line that defines a function inside these modules, types and functions.
fn definition(source: &Source, scopes: &[String], function: &str) -> Option<u32> {
    let defines = |&number: &u32| {
        source.line(number).contains(function)
            && words(source, number).windows(2).any(|pair| pair == ["fn", function])
    };
    (1..=source.line_count()).filter(defines).find(|&number| {
        let around = heads_around(source, number);
        around.len() == scopes.len()
            && around
                .iter()
                .rev()
                .zip(scopes)
                .all(|(&head, scope)| words(source, head).contains(&&**scope))
    })
}

/// The words of a line's code.
fn words(source: &Source, number: u32) -> Vec<&str> {
    let code = source
        .tokens(number)
        .into_iter()
        .filter(|(token, _)| !matches!(token, Token::Comment | Token::Text));
    code.flat_map(|(_, text)| text.split(|c| !is_in_word(c)))
        .filter(|word| !word.is_empty())
        .collect()
}

/// The lines that open the modules, types and functions around a line, innermost first. Indentation tells.
fn heads_around(source: &Source, number: u32) -> Vec<u32> {
    let indent_of = |number| source.line(number).len() - source.line(number).trim_start().len();
    let mut indent = indent_of(number);
    let mut heads = Vec::new();
    for above in (1..number).rev() {
        let is_head = || {
            words(source, above).iter().any(|word| ["mod", "impl", "trait", "fn"].contains(word))
        };
        if indent_of(above) < indent && is_head() {
            indent = indent_of(above);
            heads.push(above);
        }
    }
    heads
}
