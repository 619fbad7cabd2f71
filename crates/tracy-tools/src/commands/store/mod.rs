//! The commands that manage Tracy's own executables.

mod install;
mod link;
mod list;
mod progress;
mod uninstall;

use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};

use tracy_install::PackageManager;

use crate::error::{Error, Result};
pub use install::install_for_use;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download or build Tracy's own tools
    Install(install::Args),
    /// Adopt Tracy executables that you already have
    Link(link::Args),
    /// Show which of Tracy's tools are installed
    List(list::Args),
    /// Remove one version of Tracy's tools
    Uninstall(uninstall::Args),
}

impl Command {
    pub fn execute(self) -> Result<u8> {
        match self {
            Self::Install(args) => install::install(args).map(|()| 0),
            Self::Link(args) => link::link(args),
            Self::List(args) => list::list(&args).map(|()| 0),
            Self::Uninstall(args) => uninstall::uninstall(&args).map(|()| 0),
        }
    }
}

/// Adds the way out to an error from the store.
fn explain(cause: tracy_install::Error) -> Error {
    use tracy_install::Error::*;
    let error = Error::from(&cause);
    match cause {
        Unavailable { version, reasons, probe, .. } => {
            let error = reasons.iter().fold(error, Error::note);
            let Some(probe) = probe else {
                return error.hint(format!(
                    "set `TRACY_TOOLS_MIRROR` to a place that has the archive, or run\n\
                     `cargo tracy install {version} --source DIR` or `cargo tracy link PATH`"
                ));
            };
            let manager = PackageManager::detect(&Default::default());
            match manager.and_then(|manager| probe.install_command(manager)) {
                Some(command) => error.hint(format!("run `{command}`")),
                None => error.hint("install what is missing, or run `cargo tracy link PATH`"),
            }
        }
        WrongDigest { .. } => error.note("nothing from it was used").hint(
            "check the mirror or proxy; to admit an archive of your own, pass its digest to `--sha256`",
        ),
        NotInCatalog { .. } => {
            let known: Vec<_> =
                tracy_versions::releases().iter().map(|release| release.version.to_string()).collect();
            error
                .note(format!("the catalog has {}", known.join(", ")))
                .hint("update tracy-tools, or pass `--sha256 DIGEST` or `--source DIR`")
        }
        Io { source, .. } if matches!(source.kind(), PermissionDenied | ReadOnlyFilesystem) => {
            error.hint("if that is in the store, set `TRACY_TOOLS_HOME` to a folder that you can write to")
        }
        NotInVersion { .. } => error.hint("choose a later version"),
        AlreadyInstalled { .. } => error.hint("pass `--force` to replace it"),
        NoTools { .. } => error.hint("name the executable itself, and say what it is with `--tool`"),
        Shim { .. } => error.hint("link the executable from your package manager or Tracy's archive"),
        UnknownVersion { .. } => error.hint("name the version to file it under with `--as VERSION`"),
        BuildFailed { .. } => error.hint("`cargo tracy doctor` lists what the build needs"),
        _ => error,
    }
}
