//! Finding a tool by the protocol that it supports. One protocol can span several releases.

use std::path::PathBuf;

use tracy_install::{Store, Tool};
use tracy_versions::Version;

use super::advice::with_alternatives;
use crate::diagnostic::{Diagnostic, Result};

/// The newest installed `tool` for `protocol`.
pub fn find_by_protocol(store: &Store, tool: Tool, protocol: u32) -> Option<(Version, PathBuf)> {
    let versions = store.versions_with(tool).into_iter().rev();
    versions
        .filter(|&version| protocol_of(store, version, tool) == Some(protocol))
        .find_map(|version| Some((version, store.find(version, tool)?)))
}

/// The same, or an error that says how to get one for `program`.
pub fn require_by_protocol(tool: Tool, protocol: u32, program: &str) -> Result<PathBuf> {
    if let Some((_, path)) = find_by_protocol(&Store::from_env()?, tool, protocol) {
        return Ok(path);
    }
    let client = tracy_versions::describe_protocol(protocol);
    let message = format!("no installed `{tool}` can talk to `{program}`, built with {client}");
    let error = Diagnostic::error(message);
    if let Some(version) = newest_release_with(protocol) {
        let tools = if tool == Tool::Profiler { " --tools profiler" } else { "" };
        return Err(error.hint(format!("run `cargo tracy install {version}{tools}`")));
    }
    Err(match tracy_versions::versions_with_protocol(protocol).last() {
        Some(version) => with_alternatives(error, &[tool], version),
        None => error.hint(
            "build that Tracy's tools, and adopt them with `cargo tracy link PATH --as VERSION`",
        ),
    })
}

/// The newest release with `protocol` whose tools can be installed.
pub fn newest_release_with(protocol: u32) -> Option<Version> {
    let newest = tracy_versions::versions_with_protocol(protocol).last();
    newest.filter(|&version| tracy_versions::has_installable_tools(version))
}

/// A capture program's was read from its handshake, and can differ from that of the version it is stored under.
/// It also speaks for the other tools of a version that we do not know.
pub fn protocol_of(store: &Store, version: Version, tool: Tool) -> Option<u32> {
    let measured = || store.protocol_of(version);
    let known = || tracy_versions::protocol_of(version);
    if tool == Tool::Capture { measured().or_else(known) } else { known().or_else(measured) }
}
