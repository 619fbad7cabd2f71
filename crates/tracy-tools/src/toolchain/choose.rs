//! Which version of a tool to run, and why.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::fs::File;
use std::path::{Path, PathBuf};

use tracy_install::{Store, Tool};
use tracy_trace::FileVersion;
use tracy_versions::Version;

use super::advice::with_way_to_get;
use super::protocol::{find_by_protocol, protocol_of};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::fs::traces;
use crate::resolve::{self, Resolved};

pub struct Choice {
    pub version: Version,
    /// It differs from `version` if another stands in for it.
    pub project_version: Version,
    pub protocol: Option<u32>,
    /// Absent when that version is not installed.
    pub path: Option<PathBuf>,
    /// For the command to print.
    pub warnings: Vec<Diagnostic>,
    /// What it must be given in place of a trace that it cannot read.
    pub copy: Option<ConvertedCopy>,
    reason: Reason,
}

pub struct ConvertedCopy {
    pub of: PathBuf,
    pub to: FileVersion,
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
    choose_with(tool, flag, arguments, false)
}

/// As [`choose`], but a viewer may need [`Choice::copy`].
pub fn choose_to_run(tool: Tool, flag: Option<Version>, arguments: &[OsString]) -> Result<Choice> {
    choose_with(tool, flag, arguments, tool == Tool::Profiler)
}

fn choose_with(
    tool: Tool,
    flag: Option<Version>,
    arguments: &[OsString],
    may_convert: bool,
) -> Result<Choice> {
    let store = Store::from_env()?;
    let resolved = resolve::resolve(flag);
    let has_conflict =
        resolved.as_ref().is_err_and(|error| error.code == Some(Code::LockFileConflict));
    match newest_trace(tool, arguments)?.filter(|_| !has_conflict) {
        // Reading a file involves no protocol, so a project that is out of lockstep is no obstacle.
        Some(trace) => {
            let project_version = resolved.as_ref().ok().map(|resolved| resolved.version);
            let choice = choose_for_trace(&store, tool, resolved.ok(), trace, may_convert)?;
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
    may_convert: bool,
) -> Result<Choice> {
    let own = resolved.as_ref().map(|resolved| resolved.version);
    let is_installed = |version: &Version| store.find(*version, tool).is_some();
    let copy_for = |version| trace.copy_for(version).filter(|_| may_convert);
    let mut warnings = Vec::new();
    if let Some(Resolved { version, reason, .. }) = resolved.filter(Resolved::is_override) {
        // The other tools have a fallback, or an error that says what to do.
        if tool == Tool::Profiler && !is_installed(&version) && !tool.can_be_installed(version) {
            let message = format!("`{tool}` {version} cannot be installed, so another is used");
            warnings.push(Diagnostic::warning(message));
        } else {
            let copy = copy_for(version);
            if copy.is_none() && !trace.is_readable_by(version) {
                let message = format!("`{tool}` {version} cannot read {trace}");
                warnings.push(Diagnostic::warning(message));
            }
            let choice = Choice::new(store, tool, version, Reason::Resolved(reason));
            return Ok(Choice { warnings, copy, ..choice });
        }
    }
    let reads = |version: &Version| trace.is_readable_by(*version);
    let reads_copy = |version: &Version| copy_for(*version).is_some();
    let can_install = |version: &Version| tool.can_be_installed(*version);
    let installed = || own.filter(is_installed).into_iter().chain(store.versions_with(tool));
    let catalogued = tracy_versions::releases().iter().map(|release| release.version);
    // A copy takes a moment, and another viewer can take a long build.
    let found = (installed().find(reads))
        .or_else(|| installed().find(reads_copy))
        .or_else(|| own.filter(can_install).filter(|own| reads(own) || reads_copy(own)))
        .or_else(|| Some(tracy_versions::pinned().version).filter(reads_copy))
        .or_else(|| catalogued.filter(can_install).find(reads));
    let version = found.ok_or_else(|| trace.no_reader_error())?;
    let copy = copy_for(version);
    Ok(Choice { warnings, copy, ..Choice::new(store, tool, version, Reason::Trace(trace)) })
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
        (tracy_versions::oldest_file_read_by(release)..=release).contains(&self.file_version)
    }

    /// The copy that `release` needs, if the trace is too old for it but not for us.
    fn copy_for(&self, release: Version) -> Option<ConvertedCopy> {
        let from = as_file_version(self.file_version);
        let to = as_file_version(tracy_versions::oldest_file_read_by(release));
        (FileVersion::OLDEST..to)
            .contains(&from)
            .then(|| ConvertedCopy { of: self.path.clone(), to })
    }

    fn no_reader_error(&self) -> Diagnostic {
        let version = as_file_version(self.file_version);
        if version < FileVersion::OLDEST {
            return Diagnostic::error(format!("no Tracy that can be installed reads {self}"))
                .hint(traces::upgrade_hint(&self.path, version));
        }
        Diagnostic::error(format!("no Tracy that tracy-tools knows can read {self}")).hint(
            "update with `cargo install tracy-tools`, or adopt that Tracy with `cargo tracy link PATH`",
        )
    }
}

fn as_file_version(version: Version) -> FileVersion {
    FileVersion(version.major, version.minor, version.patch)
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
            copy: None,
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
        if tool != Tool::Client {
            return with_way_to_get(error, tool, version);
        }
        let error = error.hint(format!("run `cargo tracy install {version} --tools client`"));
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
