//! Which Tracy client each package gets, found before anything is compiled.
//!
//! The source is `cargo tree`. Unlike the lock file and `cargo metadata`, it leaves out what is
//! optional and off, for another platform, or only for build scripts.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use cargo_metadata::Package;
use cargo_metadata::semver::Version;

use super::args::valued;
use super::invoke::{Cargo, stdout_of};
use super::repair::WRAPPER_CRATE;
use super::select::Selection;
use super::{Executable, quoted_list};
use crate::error::{Error, Result};
pub use crate::lockstep::CLIENT_CRATE;
use crate::lockstep::Origin;

/// A `tracy-client-sys` among a package's dependencies.
pub struct Client<'a> {
    /// As Cargo prints it.
    pub printed: &'a str,
    pub version: &'a Version,
    features: &'a str,
    /// A shortest way from the package to it, each as `name version`.
    pub chain: Vec<String>,
    /// The published versions of `tracy-client` that stand on it.
    pub wrappers: Vec<Version>,
}

impl Client<'_> {
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.split(',').any(|feature| feature == name)
    }

    pub fn origin(&self) -> Origin {
        if custom_source(self.printed).is_some() { Origin::Custom } else { Origin::Registry }
    }

    pub fn path(&self) -> Option<PathBuf> {
        custom_source(self.printed).map(PathBuf::from).filter(|path| path.is_dir())
    }

    /// `` `tracy-client-sys 0.31.0`, through `tracing-tracy 0.12.0` ``.
    pub fn describe(&self) -> String {
        let between = self.chain.get(1..self.chain.len() - 1).unwrap_or_default();
        let through = if between.is_empty() { "" } else { ", through " };
        format!("`{CLIENT_CRATE} {}`{through}{}", self.version, quoted_list(between))
    }
}

/// The path or git address after a package's version.
fn custom_source(printed: &str) -> Option<&str> {
    let source = printed.split_once(" (")?.1.strip_suffix(')')?;
    (!source.starts_with("registry `")).then_some(source)
}

pub fn tree(cargo: &Cargo, selection: &Selection) -> Command {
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
    /// Each `tracy-client-sys`, and its features.
    clients: BTreeMap<String, (Version, String)>,
}

impl Graph {
    pub fn of(cargo: &Cargo, selection: &Selection) -> Result<Self> {
        Self::read(tree(cargo, selection).stderr(Stdio::inherit()))
    }

    /// Fails when no selected package has a client.
    pub fn require_client(&self, cargo: &Cargo, selection: &Selection) -> Result<()> {
        let has_one = selection.packages.iter().any(|p| !self.enabled_clients(p).is_empty());
        if has_one { Ok(()) } else { Err(missing(cargo, selection, self)) }
    }

    /// Only the packages that the user's flags select.
    pub fn roots(cargo: &Cargo) -> Result<Self> {
        let mut command = cargo.command("tree");
        command.args(["--depth=0", "--edges=normal"]).args(cargo.args.resolution_flags());
        Self::read(command.stderr(Stdio::inherit()))
    }

    pub fn read(tree: &mut Command) -> Result<Self> {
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
                graph.clients.insert(package.to_owned(), (version, features.to_owned()));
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

    /// Oldest first.
    fn clients_of(&self, package: &Package) -> Vec<Client<'_>> {
        let mut parents: BTreeMap<&str, Option<&str>> = BTreeMap::new();
        let mut pending = VecDeque::from_iter(self.root(package).map(|root| (&**root, None)));
        while let Some((next, parent)) = pending.pop_front() {
            if !parents.contains_key(next) {
                parents.insert(next, parent);
                pending.extend(self.dependencies_of(next).map(|child| (child, Some(next))));
            }
        }
        let mut clients = Vec::new();
        for (printed, (version, features)) in &self.clients {
            if !parents.contains_key(&**printed) {
                continue;
            }
            let mut chain: Vec<String> =
                std::iter::successors(Some(&**printed), |package| parents[package])
                    .map(|package| {
                        package.split(" (").next().unwrap_or(package).replacen(" v", " ", 1)
                    })
                    .collect();
            chain.reverse();
            let wrappers = (parents.keys())
                .filter(|user| custom_source(user).is_none())
                .filter(|user| self.dependencies_of(user).any(|child| child == printed))
                .filter_map(|user| version_of(user, WRAPPER_CRATE))
                .collect();
            clients.push(Client { printed, version, features, chain, wrappers });
        }
        clients.sort_by_key(|client| client.version);
        clients
    }

    fn dependencies_of<'a>(&'a self, printed: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.dependencies.get(printed).into_iter().flatten().map(String::as_str)
    }

    pub fn enabled_clients(&self, package: &Package) -> Vec<Client<'_>> {
        self.clients_of(package).into_iter().filter(|client| client.has_feature("enable")).collect()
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

fn missing(cargo: &Cargo, selection: &Selection, graph: &Graph) -> Error {
    let names = quoted_list(selection.packages.iter().map(|package| &package.name));
    let mut error = Error::new(format!("this build of {names} has no Tracy client"));
    if selection.packages.iter().any(|package| !graph.clients_of(package).is_empty()) {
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
