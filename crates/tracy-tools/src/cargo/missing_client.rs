//! What to say of a build without a Tracy client, and the search for features that would add one.

use super::dependency_features::hints_for_optional;
use super::graph::CLIENT_CRATE;
use super::options::flag_for_each;
use super::project::Project;
use crate::diagnostic::{Diagnostic, Result, Severity, quoted_list};
use crate::fs::read_text;

/// Whether a build must have a client to be of use.
pub enum ClientNeed {
    /// With the reasons why it cannot be sampled instead, where that was tried.
    Required(Vec<String>),
    Optional,
}

impl ClientNeed {
    /// Whether an executable can be recorded.
    pub fn allows(&self, has_client: bool) -> bool {
        has_client || matches!(self, Self::Optional)
    }

    /// Makes an error of what is wrong with a build's client, or a note if the build can do without.
    pub(super) fn judge(&self, problem: Diagnostic) -> Result<Diagnostic> {
        match self {
            Self::Required(reasons) => Err(reasons.iter().fold(problem, |error, reason| {
                error.note(format!("it cannot be sampled, as {reason}"))
            })),
            Self::Optional => {
                let message = format!("{}, so there are samples but no zones", problem.message);
                Ok(Diagnostic { message, ..problem }.with_severity(Severity::Note))
            }
        }
    }
}

/// Fails when no selected package has a client, and one is needed. If none is, but a feature would add one, it
/// returns a note.
pub fn look_for_client(project: &Project, need: &ClientNeed) -> Result<Option<Diagnostic>> {
    if project.has_client() {
        return Ok(None);
    }
    if let ClientNeed::Required(_) = need {
        let problem = describe(project).hint(
            "to instrument a package, add `tracy-instrument` to its dependencies and\n\
             `tracy = [\"tracy-instrument/tracy\"]` to its `[features]`",
        );
        return need.judge(problem).map(Some);
    }
    // The search downloads what every feature needs, which a project that never mentions Tracy is spared.
    let lock_file = read_text(&project.lock_file())?.unwrap_or_default();
    let problem = (lock_file.contains(CLIENT_CRATE)
        || !hints_for_optional(&project.selection).is_empty())
    .then(|| describe(project));
    problem
        .filter(|problem| !problem.hints.is_empty())
        .map(|problem| need.judge(problem))
        .transpose()
}

fn describe(project: &Project) -> Diagnostic {
    let Project { selection, graph, .. } = project;
    let names = quoted_list(selection.packages.iter().map(|package| &package.name));
    let mut error = Diagnostic::error(format!("this build of {names} has no Tracy client"));
    if selection.packages.iter().any(|package| !graph.clients_of(package).is_empty()) {
        error = error.note(format!("`{CLIENT_CRATE}` is in it, but with its `enable` feature off"));
    }
    error.hints.extend(hints_for_optional(selection));
    for package in &selection.packages {
        let features: Vec<String> = (package.features.keys())
            .map(|feature| selection.feature_name(package, feature))
            .collect();
        let adds_client = |features: &[String]| {
            let graph = project.graph_with(flag_for_each("features", features)).ok()?;
            Some(!graph.enabled_clients(package).is_empty())
        };
        for features in sufficient_sets(&features, &adds_client) {
            error = error.hint(format!("`--features {}` adds one", features.join(",")));
        }
    }
    error
}

/// The features that add a client alone or, failing that, a smallest group that does together.
///
/// Features only add, so one query rules out half of them, which matters with hundreds. A query has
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
    vec![minimal_set(features, adds_client)]
}

/// Leaves out each feature without which the rest still add a client.
fn minimal_set(
    features: &[String],
    adds_client: &impl Fn(&[String]) -> Option<bool>,
) -> Vec<String> {
    let mut needed = features.to_vec();
    for feature in features {
        let others: Vec<String> =
            needed.iter().filter(|&other| other != feature).cloned().collect();
        if adds_client(&others) == Some(true) {
            needed = others;
        }
    }
    needed
}
