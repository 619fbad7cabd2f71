//! Turns on the Tracy feature of Bevy or `profiling`, for a package that has no `tracy` feature of its own.
//!
//! Cargo resolves a dependency's feature that is named on its command line without changing the lock file.

use cargo_metadata::{DependencyKind, Package};
use tracy_versions::LIBRARY_CRATE;

use super::graph::Graph;
use super::invoke::Cargo;
use super::select::{Selection, has_tracy_feature};
use crate::diagnostic::{Code, Diagnostic, Severity};

pub const OFF_FLAG: &str = "--no-dependency-features";

/// A crate that instruments its users.
pub struct Framework {
    pub name: &'static str,
    feature: &'static str,
    /// The starts of the names of features that cannot be on beside it.
    rivals: &'static [&'static str],
}

/// Bevy comes first, as its feature may choose another back end for `profiling`.
pub const FRAMEWORKS: [Framework; 2] = [
    Framework { name: "bevy", feature: "trace_tracy", rivals: &[] },
    Framework {
        name: "profiling",
        feature: "profile-with-tracy",
        rivals: &["profile-with-", "type-check"],
    },
];

/// Adds the features to `selection`, and makes `graph` follow. Returns what the user should be told.
pub fn turn_on<'a>(
    cargo: &Cargo,
    members: &[&'a Package],
    selection: &mut Selection<'a>,
    graph: &mut Graph,
) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    if cargo.options.no_dependency_features {
        return notes;
    }
    for framework in &FRAMEWORKS {
        let users = members.iter().filter(|member| framework.is_off_in(member, graph));
        let users: Vec<&Package> = users.copied().collect();
        // A package's own `tracy` feature decides for all that it depends on.
        let (decided, open): (Vec<&Package>, Vec<&Package>) =
            selection.packages.iter().partition(|package| has_tracy_feature(package));
        let used_by = |packages: &[&Package]| {
            let is_used = |user: &&Package| packages.iter().any(|from| graph.reaches(from, user));
            users.iter().copied().filter(is_used).find(|user| can_select(graph, user))
        };
        if let Some(user) = used_by(&decided) {
            notes.push(framework.left_to_own_feature(user, decided[0]));
        } else if let Some(user) = used_by(&open) {
            notes.push(framework.try_feature(cargo, user, selection, graph));
        }
    }
    if !selection.dependency_features.is_empty() {
        notes.extend(selection.packages.iter().find_map(|package| idle_library(package, graph)));
    }
    notes
}

/// Cargo takes features only for the packages that it was asked to build. Asking for one more turns its default
/// features on.
fn can_select(graph: &Graph, user: &Package) -> bool {
    graph.has_root(user)
        || user.features.get("default").is_none_or(Vec::is_empty)
        || graph.has_feature_on(user, "default")
}

impl Framework {
    /// Whether the package uses it, with no profiler chosen.
    fn is_off_in(&self, package: &Package, graph: &Graph) -> bool {
        let is_choice = |feature: &str| {
            feature == self.feature || self.rivals.iter().any(|rival| feature.starts_with(rival))
        };
        graph.dependency_features(package, self.name).is_some_and(|mut on| !on.any(is_choice))
    }

    /// `bevy/trace_tracy`, with the name that the package gives the dependency.
    fn feature_in(&self, package: &Package) -> String {
        let dependency = (package.dependencies.iter()).find(|dependency| {
            dependency.name == self.name && dependency.kind != DependencyKind::Build
        });
        let key = dependency.and_then(|dependency| dependency.rename.as_deref());
        format!("{}/{}", key.unwrap_or(self.name), self.feature)
    }

