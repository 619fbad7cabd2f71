//! Compiles `hooks.hpp` into a client that would otherwise lose the start or the end of a run.
//!
//! Turning on-demand off with a flag is no way out: it changes types that the Rust bindings repeat.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use tracy_trace::conventions::WAITED_INFO;

use super::config::Config;
use super::project::Project;
use crate::diagnostic::Result;
use crate::fs::{create_folder, write_atomically};

/// Tells the hooks that a recorder is about to connect.
pub const RECORDER_VARIABLE: &str = "_TRACY_TOOLS_RECORDER";
/// The client's flags are split at spaces, so the header's folder cannot be one of them.
const SEARCH_PATH: &str = "CPLUS_INCLUDE_PATH";

/// Returns the client's flags for them, which are none if it needs no hooks.
pub fn add_if_needed(
    command: &mut Command,
    project: &Project,
    config: &Config,
    build_dir: &Path,
) -> Result<String> {
    let cargo = project.cargo;
    let mut clients = project.clients();
    let is_needed = clients
        .any(|client| client.has_feature("ondemand") || client.has_feature("manual-lifetime"));
    if !is_needed || config.platform(cargo).ends_with("-msvc") {
        return Ok(String::new());
    }
    let text = include_str!("hooks.hpp")
        .replace("@VARIABLE@", RECORDER_VARIABLE)
        .replace("@WAITED@", WAITED_INFO);
    // Cargo compiles the client again when its flags change, and not when this file does.
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let name = format!("tracy-tools-hooks-{:016x}.hpp", hasher.finish());
    let folder = build_dir.join("include");
    create_folder(&folder)?;
    write_atomically(&folder.join(&name), |out| out.write_all(text.as_bytes()))?;

    let configured = config.env_overrides(cargo).find(|(name, _)| *name == SEARCH_PATH);
    let existing: Option<OsString> =
        configured.map(|(_, value)| value).or(cargo.var(SEARCH_PATH).map(Into::into));
    let mut folders: Vec<PathBuf> = existing.iter().flat_map(std::env::split_paths).collect();
    folders.push(folder);
    command.env(SEARCH_PATH, std::env::join_paths(folders)?);
    Ok(format!(" -iquote. -include{name}"))
}
