use std::path::{Path, PathBuf};
use std::{fmt, io};

use tracy_versions::{Version, describe_protocol};

use crate::{Digest, Shortfall, Tool};

/// Why a tool could not be obtained or trusted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or process operation failed.
    #[error("cannot {action} `{}`", path.display())]
    Io {
        /// The operation.
        action: Action,
        /// The file, folder or program.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// A folder does not hold Tracy's source.
    #[error("`{}` is not Tracy's source: {reason}", path.display())]
    NotTracySource {
        /// The folder.
        path: PathBuf,
        /// What it lacks.
        reason: String,
    },
    /// A source tree or an executable belongs to another release.
    #[error("`{}` is Tracy {found}, but {expected} is needed", path.display())]
    WrongVersion {
        /// The tree or executable.
        path: PathBuf,
        /// The version that it states.
        found: Version,
        /// The version asked for.
        expected: Version,
    },
    /// A source tree or a capture program has another protocol.
    #[error(
        "`{}` is {}, which cannot talk to Tracy {expected} (protocol {expected_protocol})",
        path.display(),
        describe_protocol(*found)
    )]
    WrongProtocol {
        /// The tree or executable.
        path: PathBuf,
        /// Its protocol.
        found: u32,
        /// The release asked for.
        expected: Version,
        /// That release's protocol.
        expected_protocol: u32,
    },
    /// The user's copy of a dependency is not there.
    #[error("the copy of {name} in `{}` is not a folder with files in it", path.display())]
    NoCopy {
        /// The dependency.
        name: String,
        /// What the user named.
        path: PathBuf,
    },
    /// One of Tracy's patches does not fit a dependency.
    #[error(
        "Tracy's patch `{}` does not apply to `{from}`, which should be {name}:\n{}",
        patch.file_name().unwrap_or_default().display(),
        quote(output)
    )]
    PatchFailed {
        /// The dependency, with the version that Tracy asks for.
        name: String,
        /// Where its files came from.
        from: String,
        /// The patch.
        patch: PathBuf,
        /// What `patch` printed.
        output: String,
    },
    /// There is no compiler for the client.
    #[error("the client cannot be built: {reason}")]
    NoCompiler {
        /// What happened.
        reason: String,
    },
    /// The compiler failed on the client, or on a program that uses it.
    #[error(
        "`{program}` failed:\n{}\n  note: the full output is in `{}`",
        quote(first_error),
        log.display()
    )]
    CompilerFailed {
        /// The compiler.
        program: String,
        /// The first error in the log.
        first_error: String,
        /// The file with its whole output.
        log: PathBuf,
    },
    /// A file is not a pack, or is a damaged one.
    #[error("`{name}` cannot be used as a pack: {reason}")]
    BadPack {
        /// The file.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A pack has a later format.
    #[error("`{name}` is a pack of format {schema}, from a newer tracy-tools")]
    NewerPack {
        /// The file.
        name: String,
        /// Its format's version.
        schema: u32,
    },
    /// The tools did not configure from a new pack, so it was not saved.
    #[error("the pack was not written, because it would not build without a network: {reason}")]
    IncompletePack {
        /// The first failure.
        reason: String,
    },
    /// CMake or the compiler failed.
    #[error(
        "building `{tool}` failed:\n{}\n  note: the full output is in `{}`",
        quote(first_error),
        log.display()
    )]
    BuildFailed {
        /// The tool.
        tool: Tool,
        /// The first error in the log.
        first_error: String,
        /// The file with the build's whole output.
        log: PathBuf,
    },
    /// The program builds tools, but its `main` does not call [`crate::run_worker_if_asked`].
    #[error("this program must call `tracy_install::run_worker_if_asked` at the start of `main`")]
    NoWorker,
    /// Every method of obtaining some of the tools failed.
    #[error("cannot {verb} {} {version}", Tool::quoted(tools))]
    Unavailable {
        /// `install` or `pack`.
        verb: &'static str,
        /// The version.
        version: Version,
        /// The tools that were not installed.
        tools: Vec<Tool>,
        /// Why each method failed.
        reasons: Vec<String>,
        /// What a build lacks, if anything.
        shortfall: Option<Box<Shortfall>>,
        /// Set if Tracy's source could not be had.
        no_source: Option<NoSource>,
    },
    /// An archive is not the one that was expected.
    #[error("`{url}` has the wrong SHA-256 digest\nexpected {expected}\n   found {found}")]
    WrongDigest {
        /// Where it came from.
        url: String,
        /// The digest from the catalog, GitHub or the user.
        expected: Digest,
        /// The archive's digest.
        found: Digest,
    },
    /// The mirror is not a URL that can be used.
    #[error(
        "`TRACY_TOOLS_MIRROR` must start with `https://`, `http://` or `file://`, but is `{mirror}`"
    )]
    BadMirror {
        /// The variable's value.
        mirror: String,
    },
    /// There is no known digest for an archive of this version.
    #[error("Tracy {version} is not in the catalog")]
    NotInCatalog {
        /// The version.
        version: Version,
    },
    /// The tool was added after this version.
    #[error("Tracy {version} has no `{tool}`")]
    NotInVersion {
        /// The tool.
        tool: Tool,
        /// The version.
        version: Version,
    },
    /// The version is from before Tracy's tools were built with CMake.
    #[error("cannot download or build {} {version}", Tool::quoted(tools))]
    NotInstallable {
        /// The tools.
        tools: Vec<Tool>,
        /// The version.
        version: Version,
    },
    /// A link would replace a tool that was installed.
    #[error("`{tool}` {version} is already installed")]
    AlreadyInstalled {
        /// The tool.
        tool: Tool,
        /// The version.
        version: Version,
    },
    /// A folder has nothing to link.
    #[error("`{}` contains none of Tracy's executables", path.display())]
    NoTools {
        /// The folder.
        path: PathBuf,
    },
    /// The executable to link is the store's own.
    #[error("`{}` is already in the store", path.display())]
    InStore {
        /// The executable.
        path: PathBuf,
    },
    /// The executable is one of ours, which would end up running itself.
    #[error("`{}` is a shim of tracy-tools, not one of Tracy's own executables", path.display())]
    Shim {
        /// The executable.
        path: PathBuf,
    },
    /// An executable's version cannot be determined.
    #[error(
        "cannot tell which version `{}` belongs to: it {}",
        path.display(),
        protocol.map_or("prints none".into(), |protocol| format!("is {}", describe_protocol(protocol)))
    )]
    UnknownVersion {
        /// The executable.
        path: PathBuf,
        /// The protocol of a capture program.
        protocol: Option<u32>,
    },
    /// There is no folder for the store.
    #[error("there is no home folder for the store; set `TRACY_TOOLS_HOME`")]
    NoHome,
    /// An executable did not behave as the tool does.
    #[error("`{}` does not work as `{tool}`: {reason}", path.display())]
    NotTheTool {
        /// The executable.
        path: PathBuf,
        /// The tool that it was expected to be.
        tool: Tool,
        /// What it did.
        reason: String,
    },
}