    /// The package's feature that passes it on, if that is for Tracy. It may guard code that starts the client.
    fn own_feature<'a>(&self, package: &'a Package) -> Option<&'a String> {
        let feature = self.feature_in(package);
        let passes_on = |entry: &String| entry.replace("?/", "/") == feature;
        (package.features.iter())
            .filter(|(name, entries)| name.contains("tracy") && entries.iter().any(passes_on))
            .map(|(name, _)| name)
            .min_by_key(|name| name.len())
    }

    fn try_feature<'a>(
        &self,
        cargo: &Cargo,
        user: &'a Package,
        selection: &mut Selection<'a>,
        graph: &mut Graph,
    ) -> Diagnostic {
        let feature = match self.own_feature(user) {
            Some(own) => selection.feature_name(user, own),
            None => self.feature_in(user),
        };
        let mut wider = selection.clone();
        wider.dependency_features.push(feature.clone());
        if !graph.has_root(user) {
            wider.carriers.push(user);
        }
        let left_off = |cause: &str| {
            Diagnostic::warning(format!("`{feature}` is left off, as {cause}"))
                .with_code(Code::FeatureLeftOff)
        };
        let wider_graph = match Graph::read(&mut wider.tree_command(cargo)) {
            Ok(graph) if !self.is_off_in(user, &graph) => graph,
            Ok(_) => {
                return left_off("Cargo does not pass it on from this folder")
                    .hint(format!("run the command in the folder of `{}`", user.name));
            }
            Err(error) => {
                return left_off("Cargo cannot resolve it")
                    .with_code(Code::UnresolvedFeature)
                    .notes(error.notes)
                    .hint(format!(
                        "it needs crates that the lock file lacks; to lock or vendor them, add\n\
 `tracy = [\"{feature}\"]` to your `[features]`"
                    ));
            }
        };
        // The library follows another client by a change of the lock file.
        let can_follow = !cargo.options.is_locked();
        let is_split = |package: &&Package| {
            let clients = wider_graph.enabled_clients(package);
            clients.iter().filter(|client| !(can_follow && client.is_only_for_library)).count() > 1
        };
        if selection.packages.iter().any(is_split) {
            return left_off("it would bring a second Tracy client").hint(format!(
                "`cargo tracy check --fix --features {feature}` looks for a way to share one"
            ));
        }
        *selection = wider;
        *graph = wider_graph;
        Diagnostic::new(
            Severity::Note,
            format!("turned on `{feature}`; `{OFF_FLAG}` leaves it off"),
        )
    }

    fn left_to_own_feature(&self, user: &Package, decider: &Package) -> Diagnostic {
        let feature = self.feature_in(user);
        let message = format!("the `tracy` feature leaves `{feature}` off");
        let mut hint = format!(
            "for the zones of `{}`, put \"{feature}\" in a `tracy` feature of `{}`",
            self.name, user.name
        );
        if user.id != decider.id {
            hint += &format!(",\nand \"{}/tracy\" in that of `{}`", user.name, decider.name);
        }
        Diagnostic::new(Severity::Note, message).hint(hint)
    }
}

/// Hints for the features of a package that would turn on an optional framework, and with it the code that uses it.
pub fn hints_for_optional(selection: &Selection) -> Vec<String> {
    let mut hints = Vec::new();
    for package in &selection.packages {
        for framework in &FRAMEWORKS {
            let entry = format!("dep:{}", framework.name);
            let features = package.features.iter().filter(|(_, entries)| entries.contains(&entry));
            hints.extend(features.map(|(name, _)| {
                format!(
                    "`--features {}` turns `{}` on",
                    selection.feature_name(package, name),
                    framework.name
                )
            }));
        }
    }
    hints
}

/// The library's client can be shared only if it is in the lock file, which takes a feature in the manifest.
fn idle_library(package: &Package, graph: &Graph) -> Option<Diagnostic> {
    let mut features = graph.dependency_features(package, LIBRARY_CRATE)?;
    if features.any(|feature| matches!(feature, "tracy-remote" | "timings")) {
        return None;
    }
    let frameworks =
        FRAMEWORKS.iter().filter(|one| graph.dependency_features(package, one.name).is_some());
    let others: String =
        frameworks.map(|one| format!(", \"{}\"", one.feature_in(package))).collect();
    let message = format!("`{LIBRARY_CRATE}` is turned off, so its zones are not recorded");
    Some(Diagnostic::warning(message).with_code(Code::FeatureLeftOff).hint(format!(
        "add `tracy = [\"{LIBRARY_CRATE}/tracy\"{others}]` to the `[features]` of `{}`",
        package.name
    )))
}
