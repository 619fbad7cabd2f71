//! Which Tracy client each package gets, found before anything is compiled.
//!
//! The source is `cargo tree`. Unlike the lock file and `cargo metadata`, it leaves out what is
//! optional and off, for another platform, or only for build scripts.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

use cargo_metadata::semver::Version;
use cargo_metadata::{Package, PackageId};

use super::args::valued;
use super::invoke::{Cargo, stdout_of};
use super::select::Selection;
use super::{Executable, quoted_list};
use crate::error::{Error, Result};

pub const CLIENT_CRATE: &str = "tracy-client-sys";

/// The version of `tracy-client-sys` in each selected package that has an enabled one.
pub struct Clients(BTreeMap<PackageId, Version>);

impl Clients {
    /// Fails when no package has a client, or one has two.
    pub fn require(cargo: &Cargo, selection: &Selection) -> Result<Self> {
        let graph = Graph::read(tree(cargo, selection).stderr(Stdio::inherit()))?;
        let mut clients = BTreeMap::new();
        for package in &selection.packages {
            let mut versions = graph.enabled_clients(package);
            if versions.len() > 1 {
                return Err(several(package, &versions));
            }
            clients.extend(versions.pop_first().map(|version| (package.id.clone(), version)));
        }
        if clients.is_empty() { Err(missing(cargo, selection, &graph)) } else { Ok(Self(clients)) }
    }

    pub fn of(&self, package: &Package) -> Option<&Version> {
        self.0.get(&package.id)
    }
}

fn tree(cargo: &Cargo, selection: &Selection) -> Command {
    let dev = if selection.uses_dev_dependencies() { ",dev" } else { "" };
    let mut command = cargo.command("tree");
    command.arg(format!("--edges=normal,no-proc-macro{dev}"));
    command.args(cargo.args.resolution_flags());
    command.args(valued("features", &selection.tracy_features()));
    command
}

/// Packages by the text that Cargo prints for them: `name v1.0.0 (source)`.
#[derive(Default)]
pub struct Graph {
    roots: Vec<String>,
    dependencies: BTreeMap<String, Vec<String>>,
    /// Each `tracy-client-sys`, and whether its `enable` feature is on.
    clients: BTreeMap<String, (Version, bool)>,
}

impl Graph {
    /// Only the packages that the user's flags select.
    pub fn roots(cargo: &Cargo) -> Result<Self> {
        let mut command = cargo.command("tree");
        command.args(["--depth=0", "--edges=normal"]).args(cargo.args.resolution_flags());
        Self::read(command.stderr(Stdio::inherit()))
    }

    fn read(tree: &mut Command) -> Result<Self> {
        // Colour would reach the lines that are parsed here.
        let text = stdout_of(tree.args(["--prefix=depth", "--format=|{f}|{p}", "--color=never"]))?;
        let mut graph = Self::default();
        let mut ancestors: Vec<&str> = Vec::new();
        for (depth, features, package) in text.lines().filter_map(parse_line) {
            ancestors.truncate(depth);
            let siblings = match ancestors.last() {
                Some(&parent) => graph.dependencies.entry(parent.to_owned()).or_default(),
                None => &mut graph.roots,
            };
            siblings.push(package.to_owned());
            ancestors.push(package);
            if let Some(version) = version_of(package, CLIENT_CRATE) {
                let enabled = features.split(',').any(|feature| feature == "enable");
                graph.clients.insert(package.to_owned(), (version, enabled));
            }
        }
        Ok(graph)
    }

    pub fn has_root(&self, package: &Package) -> bool {
        self.root(package).is_some()
    }

    fn root(&self, package: &Package) -> Option<&String> {
        (self.roots.iter())
            .find(|root| version_of(root, &package.name).as_ref() == Some(&package.version))
    }

    fn clients_of(&self, package: &Package) -> impl Iterator<Item = &(Version, bool)> {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(self.root(package));
        while let Some(next) = pending.pop() {
            if reached.insert(next) {
                pending.extend(self.dependencies.get(next).into_iter().flatten());
            }
        }
        reached.into_iter().filter_map(|package| self.clients.get(package))
    }

