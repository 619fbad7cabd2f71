//! The features of `tracy-client` that our crates turn on.
//!
//! Cargo refuses a manifest that names a feature which the client lacks. So a line that holds only
//! such a feature becomes a comment, until the pin moves to a client that has it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tracy_install::write_if_changed;

use crate::repo::Repo;

const CLIENT: &str = "tracy-client";
const OFF: &str = "# Not in the pinned client: ";

/// The features of the client in the lock file.
pub fn of_locked_client(repo: &Repo) -> Result<Vec<String>> {
    let client = repo.metadata()?.packages.into_iter().find(|package| package.name == CLIENT);
    Ok(client.context("no crate depends on `tracy-client`")?.features.into_keys().collect())
}

/// Leaves only the `available` features on, and returns the others.
pub fn keep_only(repo: &Repo, manifests: &[PathBuf], available: &[String]) -> Result<Vec<String>> {
    let mut dropped = Vec::new();
    for manifest in manifests {
        let mut text = String::new();
        for line in repo.sh.read_file(manifest)?.split_inclusive('\n') {
            let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
            let entry = rest.strip_prefix(OFF).unwrap_or(rest);
            let absent = feature_in(entry).filter(|name| !available.iter().any(|has| has == name));
            dropped.extend(absent.map(String::from));
            text.extend([indent, if absent.is_some() { OFF } else { "" }, entry]);
        }
        write_if_changed(manifest, text.as_bytes())?;
    }
    dropped.sort();
    dropped.dedup();
    Ok(dropped)
}

/// Reads `"tracy-client/NAME",` or `"tracy-client?/NAME",`.
fn feature_in(line: &str) -> Option<&str> {
    let entry = line.trim_end().strip_prefix('"')?.strip_suffix("\",")?;
    let name = entry.strip_prefix(CLIENT)?.trim_start_matches('?').strip_prefix('/')?;
    (!name.contains('"')).then_some(name)
}
