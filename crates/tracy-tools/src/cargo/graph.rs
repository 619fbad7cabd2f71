//! Which Tracy client each package gets, found before anything is compiled.
//!
//! The source is `cargo tree`. Unlike the lock file and `cargo metadata`, it leaves out what is
//! optional and off, for another platform, or only for build scripts.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use cargo_metadata::Package;
use cargo_metadata::semver::Version;

use super::invoke::{Cargo, stdout_of};
use crate::diagnostic::{Result, quoted_list};

/// The crate that contains Tracy's client.
pub const CLIENT_CRATE: &str = "tracy-client-sys";
/// The safe interface to it.
pub const WRAPPER_CRATE: &str = "tracy-client";

/// Where a client crate comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The crate's version tells which Tracy it contains.
    Registry,
    /// A git repository or a path, which may contain any Tracy.
    Custom,
}

impl Origin {
    /// From a package's `source` in a lock file or in Cargo's metadata. A path has none.
    pub fn of_source(source: Option<&str>) -> Self {
        match source {
            Some(source) if !source.starts_with("git+") => Self::Registry,
            _ => Self::Custom,
        }
    }
}

/// A `tracy-client-sys` among a package's dependencies.
pub struct Client<'a> {
    /// As `cargo tree` prints it: `name v1.0.0 (source)`.
    pub id: &'a str,
    pub version: &'a Version,
    features: &'a str,
    /// A shortest path from the package to it, each as `name version`.
    pub chain: Vec<String>,
    /// The published versions of `tracy-client` that depend on it.
    pub wrappers: Vec<Version>,
}

impl Client<'_> {
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.split(',').any(|feature| feature == name)
    }

    pub fn origin(&self) -> Origin {
        if custom_source(self.id).is_some() { Origin::Custom } else { Origin::Registry }
    }

    pub fn path(&self) -> Option<PathBuf> {
        custom_source(self.id).map(PathBuf::from).filter(|path| path.is_dir())
    }

    /// `` `tracy-client-sys 0.31.0`, through `tracing-tracy 0.12.0` ``.
    pub fn describe(&self) -> String {
        let between = self.chain.get(1..self.chain.len() - 1).unwrap_or_default();
        let through = if between.is_empty() { "" } else { ", through " };
        format!("`{CLIENT_CRATE} {}`{through}{}", self.version, quoted_list(between))
    }
}

/// The path or git address after a package's version.
fn custom_source(id: &str) -> Option<&str> {
    let source = id.split_once(" (")?.1.strip_suffix(')')?;
    (!source.starts_with("registry `")).then_some(source)
}

/// Packages by their id, which is the text that `cargo tree` prints for them.
#[derive(Default)]
pub struct Graph {
    roots: Vec<String>,
    dependencies: BTreeMap<String, Vec<String>>,
    /// Each `tracy-client-sys`, and its features.
    clients: BTreeMap<String, (Version, String)>,
}

impl Graph {
    /// Only the packages that the user's flags select.
    pub fn roots(cargo: &Cargo) -> Result<Self> {
        let mut command = cargo.command("tree");
        command.args(["--depth=0", "--edges=normal"]).args(cargo.options.resolution_flags());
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
    pub fn clients_of(&self, package: &Package) -> Vec<Client<'_>> {
        let parents = self.shortest_paths(package);
        let mut clients = Vec::new();
        for (id, (version, features)) in &self.clients {
            if !parents.contains_key(id.as_str()) {
                continue;
            }
            let upwards = std::iter::successors(Some(id.as_str()), |package| parents[package]);
            let mut chain: Vec<String> = upwards.map(name_and_version).collect();
            chain.reverse();
            let wrappers = (parents.keys())
                .filter(|user| custom_source(user).is_none())
                .filter(|user| self.dependencies_of(user).any(|child| child == id))
                .filter_map(|user| version_of(user, WRAPPER_CRATE))
                .collect();
            clients.push(Client { id, version, features, chain, wrappers });
        }
        clients.sort_by_key(|client| client.version);
        clients
    }

    /// Each package that `package` depends on, with its parent on a shortest path there.
    fn shortest_paths(&self, package: &Package) -> BTreeMap<&str, Option<&str>> {
        let mut parents = BTreeMap::new();
        let mut pending = VecDeque::from_iter(self.root(package).map(|root| (&**root, None)));
        while let Some((next, parent)) = pending.pop_front() {
            if !parents.contains_key(next) {
                parents.insert(next, parent);
                pending.extend(self.dependencies_of(next).map(|child| (child, Some(next))));
            }
        }
        parents
    }

    fn dependencies_of<'a>(&'a self, id: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.dependencies.get(id).into_iter().flatten().map(String::as_str)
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

/// `name v1.0.0 (source)` gives `name 1.0.0`.
fn name_and_version(id: &str) -> String {
    id.split(" (").next().unwrap_or(id).replacen(" v", " ", 1)
}

fn version_of(id: &str, name: &str) -> Option<Version> {
    id.strip_prefix(name)?.strip_prefix(" v")?.split(' ').next()?.parse().ok()
}
