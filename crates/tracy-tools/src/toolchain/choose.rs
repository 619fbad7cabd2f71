//! Which version of a tool to run, and why.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::fs::File;
use std::path::{Path, PathBuf};

use tracy_install::{Store, Tool};
use tracy_trace::FileVersion;
use tracy_versions::Version;

use super::protocol::{find_by_protocol, protocol_of};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::fs::traces;
use crate::resolve::{self, Resolved};

/// No release reads older files than these.
const OLDEST_FILES: Version = Version::new(0, 9, 0);
/// Every release reads files from this version up to its own.
const OLDEST_FILES_FOR_ALL: Version = Version::new(0, 11, 0);
/// The last release that reads the files between those two.
const LAST_TO_READ_OLD_FILES: Version = Version::new(0, 14, 0);

pub struct Choice {
    pub version: Version,
    /// It differs from `version` if another stands in for it.
    pub project_version: Version,
    pub protocol: Option<u32>,
    /// Absent when that version is not installed.
    pub path: Option<PathBuf>,
    /// For the command to print.
    pub warnings: Vec<Diagnostic>,
    reason: Reason,
}

/// `Display` completes "VERSION comes from ...".
enum Reason {
    Resolved(resolve::Reason),
    /// It stands in for this version.
    SameProtocol(Version, resolve::Reason),
    /// It can read this trace.
    Trace(TraceArgument),
}

struct TraceArgument {
    path: PathBuf,
    file_version: Version,
}

/// `flag` is the value of `--tracy`. `arguments` are searched for traces that the tool must read.
pub fn choose(tool: Tool, flag: Option<Version>, arguments: &[OsString]) -> Result<Choice> {
    let store = Store::from_env()?;
    let resolved = resolve::resolve(flag);
    let has_conflict =
        resolved.as_ref().is_err_and(|error| error.code == Some(Code::LockFileConflict));
    match newest_trace(tool, arguments)?.filter(|_| !has_conflict) {
        // Reading a file involves no protocol, so a project that is out of lockstep is no obstacle.
        Some(trace) => {
            let project_version = resolved.as_ref().ok().map(|resolved| resolved.version);
            let choice = choose_for_trace(&store, tool, resolved.ok(), trace)?;
            Ok(Choice { project_version: project_version.unwrap_or(choice.version), ..choice })
        }
        None => Ok(choose_for_project(&store, tool, resolved?)),
    }
}

fn choose_for_project(store: &Store, tool: Tool, resolved: Resolved) -> Choice {
    let version = resolved.version;
    let mut choice = Choice::new(store, tool, version, Reason::Resolved(resolved.reason.clone()));
    choice.protocol = resolved.protocol;
    choice.warnings = resolved.warnings.clone();

    let connects_to_client = matches!(tool, Tool::Capture | Tool::Profiler | Tool::CaptureDaemon);
    let Some(protocol) = resolved.protocol.filter(|_| connects_to_client) else { return choice };
    let is_usable = choice.path.is_some()
        && (resolved.is_override() || protocol_of(store, version, tool) == Some(protocol));
    if is_usable {
        return choice;
    }
    match find_by_protocol(store, tool, protocol) {
        Some((other, path)) => Choice {
            version: other,
            path: Some(path),
            reason: Reason::SameProtocol(version, resolved.reason),
            ..choice
        },
        None => Choice { path: None, ..choice },
    }
}

fn choose_for_trace(
    store: &Store,
    tool: Tool,
    resolved: Option<Resolved>,
    trace: TraceArgument,
) -> Result<Choice> {
    let own = resolved.as_ref().map(|resolved| resolved.version);
    if let Some(Resolved { version, reason, .. }) = resolved.filter(Resolved::is_override) {
        let mut choice = Choice::new(store, tool, version, Reason::Resolved(reason));
        if !trace.is_readable_by(version) {
            let message = format!("`{tool}` {version} cannot read {trace}");
            choice.warnings.push(Diagnostic::warning(message));
        }
        return Ok(choice);
    }
    let own_if_installed = own.filter(|&version| store.find(version, tool).is_some());
    let installed = own_if_installed.into_iter().chain(store.versions_with(tool));
    let catalogued = tracy_versions::releases().iter().map(|release| release.version);
    let mut candidates = installed.chain(own).chain(catalogued);
    match candidates.find(|&version| trace.is_readable_by(version)) {
        Some(version) => Ok(Choice::new(store, tool, version, Reason::Trace(trace))),
        None => {
            let error =
                Diagnostic::error(format!("no Tracy that tracy-tools knows can read {trace}"));
            Err(error.hint(
                "update with `cargo install tracy-tools`, or adopt that Tracy with `cargo tracy link PATH`",
            ))
        }
    }
}

fn newest_trace(tool: Tool, arguments: &[OsString]) -> Result<Option<TraceArgument>> {
    if !matches!(tool, Tool::Profiler | Tool::CsvExport | Tool::Update | Tool::Merge) {
        return Ok(None);
    }
    // Opening a pipe would take bytes from it.
    let files = arguments.iter().map(Path::new).filter(|path| path.is_file());
    // Upstream's tools would only say that it is no trace.
    if let Some(partial) = files.clone().find(|path| traces::is_partial(path)) {
        return Err(traces::read_error(partial, tracy_trace::Error::NotATrace));
    }
    Ok(files.filter_map(TraceArgument::read).max_by_key(|trace| trace.file_version))
}

impl TraceArgument {
    fn read(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let FileVersion(major, minor, patch) = tracy_trace::read_version(file).ok()?;
        Some(Self { path: path.into(), file_version: Version::new(major, minor, patch) })
    }

    fn is_readable_by(&self, release: Version) -> bool {
        let oldest =
            if release <= LAST_TO_READ_OLD_FILES { OLDEST_FILES } else { OLDEST_FILES_FOR_ALL };
        (oldest..=release).contains(&self.file_version)
    }
}

impl Choice {
    fn new(store: &Store, tool: Tool, version: Version, reason: Reason) -> Self {
        let path = store.find(version, tool);
        Self {
            version,
            project_version: version,
            protocol: None,
            path,
            warnings: Vec::new(),
            reason,
        }
    }

    /// `0.15.0 comes from ...`.
    pub fn origin(&self) -> String {
        format!("{} comes from {}", self.version, self.reason)
    }

    pub fn not_installed_error(&self, tool: Tool) -> Diagnostic {
        let version = self.version;
        let error =
            Diagnostic::error(format!("`{tool}` {version} is not installed")).note(self.origin());
        let install = format!("run `cargo tracy install {version} --tools {}`", tool.short_name());
        if tool != Tool::Client {
            return error.hint(format!("{install}, or adopt one with `cargo tracy link PATH`"));
        }
        let error = error.hint(install);
        match Store::from_env().ok().and_then(|store| store.versions_with(tool).pop()) {
            Some(other) => error
                .hint(format!("or use {other}, which is installed: put it in `.tracy-version`")),
            None => error,
        }
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resolved(reason) => reason.fmt(f),
            Self::SameProtocol(version, reason) => {
                write!(f, "having the protocol of {version}, which comes from {reason}")
            }
            Self::Trace(trace) => trace.fmt(f),
        }
    }
}

impl Display for TraceArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, which has file version {}", self.path.display(), self.file_version)
    }
}
