//! Installing tools with progress, and the hints for when that fails.

use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
use std::path::PathBuf;

use tracy_install::{Installer, PackageManager, Probe, Store, Tool};
use tracy_versions::Version;

use crate::diagnostic::{Context, Diagnostic, Result};
use crate::platform;
use crate::ui::{self, InstallReporter};

pub fn install(installer: &Installer, store: &Store) -> Result<()> {
    let mut reporter = InstallReporter::new(installer.version);
    // A build starts CMake, which must not outlive us.
    platform::forward_interrupts(|| installer.run(store, &mut |event| reporter.show(event)))
        .map_err(store_error)
}

/// Returns the tool's executable, after installing it if need be.
pub fn install_on_first_use(version: Version, tool: Tool) -> Result<PathBuf> {
    let store = Store::from_env()?;
    if let Some(executable) = store.find(version, tool) {
        return Ok(executable);
    }
    ui::status("Installing", format!("{tool} {version} for its first use"));
    install(&Installer::new(version, &[tool]), &store)?;
    store
        .find(version, tool)
        .with_context(|| format!("`{tool}` {version} was uninstalled meanwhile"))
}

/// Adds the fix to an error from the store.
pub fn store_error(cause: tracy_install::Error) -> Diagnostic {
    use tracy_install::Error::*;
    let error = Diagnostic::from(&cause);
    match cause {
        Unavailable { version, reasons, probe, .. } => {
            error.notes(reasons).hint(unavailable_hint(version, probe.as_deref()))
        }
        WrongDigest { .. } => error.note("nothing from it was used").hint(
            "check the mirror or proxy; to accept an archive of your own, pass its digest to `--sha256`",
        ),
        NotInCatalog { .. } => error
            .note(format!("the catalog has {}", catalogued_versions()))
            .hint("update tracy-tools, or pass `--sha256 DIGEST` or `--source DIR`"),
        Io { source, .. } if matches!(source.kind(), PermissionDenied | ReadOnlyFilesystem) => {
            error.hint("if that is in the store, set `TRACY_TOOLS_HOME` to a folder that you can write to")
        }
        NotInVersion { .. } => error.hint("choose a later version"),
        AlreadyInstalled { .. } => error.hint("pass `--force` to replace it"),
        NoTools { .. } => error.hint("name the executable itself, and say what it is with `--tool`"),
        Shim { .. } => error.hint("link the executable from your package manager or Tracy's archive"),
        UnknownVersion { .. } => error.hint("give its version with `--as VERSION`"),
        BuildFailed { .. } => error.hint("`cargo tracy doctor` lists what the build needs"),
        _ => error,
    }
}

/// `probe` is what this machine lacks, if that stopped a build.
fn unavailable_hint(version: Version, probe: Option<&Probe>) -> String {
    let Some(probe) = probe else {
        return format!(
            "set `TRACY_TOOLS_MIRROR` to a place that has the archive, or run\n\
             `cargo tracy install {version} --source DIR` or `cargo tracy link PATH`"
        );
    };
    let manager = PackageManager::detect(&Default::default());
    match manager.and_then(|manager| probe.install_command(manager)) {
        Some(command) => format!("run `{command}`"),
        None => "install what is missing, or run `cargo tracy link PATH`".into(),
    }
}

/// `0.11.0, 0.11.1, ...`, for a message.
pub fn catalogued_versions() -> String {
    let releases = tracy_versions::releases().iter();
    releases.map(|release| release.version.to_string()).collect::<Vec<_>>().join(", ")
}