impl Error {
    /// Puts `name` in place of `temporary`, which is gone by the time that the error is shown.
    pub(crate) fn renaming(mut self, temporary: &Path, name: &Path) -> Self {
        if let Self::Io { action: Action::Open | Action::Read | Action::Run, path, .. }
        | Self::NotTracySource { path, .. }
        | Self::WrongVersion { path, .. }
        | Self::WrongProtocol { path, .. }
        | Self::NotTheTool { path, .. }
        | Self::Shim { path } = &mut self
            && let Ok(rest) = path.strip_prefix(temporary)
        {
            *path = name.iter().chain(rest).collect();
        }
        self
    }

    /// If this is about writing a file that was cleaned up since, names the folder that remains.
    pub(crate) fn naming_what_remains(self) -> Self {
        match self {
            Self::Io { action: Action::Write | Action::WriteTo, path, source }
                if !path.exists() =>
            {
                let folder = path.ancestors().find(|folder| folder.exists()).unwrap_or(&path);
                Self::Io { action: Action::WriteTo, path: folder.into(), source }
            }
            other => other,
        }
    }
}

/// Why an installation had no source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoSource {
    /// None was found.
    Nowhere,
    /// The mirror has a pack, and the user gave no digest for it.
    UnvouchedPack,
}

/// The operation in an [`Error::Io`]. It displays as a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Action {
    Create,
    Find,
    Lock,
    Open,
    Read,
    Remove,
    Run,
    Unpack,
    WaitFor,
    Write,
    WriteTo,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Create => "create",
            Self::Find => "find",
            Self::Lock => "lock",
            Self::Open => "open",
            Self::Read => "read",
            Self::Remove => "remove",
            Self::Run => "run",
            Self::Unpack => "unpack",
            Self::WaitFor => "wait for",
            Self::Write => "write",
            Self::WriteTo => "write to",
        })
    }
}

/// Turns an I/O error into an [`Error`] that names the action and the path.
pub(crate) fn failed_to(action: Action, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Io { action, path: path.to_owned(), source }
}

fn quote(text: &str) -> String {
    text.lines().map(|line| format!("  | {line}")).collect::<Vec<_>>().join("\n")
}
