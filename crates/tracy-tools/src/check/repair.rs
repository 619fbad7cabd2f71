//! Finds a change of the lock file that leaves one client, which compiles.
//!
//! Each catalogued or locked `tracy-client-sys` is a candidate. For each that all dependents allow, a
//! plan moves every client there, and every `tracy-client` (the wrapper) to a version that compiles
//! with it. The first plan that Cargo accepts in a dry run is the fix. Plans that move only what
//! `tracy-instrument` alone uses come first, so that the project keeps its client.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cargo_metadata::semver::{Version, VersionReq};
use cargo_metadata::{Metadata, Package};
use tracy_versions::{ClientCrates, VersionRange, client_compiles_with};

use crate::cargo::{self, CLIENT_CRATE, Cargo, Origin, UpdateError, WRAPPER_CRATE};
use crate::diagnostic::{Diagnostic, Fix};

/// A locked `tracy-client` or `tracy-client-sys`.
struct Locked<'a> {
    package: &'a Package,
    /// Each package that depends on it, and the versions that this allows.
    requirements: Vec<(&'a Package, &'a VersionReq)>,
}

/// The updates that lead to one client.
struct Plan {
    target: Version,
    /// Whether it moves a package that the project or another dependency uses.
    moves_project: bool,
    wrapper_upgrades: Vec<Fix>,
    client_updates: Vec<Fix>,
    wrapper_downgrades: Vec<Fix>,
}

/// Gives `finding` its fix or, where there is none, the reasons and what the user can do.
pub fn suggest_fix(cargo: &Cargo, features: &[String], finding: &mut Diagnostic) {
    let Some(metadata) = cargo::full_metadata(cargo, features) else {
        finding.hints.push("run `cargo fetch`, then `cargo tracy check` to see the fix".into());
        return;
    };
    let clients = locked(&metadata, CLIENT_CRATE);
    let wrappers = locked(&metadata, WRAPPER_CRATE);
    let mut first_rejection = None;
    for fixes in plans(&clients, &wrappers).into_iter().map(Plan::into_fixes) {
        // Cargo also knows about features, yanked versions and other platforms. A later update
        // cannot be tried without making the first, so `fix` is ready to undo.
        let Some(first @ Fix::UpdatePackage { name, from, to }) = fixes.first() else { continue };
        match cargo::try_update(cargo, name, from, to) {
            Ok(()) => {
                finding.fixes = fixes;
                return;
            }
            Err(error) => first_rejection = first_rejection.or(Some((first.clone(), error))),
        }
    }
    if let Some((fix, error)) = first_rejection {
        explain_rejection(&fix, &error, finding);
    }
    explain_requirements(&clients, &wrappers, finding);
}

/// The updates that bring our library to the project's client, if nothing else has to move.
pub fn library_fix(cargo: &Cargo, features: &[String]) -> Vec<Fix> {
    let Some(metadata) = cargo::full_metadata(cargo, features) else { return Vec::new() };
    let plans = plans(&locked(&metadata, CLIENT_CRATE), &locked(&metadata, WRAPPER_CRATE));
    plans.into_iter().find(|plan| !plan.moves_project).map(Plan::into_fixes).unwrap_or_default()
}

fn is_library(package: &Package) -> bool {
    tracy_versions::is_library_crate(&package.name)
}

fn locked<'a>(metadata: &'a Metadata, name: &str) -> Vec<Locked<'a>> {
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let requirements_on = |wanted: &Package| {
        (nodes.clone().filter(|node| node.dependencies.contains(&wanted.id)))
            .map(|node| &metadata[&node.id])
            .flat_map(|user| user.dependencies.iter().map(move |dependency| (user, dependency)))
            .filter(|(_, dependency)| dependency.name == name)
            .map(|(user, dependency)| (user, &dependency.req))
            .filter(|(_, requirement)| requirement.matches(&wanted.version))
            .collect()
    };
    let packages = metadata.packages.iter().filter(|package| package.name == name);
    packages.map(|package| Locked { package, requirements: requirements_on(package) }).collect()
}

