//! Which Tracy client each package gets, found before anything is compiled.
//!
//! The source is `cargo tree`. Unlike the lock file and `cargo metadata`, it leaves out what is
//! optional and off, for another platform, or only for build scripts.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use cargo_metadata::Package;
use cargo_metadata::semver::Version;
use tracy_versions::is_library_crate;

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
    pub version: Version,
    features: &'a str,
    /// A shortest path from the package to it, each as `name version`.
    pub chain: Vec<String>,
    /// The published versions of `tracy-client` that depend on it.
    pub wrappers: Vec<Version>,
    /// Whether nothing but our library asks for it.
    pub is_only_for_library: bool,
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
#[derive(Clone, Default)]
pub struct Graph {
    roots: Vec<String>,
    dependencies: BTreeMap<String, Vec<String>>,
    /// The features that are on in each, separated by commas.
    features: BTreeMap<String, String>,
}

impl Graph {
    /// Only the packages that the user's flags select.
    pub fn roots(cargo: &Cargo) -> Result<Self> {
        let mut command = cargo.tree();
        command.args(["--depth=0", "--edges=normal"]);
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
            graph.features.insert(package.to_owned(), features.to_owned());
        }
        Ok(graph)
    }

    pub fn has_root(&self, package: &Package) -> bool {
        self.id_of(package).is_some_and(|id| self.roots.iter().any(|root| root == id))
    }

    fn id_of(&self, package: &Package) -> Option<&str> {
        let is_it = |id: &&String| version_of(id, &package.name).as_ref() == Some(&package.version);
        self.roots.iter().chain(self.features.keys()).find(is_it).map(String::as_str)
    }

    /// The features that are on in the package with this name, separated by commas.
    pub fn features_of(&self, name: &str) -> Option<&str> {
        self.features.iter().find(|(id, _)| version_of(id, name).is_some()).map(|(_, on)| &**on)
    }

    pub fn has_feature_on(&self, package: &Package, feature: &str) -> bool {
        self.id_of(package).is_some_and(|id| self.features[id].split(',').any(|on| on == feature))
    }

    /// The features that are on in a package's direct dependency, if it has that one.
    pub fn dependency_features(
        &self,
        package: &Package,
        name: &str,
    ) -> Option<std::str::Split<'_, char>> {
        let mut dependencies = self.dependencies_of(self.id_of(package)?);
        Some(self.features[dependencies.find(|id| version_of(id, name).is_some())?].split(','))
    }

    /// The folders of the packages that come from a path.
    pub fn local_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.features
            .keys()
            .filter_map(|id| custom_source(id))
            .map(PathBuf::from)
            .filter(|path| path.is_dir())
    }

    /// Whether `to` is `from` or among its dependencies.
    pub fn reaches(&self, from: &Package, to: &Package) -> bool {
        self.id_of(to).is_some_and(|id| self.shortest_paths(from, |_| true).contains_key(id))
    }

    /// Oldest first.
    pub fn clients_of(&self, package: &Package) -> Vec<Client<'_>> {
        let parents = self.shortest_paths(package, |_| true);
        let without_library = self
            .shortest_paths(package, |id| !is_library_crate(id.split(' ').next().unwrap_or(id)));
        let mut clients = Vec::new();
        for &id in parents.keys() {
            let Some(version) = version_of(id, CLIENT_CRATE) else { continue };
            let upwards = std::iter::successors(Some(id), |package| parents[package]);
            let mut chain: Vec<String> = upwards.map(name_and_version).collect();
            chain.reverse();
            let wrappers = (parents.keys())
                .filter(|user| custom_source(user).is_none())
                .filter(|user| self.dependencies_of(user).any(|child| child == id))
                .filter_map(|user| version_of(user, WRAPPER_CRATE))
                .collect();
            clients.push(Client {
                id,
                version,
                features: &self.features[id],
                chain,
                wrappers,
                is_only_for_library: !without_library.contains_key(id),
            });
        }
        clients.sort_by_key(|client| client.version.clone());
        clients
    }

    /// Each package that `package` depends on, with its parent on a shortest path there. Paths lead only
    /// through those that are `followed`.
    fn shortest_paths(
        &self,
        package: &Package,
        followed: fn(&str) -> bool,
    ) -> BTreeMap<&str, Option<&str>> {
        let mut parents = BTreeMap::new();
        let mut pending = VecDeque::from_iter(self.id_of(package).map(|root| (root, None)));
        while let Some((next, parent)) = pending.pop_front() {
            if !parents.contains_key(next) {
                parents.insert(next, parent);
                let children = self.dependencies_of(next).filter(|child| followed(child));
                pending.extend(children.map(|child| (child, Some(next))));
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
