//! Finding a tool by the protocol that it supports. One protocol can span several releases.

use std::path::PathBuf;

use tracy_install::{Store, Tool};
use tracy_versions::Version;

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
    let hint = match newest_release_with(protocol) {
        Some(version) => &format!("run `cargo tracy install {version}`"),
        None => {
            "build that Tracy's tools, and adopt them with `cargo tracy link PATH --as VERSION`"
        }
    };
    Err(Diagnostic::error(message).hint(hint))
}

pub fn newest_release_with(protocol: u32) -> Option<Version> {
    let release =
        tracy_versions::releases().iter().rfind(|release| release.protocol == protocol)?;
    Some(release.version)
}

/// A capture program's was read from its handshake, and can differ from that of the version it is stored under.
pub fn protocol_of(store: &Store, version: Version, tool: Tool) -> Option<u32> {
    let measured = if tool == Tool::Capture { store.protocol_of(version) } else { None };
    measured.or_else(|| Some(tracy_versions::release(version)?.protocol))
}