impl Locked<'_> {
    fn is_published(&self) -> bool {
        let source = self.package.source.as_ref().map(|source| source.repr.as_str());
        Origin::of_source(source) == Origin::Registry
    }

    /// Whether our library alone uses it, directly or through one of `wrappers`.
    fn is_only_for_library(&self, wrappers: &[Locked]) -> bool {
        self.requirements.iter().all(|(user, _)| {
            let mut as_wrapper = wrappers.iter().filter(|wrapper| wrapper.package.id == user.id);
            is_library(user) || as_wrapper.any(|wrapper| wrapper.is_only_for_library(&[]))
        })
    }

    /// `None` if it is there already.
    fn update_to(&self, name: &'static str, to: &Version) -> Option<Fix> {
        let from = &self.package.version;
        (from != to).then(|| Fix::UpdatePackage {
            name,
            from: from.to_string(),
            to: to.to_string(),
        })
    }
}

/// Every plan that the requirements allow: fewest wrappers moved, then newest, first.
fn plans(clients: &[Locked], wrappers: &[Locked]) -> Vec<Plan> {
    if !clients.iter().all(Locked::is_published) {
        return Vec::new();
    }
    let mut targets: BTreeSet<Version> =
        catalog().flat_map(|crates| first_and_last(crates.client_sys)).collect();
    targets.extend(clients.iter().map(|client| client.package.version.clone()));
    let mut plans: Vec<Plan> =
        targets.into_iter().filter_map(|target| Plan::new(target, clients, wrappers)).collect();
    plans.sort_by_key(|plan| {
        (
            plan.moves_project,
            plan.wrapper_downgrades.len(),
            plan.wrapper_upgrades.len(),
            Reverse(plan.target.clone()),
        )
    });
    plans
}

impl Plan {
    /// `None` if a requirement rules `target` out.
    fn new(target: Version, clients: &[Locked], wrappers: &[Locked]) -> Option<Self> {
        let is_wrapper = |user: &Package| wrappers.iter().any(|w| w.package.id == user.id);
        let mut requirements = clients.iter().flat_map(|client| &client.requirements);
        // The library names a client only for its features, and can leave a second copy turned off.
        let is_free = |user: &Package| is_wrapper(user) || is_library(user);
        if !requirements.all(|(user, requirement)| is_free(user) || requirement.matches(&target)) {
            return None;
        }
        let mut moves_project = false;
        let mut wrapper_upgrades = Vec::new();
        let mut wrapper_downgrades = Vec::new();
        for wrapper in wrappers {
            let is_ours = wrapper.is_only_for_library(&[]);
            let version = if is_ours {
                library_wrapper_for(wrapper, wrappers, &target)?
            } else {
                wrapper_for(wrapper, &target)?
            };
            let update = wrapper.update_to(WRAPPER_CRATE, &version);
            moves_project |= update.is_some() && !is_ours;
            // The way to Tracy 0.10's client is a downgrade that must come first, like an upgrade.
            if version > wrapper.package.version || !allows(wrapper, &target) {
                wrapper_upgrades.extend(update);
            } else {
                wrapper_downgrades.extend(update);
            }
        }
        let mut client_updates = Vec::new();
        for client in clients {
            let is_ours = client.is_only_for_library(wrappers);
            let mut requirements = client.requirements.iter();
            let must_stay =
                requirements.any(|(user, wanted)| is_library(user) && !wanted.matches(&target));
            let update = client.update_to(CLIENT_CRATE, &target);
            moves_project |= update.is_some() && !is_ours;
            client_updates.extend(update.filter(|_| !must_stay));
        }
        Some(Self { target, moves_project, wrapper_upgrades, client_updates, wrapper_downgrades })
    }

    /// A newer wrapper allows more clients, so it comes before them; an older one after.
    fn into_fixes(self) -> Vec<Fix> {
        [self.wrapper_upgrades, self.client_updates, self.wrapper_downgrades].concat()
    }
}

