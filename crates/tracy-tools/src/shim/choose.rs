//! Which version of a tool to run. Only the store is looked in, never `PATH`.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use tracy_install::{Store, Tool};
use tracy_trace::FileVersion;
use tracy_versions::Version;

use crate::error::{Error, Result};
use crate::{lockstep, terminal};

/// The last release that opens files from before 0.11, back to 0.9.
const LAST_TO_READ_OLD_FILES: Version = Version::new(0, 14, 0);

pub struct Choice {
    pub version: Version,
    pub protocol: Option<u32>,
    pub reason: String,
    /// Absent when that version is not installed.
    pub path: Option<PathBuf>,
}

impl Choice {
    pub fn not_installed(&self, tool: Tool) -> Error {
        let (version, short_name) = (self.version, tool.name().trim_start_matches("tracy-"));
        Error::new(format!("`{tool}` {version} is not installed"))
            .note(format!("{version} comes from {}", self.reason))
            .hint(format!("run `cargo tracy install {version} --tools {short_name}`, or adopt one with `cargo tracy link PATH`"))
    }
}

/// Prints the resolution's warnings. `arguments` are looked through for traces that the tool must read.
pub fn choose(tool: Tool, explicit: Option<Version>, arguments: &[OsString]) -> Result<Choice> {
    let store = Store::from_env()?;
    let resolved = lockstep::resolve(explicit);
    if let Some((path, file)) = newest_trace(tool, arguments) {
        return for_trace(&store, tool, resolved.ok(), path, file);
    }
    let resolved = resolved?;
    resolved.warnings.iter().for_each(terminal::warning);
    let exact = store.find(resolved.version, tool);
    let mut choice = Choice {
        version: resolved.version,
        protocol: resolved.protocol,
        reason: resolved.reason,
        path: exact,
    };
    let must_match = resolved
        .protocol
        .filter(|_| matches!(tool, Tool::Capture | Tool::Profiler | Tool::CaptureDaemon));
    let Some(protocol) = must_match else { return Ok(choice) };
    if choice.path.is_none()
        || !(resolved.is_explicit || protocol_of(&store, choice.version, tool) == Some(protocol))
    {
        choice.path = None;
        if let Some((version, path)) = speaking(&store, tool, protocol) {
            choice.reason = format!(
                "having the protocol of {}, which comes from {}",
                choice.version, choice.reason
            );
            (choice.version, choice.path) = (version, Some(path));
        }
    }
    Ok(choice)
}

/// The newest installed `tool` that speaks `protocol`. One protocol can span several releases.
pub fn speaking(store: &Store, tool: Tool, protocol: u32) -> Option<(Version, PathBuf)> {
    let versions = store.versions_with(tool).into_iter().rev();
    versions
        .filter(|&version| protocol_of(store, version, tool) == Some(protocol))
        .find_map(|version| Some((version, store.find(version, tool)?)))
}

/// A capture program's was read from its handshake, and can differ from that of the version it is filed under.
fn protocol_of(store: &Store, version: Version, tool: Tool) -> Option<u32> {
    let tried = (tool == Tool::Capture).then(|| store.protocol_of(version)).flatten();
    tried.or_else(|| Some(tracy_versions::release(version)?.protocol))
}

fn newest_trace(tool: Tool, arguments: &[OsString]) -> Option<(&Path, Version)> {
    if !matches!(tool, Tool::Profiler | Tool::CsvExport | Tool::Update | Tool::Merge) {
        return None;
    }
    // Opening a pipe would take bytes from it.
    let files = arguments.iter().map(Path::new).filter(|path| path.is_file());
    let traces = files.filter_map(|path| {
        let FileVersion(major, minor, patch) =
            tracy_trace::read_version(File::open(path).ok()?).ok()?;
        Some((path, Version::new(major, minor, patch)))
    });
    traces.max_by_key(|&(_, version)| version)
}

/// Reading a file involves no protocol, so a project that is out of lockstep is no obstacle here.
fn for_trace(
    store: &Store,
    tool: Tool,
    project: Option<lockstep::Resolved>,
    path: &Path,
    file: Version,
) -> Result<Choice> {
    let reads_it = |version: &Version| {
        *version >= file
            && (file >= Version::new(0, 11, 0)
                || (file >= Version::new(0, 9, 0) && *version <= LAST_TO_READ_OLD_FILES))
    };
    let choice = |version, reason| Choice {
        version,
        protocol: None,
        reason,
        path: store.find(version, tool),
    };
    let name = path.display();
    if let Some(asked) = project.as_ref().filter(|project| project.is_explicit) {
        if !reads_it(&asked.version) {
            terminal::warning(format!(
                "`{tool}` {} cannot read `{name}`, which has file version {file}",
                asked.version
            ));
        }
        return Ok(choice(asked.version, asked.reason.clone()));
    }
    let own = project.map(|project| project.version);
    let installed = own
        .filter(|&version| store.find(version, tool).is_some())
        .into_iter()
        .chain(store.versions_with(tool));
    let installable =
        own.into_iter().chain(tracy_versions::releases().iter().map(|release| release.version));
    let version = installed.chain(installable).find(reads_it).ok_or_else(|| {
        Error::new(format!("no Tracy that tracy-tools knows can read `{name}`, which has file version {file}"))
            .hint("update with `cargo install tracy-tools`, or adopt that Tracy with `cargo tracy link PATH`")
    })?;
    Ok(choice(version, format!("`{name}`, which has file version {file}")))
}
