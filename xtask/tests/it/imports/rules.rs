//! Finds circles and breaches of a layer order among a crate's dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::imports::resolve::Dependencies;

/// The files and folders that are side by side in one folder, and a reason for each use among them.
/// The folder's own `mod.rs` or `lib.rs` has the empty name.
type Siblings = BTreeMap<(String, String), String>;

/// `a/mod.rs` and `a.rs` are both `["a"]`, and the crate's root is empty.
fn module_path(file: &Path) -> Vec<String> {
    let stem = file.with_extension("");
    let mut parts: Vec<String> = stem.iter().map(|part| part.to_string_lossy().into()).collect();
    if parts == ["lib"] || parts == ["main"] || parts.last().is_some_and(|last| last == "mod") {
        parts.pop();
    }
    parts
}

fn reason(from: &Path, to: &Path, name: &str) -> String {
    format!("{} uses `{name}` of {}", from.display(), to.display()).replace('\\', "/")
}

/// Describes each circle. A circle of files shows among the siblings of the folder that holds them all.
pub fn circles(dependencies: &Dependencies) -> Vec<String> {
    let mut folders: BTreeMap<Vec<String>, Siblings> = BTreeMap::new();
    for ((from, to), name) in dependencies {
        let user = module_path(from);
        let used = module_path(to);
        let depth = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
        let sibling = |path: &[String]| path.get(depth).cloned().unwrap_or_default();
        let siblings = folders.entry(user[..depth].to_vec()).or_default();
        siblings.entry((sibling(&user), sibling(&used))).or_insert(reason(from, to, name));
    }
    let mut circles = BTreeSet::new();
    for siblings in folders.values() {
        circles
            .extend(siblings.keys().filter_map(|(from, to)| shortest_circle(siblings, from, to)));
    }
    circles.into_iter().collect()
}

/// The shortest way from `to` back to `from`, after the step from `from` to `to`.
fn shortest_circle(siblings: &Siblings, from: &str, to: &str) -> Option<String> {
    let first = siblings[&(from.to_owned(), to.to_owned())].as_str();
    let mut queue = std::collections::VecDeque::from([(to, vec![first])]);
    let mut seen = BTreeSet::from([to]);
    while let Some((current, mut reasons)) = queue.pop_front() {
        if current == from {
            // Sorted, so that a circle reads the same from each of its steps.
            reasons.sort_unstable();
            return Some(reasons.join("; "));
        }
        for ((user, used), reason) in siblings {
            if user == current && seen.insert(used) {
                queue.push_back((used, [&reasons[..], &[reason]].concat()));
            }
        }
    }
    None
}

/// Describes each use of a higher layer, and each module that is in no layer. `layers` starts at the top.
pub fn breaches(dependencies: &Dependencies, layers: &[&[&str]]) -> Vec<String> {
    let mut breaches = BTreeSet::new();
    for ((from, to), name) in dependencies {
        let mut depth = |file: &Path| {
            // The crate's root is above every layer.
            let Some(module) = module_path(file).into_iter().next() else { return Some(0) };
            let position = layers.iter().position(|layer| layer.contains(&module.as_str()));
            if position.is_none() {
                breaches.insert(format!("`{module}` is in no layer"));
            }
            Some(position? + 1)
        };
        if let [Some(user), Some(used)] = [depth(from), depth(to)]
            && used < user
        {
            breaches.insert(format!("{}, which is a higher layer", reason(from, to, name)));
        }
    }
    breaches.into_iter().collect()
}