/// The same for the library's wrapper. It joins the project's, so that their features do, or else takes that of
/// the client's own release, which allows no newer client.
fn library_wrapper_for(own: &Locked, wrappers: &[Locked], target: &Version) -> Option<Version> {
    let allowed = |version: &Version| own.requirements.iter().all(|(_, req)| req.matches(version));
    let others =
        wrappers.iter().filter(|other| other.is_published() && !other.is_only_for_library(&[]));
    let shared = others.filter_map(|other| wrapper_for(other, target)).filter(allowed).max();
    shared.or_else(|| {
        let crates = tracy_versions::release_of_client_sys(&target.to_string())?.crates?;
        first_and_last(crates.client).into_iter().rfind(allowed)
    })
}

/// The version of this wrapper to use with the client `target`: the locked one if that works.
fn wrapper_for(wrapper: &Locked, target: &Version) -> Option<Version> {
    let current = &wrapper.package.version;
    let bindings = catalog_version(target)?;
    let compiles =
        |version| catalog_version(version).is_some_and(|v| client_compiles_with(v, bindings));
    if allows(wrapper, target) && compiles(current) {
        return Some(current.clone());
    }
    // Each wrapper allows the client of its own release and older ones.
    let candidates = catalog().filter(|crates| crates.client_sys.last >= bindings);
    let candidates: Vec<Version> =
        candidates.flat_map(|crates| first_and_last(crates.client)).collect();
    let allowed = |version| wrapper.requirements.iter().all(|(_, req)| req.matches(version));
    let newest = candidates.iter().rfind(|&version| compiles(version) && allowed(version));
    newest.filter(|_| wrapper.is_published()).cloned()
}

fn allows(wrapper: &Locked, client: &Version) -> bool {
    let mut on_client = wrapper.package.dependencies.iter().filter(|d| d.name == CLIENT_CRATE);
    on_client.all(|dependency| dependency.req.matches(client))
}

fn catalog() -> impl Iterator<Item = ClientCrates> {
    tracy_versions::releases().iter().filter_map(|release| release.crates)
}

fn first_and_last(range: VersionRange) -> [Version; 2] {
    [range.first, range.last].map(|v| Version::new(v.major.into(), v.minor.into(), v.patch.into()))
}

/// A crate's version as the catalog writes it.
pub fn catalog_version(version: &Version) -> Option<tracy_versions::Version> {
    format!("{}.{}.{}", version.major, version.minor, version.patch).parse().ok()
}

fn explain_rejection(fix: &Fix, error: &UpdateError, finding: &mut Diagnostic) {
    let (UpdateError::MissingFeature(cause) | UpdateError::Other(cause)) = error;
    finding.notes.push(format!("Cargo refuses `{fix}`:\n{cause}"));
    if let UpdateError::MissingFeature(_) = error {
        finding.hints.push(
            "turn that feature off in Cargo.toml, with `default-features = false` if it is \
             a default,\nthen run `cargo tracy check --fix`"
                .into(),
        );
    }
}

fn explain_requirements(clients: &[Locked], wrappers: &[Locked], finding: &mut Diagnostic) {
    let mut lines = BTreeSet::new();
    let mut uses_profiling = false;
    for locked in wrappers.iter().chain(clients) {
        let name = &locked.package.name;
        let source = if locked.is_published() { "" } else { ", from a path or git" };
        for (user, requirement) in &locked.requirements {
            let user_and_version = format!("{} {}", user.name, user.version);
            lines.insert(format!("\n  `{user_and_version}` needs `{name} {requirement}`{source}"));
            uses_profiling |= user.name == "profiling";
        }
    }
    let lines: String = lines.into_iter().collect();
    finding.notes.push(format!("no change of the lock file was found that meets these:{lines}"));
    if uses_profiling {
        finding.hints.push(
            "give `profiling` its `profile-with-tracing` feature in place of `profile-with-tracy`,\n\
             and send the spans to Tracy with a `tracing-tracy` that uses the other client"
                .into(),
        );
    }
    finding.hints.push(format!(
        "in Cargo.toml, move these dependencies to versions that use the same `{WRAPPER_CRATE}`,\n\
         or turn off the Tracy feature of all but one"
    ));
}
