//! Follows what each module mentions to the file that defines it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::imports::parse::{Crate, Module, Segments};

/// For each file and each other file that it uses, one name that shows it.
pub type Dependencies = BTreeMap<(PathBuf, PathBuf), String>;

enum Target<'a> {
    Module(Segments),
    Item { file: &'a Path, name: String },
}

/// A module and a function can share a name. Only a path's last segment can be the function.
#[derive(Clone, Copy, PartialEq)]
enum Prefer {
    Module,
    Item,
}

pub fn dependencies(parsed: &Crate) -> Dependencies {
    let mut found = Dependencies::new();
    for (name, module) in &parsed.modules {
        let mut add = |file: &Path, item: &str| {
            if file != module.file {
                found.entry((module.file.clone(), file.into())).or_insert(item.into());
            }
        };
        for path in &module.mentions {
            if let Some((file, item)) = definition(parsed, name, path) {
                add(file, &item);
            }
        }
        for called in &module.macro_calls {
            parsed.macros.get(called).inspect(|file| add(file, called));
        }
    }
    add_method_calls(parsed, &mut found);
    found
}

/// Where a type's methods are spread over files, adds the calls among those files and the type's own.
fn add_method_calls(parsed: &Crate, found: &mut Dependencies) {
    let mut blocks: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, module) in &parsed.modules {
        for (path, methods) in &module.methods {
            if let Some(owner) = definition(parsed, name, path) {
                blocks.entry(owner).or_default().push((&module.file, methods));
            }
        }
    }
    for ((home, owner), blocks) in blocks {
        let is_part = |file: &Path| file == home || blocks.iter().any(|block| block.0 == file);
        for caller in parsed.modules.values().filter(|module| is_part(&module.file)) {
            for (file, methods) in blocks.iter().filter(|block| *block.0 != caller.file) {
                if let Some(method) = methods.iter().find(|method| calls(caller, &owner, method)) {
                    let files = (caller.file.clone(), file.to_path_buf());
                    found.entry(files).or_insert(format!("{owner}::{method}"));
                }
            }
        }
    }
}

fn calls(module: &Module, owner: &str, method: &str) -> bool {
    let is_own = module.methods.values().any(|methods| methods.contains(method));
    let by_path = |prefix: &str| module.mentions.contains(&vec![prefix.into(), method.into()]);
    by_path(owner) || (!is_own && (by_path("Self") || module.method_calls.contains(method)))
}

/// The file and the name of the item that `path` means in `module`, if it is in this crate.
fn definition<'a>(
    parsed: &'a Crate,
    module: &[String],
    path: &[String],
) -> Option<(&'a Path, String)> {
    match (Resolver { parsed, open: Vec::new() }).resolve(module, path, Prefer::Item)? {
        Target::Item { file, name } => Some((file, name)),
        Target::Module(_) => None,
    }
}

struct Resolver<'a> {
    parsed: &'a Crate,
    /// The look-ups in progress, since imports can lead back to themselves.
    open: Vec<(Segments, String, Prefer)>,
}

impl<'a> Resolver<'a> {
    fn resolve(
        &mut self,
        module: &[String],
        path: &[String],
        prefer: Prefer,
    ) -> Option<Target<'a>> {
        let mut current = module.to_vec();
        for (position, segment) in path.iter().enumerate() {
            let prefer = if position + 1 == path.len() { prefer } else { Prefer::Module };
            match segment.as_str() {
                "crate" => current.clear(),
                "self" => {}
                "super" => drop(current.pop()),
                name => match self.look_up(&current, name, prefer)? {
                    Target::Module(next) => current = next,
                    item => return Some(item),
                },
            }
        }
        Some(Target::Module(current))
    }

    fn look_up(&mut self, module: &[String], name: &str, prefer: Prefer) -> Option<Target<'a>> {
        let key = (module.to_vec(), name.to_owned(), prefer);
        if self.open.contains(&key) {
            return None;
        }
        self.open.push(key);
        let target = self.search(module, name, prefer);
        self.open.pop();
        target
    }

    fn search(&mut self, module: &[String], name: &str, prefer: Prefer) -> Option<Target<'a>> {
        let contents = &self.parsed.modules[module];
        let item = Target::Item { file: &contents.file, name: name.into() };
        let child = [module, &[name.to_owned()]].concat();
        let child = self.parsed.modules.contains_key(&child).then_some(Target::Module(child));
        if prefer == Prefer::Module && child.is_some() {
            return child;
        }
        // A function cannot start a longer path, but a type can.
        let is_type = name.starts_with(char::is_uppercase);
        if contents.definitions.contains(name) && (prefer == Prefer::Item || is_type) {
            return Some(item);
        }
        if let Some(path) = contents.imports.get(name) {
            return self.resolve(module, path, prefer);
        }
        let in_glob = |glob: &Segments| match self.resolve(module, glob, Prefer::Module)? {
            Target::Module(source) => self.look_up(&source, name, prefer),
            Target::Item { .. } => None,
        };
        let from_macro = contents.macro_arguments.contains(name).then_some(item);
        child.or_else(|| contents.globs.iter().find_map(in_glob)).or(from_macro)
    }
}