    fn enabled_clients(&self, package: &Package) -> BTreeSet<Version> {
        let enabled = self.clients_of(package).filter(|(_, enabled)| *enabled);
        enabled.map(|(version, _)| version.clone()).collect()
    }
}

fn parse_line(line: &str) -> Option<(usize, &str, &str)> {
    let (depth, rest) = line.split_once('|')?;
    let (features, package) = rest.split_once('|')?;
    Some((depth.parse().ok()?, features, package.trim_end_matches(" (*)")))
}

fn version_of(printed: &str, name: &str) -> Option<Version> {
    printed.strip_prefix(name)?.strip_prefix(" v")?.split(' ').next()?.parse().ok()
}

fn several(package: &Package, versions: &BTreeSet<Version>) -> Error {
    let clients = quoted_list(versions.iter().map(|version| format!("{CLIENT_CRATE} {version}")));
    let oldest = versions.first().expect("there are several");
    Error::new(format!("`{}` has more than one Tracy client: {clients}", package.name))
        .note("a program can hold only one, so its dependencies must agree on the version")
        .hint(format!("`cargo tree --invert {CLIENT_CRATE}@{oldest}` shows what needs the oldest"))
}

fn missing(cargo: &Cargo, selection: &Selection, graph: &Graph) -> Error {
    let names = quoted_list(selection.packages.iter().map(|package| &package.name));
    let mut error = Error::new(format!("this build of {names} has no Tracy client"));
    if selection.packages.iter().any(|package| graph.clients_of(package).next().is_some()) {
        error = error.note(format!("`{CLIENT_CRATE}` is in it, but with its `enable` feature off"));
    }
    for package in &selection.packages {
        let features: Vec<String> = (package.features.keys())
            .map(|feature| selection.feature_name(package, feature))
            .collect();
        let adds_client = |features: &[String]| {
            let graph = Graph::read(tree(cargo, selection).args(valued("features", features)));
            graph.ok().map(|graph| !graph.enabled_clients(package).is_empty())
        };
        for features in sufficient_sets(&features, &adds_client) {
            error = error.hint(format!("`--features {}` adds one", features.join(",")));
        }
    }
    error.hint(
        "to instrument a package, add `tracy-instrument` to its dependencies and\n\
         `tracy = [\"tracy-instrument/tracy\"]` to its `[features]`",
    )
}

/// The features that add a client alone or, failing that, a smallest group that does together.
///
/// Features only add, so one query clears half of them, which matters with hundreds. A query has
/// no answer when Cargo fails, as it does offline for a dependency that was never downloaded.
fn sufficient_sets(
    features: &[String],
    adds_client: &impl Fn(&[String]) -> Option<bool>,
) -> Vec<Vec<String>> {
    let answer = if features.is_empty() { Some(false) } else { adds_client(features) };
    match (answer, features) {
        (Some(false), _) => return Vec::new(),
        (Some(true), [only]) => return vec![vec![only.clone()]],
        (None, [only]) if only.contains("tracy") => return vec![vec![only.clone()]],
        (None, [_]) => return Vec::new(),
        _ => {}
    }
    let (first, second) = features.split_at(features.len() / 2);
    let sets = [first, second].map(|half| sufficient_sets(half, adds_client)).concat();
    if !sets.is_empty() || answer.is_none() {
        return sets;
    }
    let mut needed = features.to_vec();
    for feature in features {
        let others: Vec<String> =
            needed.iter().filter(|&other| other != feature).cloned().collect();
        if adds_client(&others) == Some(true) {
            needed = others;
        }
    }
    vec![needed]
}

/// The error for a client that is among the dependencies but in no executable.
pub fn unused(executables: &[Executable]) -> Error {
    let names = quoted_list(executables.iter().map(|executable| &executable.target_name));
    Error::new(format!("no Tracy client was linked into {names}"))
        .note("the client is a dependency, but no code that uses it is part of the program")
        .hint("add a zone, such as `tracy_instrument::zone!();` at the top of `main`")
}
