//! `tracing`'s features that compile spans out, and with them every zone that `tracing-tracy` would send.

use std::process::Command;

use super::project::Project;
use crate::diagnostic::{Diagnostic, Severity};

/// Spans are at `info` unless they say otherwise.
const LEVELS_WITHOUT_SPANS: [&str; 3] = ["off", "error", "warn"];

/// Keeps the spans where it can, and says what it did.
///
/// `tracing` ignores `release_max_level_*` if it has debug assertions, which can be turned on for it alone.
pub fn keep_spans(command: &mut Command, project: &Project, profile: &str) -> Option<Diagnostic> {
    let graph = &project.graph;
    graph.packages_named("tracing-tracy").next()?;
    let (version, features) = graph.packages_named("tracing").next()?;
    let is_on = |name: &String| features.split(',').any(|feature| feature == name);
    let limit = |prefix: &str| {
        LEVELS_WITHOUT_SPANS.iter().map(|level| format!("{prefix}_{level}")).find(is_on)
    };
    if let Some(feature) = limit("max_level") {
        let features = [Some(feature), limit("release_max_level")].into_iter().flatten();
        let features = crate::diagnostic::quoted_list(features);
        let message =
            format!("`tracing` has {features} on, so spans at `info` and below are no zones");
        return Some(
            Diagnostic::warning(message).hint("take that out of Cargo.toml while you profile"),
        );
    }
    let feature = limit("release_max_level")?;
    let profile = serde_json::Value::from(profile);
    command.arg(format!(
        "--config=profile.{profile}.package.\"tracing@{version}\".debug-assertions=true"
    ));
    let message = format!(
        "`{feature}` would compile `tracing`'s spans out, so this build keeps a debug build's spans and events"
    );
    Some(Diagnostic::new(Severity::Note, message))
}
