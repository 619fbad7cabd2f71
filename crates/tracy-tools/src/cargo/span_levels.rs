//! `tracing`'s features that compile spans out, and with them every zone that `tracing-tracy` would send.

use std::process::Command;

use super::flags::{quoted, set_config};
use super::graph::Graph;
use crate::diagnostic::{Diagnostic, Severity, quoted_list};

/// Spans are at `info` unless they say otherwise.
const LEVELS_WITHOUT_SPANS: [&str; 3] = ["off", "error", "warn"];

/// The feature with this prefix that hides spans from Tracy, if one is on.
fn limit(graph: &Graph, prefix: &str) -> Option<String> {
    graph.features_of("tracing-tracy")?;
    let features = graph.features_of("tracing")?;
    let mut limits = LEVELS_WITHOUT_SPANS.iter().map(|level| format!("{prefix}_{level}"));
    limits.find(|limit| features.split(',').any(|feature| feature == limit))
}

/// `tracing` ignores `release_max_level_*` if it has debug assertions, which can be turned on for it alone.
pub fn keep_spans(command: &mut Command, graph: &Graph, profile: &str) {
    if limit(graph, "release_max_level").is_some() && limit(graph, "max_level").is_none() {
        let key = format!("profile.{}.package.tracing.debug-assertions", quoted(profile));
        set_config(command, &key, "true");
    }
}

/// Says what [`keep_spans`] does, or cannot do.
pub fn note(graph: &Graph) -> Option<Diagnostic> {
    let in_release = limit(graph, "release_max_level");
    let Some(always) = limit(graph, "max_level") else {
        let message = format!(
            "`{}` would compile `tracing`'s spans out, so this build keeps a debug build's spans and events",
            in_release?
        );
        return Some(Diagnostic::new(Severity::Note, message));
    };
    let features = quoted_list([always].into_iter().chain(in_release));
    let message = format!("`tracing` has {features} on, so spans at `info` and below are no zones");
    Some(Diagnostic::warning(message).hint("take that out of Cargo.toml while you profile"))
}
