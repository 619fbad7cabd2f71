use std::io;
use std::path::{Path, PathBuf};

use tracy_versions::{Version, describe_protocol};

use crate::Tool;

/// Why a tool could not be built or trusted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or process operation failed.
    #[error("cannot {action} `{}`", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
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
    /// The probe found that something the tool requires is missing.
    #[error("`{tool}` cannot be built without {}", missing.join(", "))]
    MissingRequirements {
        /// The tool.
        tool: Tool,
        /// The names of what is missing.
        missing: Vec<&'static str>,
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
    /// An executable did not behave as the tool does.
    #[error("`{}` does not work as `{tool}`: {reason}", path.display())]
    NotTheTool {
        /// The executable.
        path: PathBuf,
        /// The tool that it was tried as.
        tool: Tool,
        /// What it did.
        reason: String,
    },
}

/// Turns an I/O error into an [`Error`] that names the action and the path.
pub(crate) fn failed_to(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Io { action, path: path.to_owned(), source }
}

fn quote(text: &str) -> String {
    text.lines().map(|line| format!("  | {line}")).collect::<Vec<_>>().join("\n")
}
