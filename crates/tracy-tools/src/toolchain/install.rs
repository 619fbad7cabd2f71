//! Installing tools with progress, and the hints for when that fails.

use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
use std::path::{Path, PathBuf};

use tracy_install::{Installer, NoSource, Origin, Packed, Store, Tool, UNVOUCHED_PACK, defines};
use tracy_versions::Version;

use super::advice::with_alternatives;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::shell_word;
use crate::platform;
use crate::ui::{self, InstallReporter};

const RESUMES: &str = "once that is fixed, the same command goes on from where it stopped";

pub fn install(installer: &Installer, store: &Store) -> Result<()> {
    let mut reporter = InstallReporter::new(installer.version);
    // A build starts CMake, which must not outlive us.
    platform::forward_interrupts(|| installer.run(store, &mut |event| reporter.show(event)))
        .map_err(|error| install_error(error, installer, store))
}

pub fn write_pack(installer: &Installer, to: &Path, store: &Store) -> Result<Packed> {
    let mut reporter = InstallReporter::new(installer.version);
    platform::forward_interrupts(|| {
        installer.write_pack(to, store, &mut |event| reporter.show(event))
    })
    .map_err(|error| install_error(error, installer, store))
}

/// Returns the tool's executable, after installing it if need be.
pub fn install_on_first_use(version: Version, tool: Tool) -> Result<PathBuf> {
    let store = Store::from_env()?;
    if let Some(executable) = store.find(version, tool) {
        return Ok(executable);
    }
    if tool.can_be_installed(version) {
        ui::status("Installing", format!("{tool} {version} for its first use"));
    }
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
        Unavailable { reasons, shortfall: Some(shortfall), .. } => {
            ui::with_shortfall(error.notes(reasons), &shortfall)
        }
        Unavailable { reasons, .. } => error.notes(reasons),
        WrongDigest { .. } => error.note("nothing from it was used").hint(
            "check the file, mirror or proxy; to accept an archive of your own, pass its digest to `--sha256`",
        ),
        NotInCatalog { .. } => error
            .note(format!("the catalog has {}", catalogued_versions()))
            .hint("update tracy-tools, or pass `--sha256 DIGEST` or `--source DIR`"),
        Io { source, .. } if matches!(source.kind(), PermissionDenied | ReadOnlyFilesystem) => {
            error.hint("if that is in the store, set `TRACY_TOOLS_HOME` to a folder that you can write to")
        }
        NotInVersion { .. } => error.hint("choose a later version"),
        NotInstallable { tools, version } => with_alternatives(error, &tools, version),
        AlreadyInstalled { .. } => error.hint("pass `--force` to replace it"),
        NoTools { .. } => error.hint("name the executable itself, and say what it is with `--tool`"),
        Shim { .. } => error.hint("link the executable from your package manager or Tracy's archive"),
        UnknownVersion { .. } => error.hint("give its version with `--as VERSION`"),
        BuildFailed { first_error, .. } if first_error.contains("Killed signal") => {
            error.hint("memory may have run out; set `CMAKE_BUILD_PARALLEL_LEVEL=1`").hint(RESUMES)
        }
        BuildFailed { .. } => error.hint(RESUMES),
        NoCompiler { .. } => error.hint("install a C++ compiler, or name one in `CXX`"),
        NoCopy { .. } | PatchFailed { .. } => {
            error.hint("name a copy of the version that Tracy asks for, or none to have it downloaded")
        }
        BadPack { .. } => error
            .hint("copy it again, or make one with `cargo tracy install --pack FILE`")
            .hint("if it is Tracy's own source archive, unpack it and pass `--source DIR`"),
        NewerPack { .. } => error.hint("update with `cargo install tracy-tools`"),
        _ => error,
    }
}

/// As [`store_error`], with the ways to get the source if that is what failed.
fn install_error(cause: tracy_install::Error, installer: &Installer, store: &Store) -> Diagnostic {
    let tracy_install::Error::Unavailable { no_source: Some(no_source), tools, .. } = &cause else {
        return store_error(cause);
    };
    let hints = match no_source {
        NoSource::UnvouchedPack => vec![UNVOUCHED_PACK.to_owned()],
        NoSource::Nowhere => source_hints(installer, tools, store),
    };
    hints.into_iter().fold(store_error(cause), Diagnostic::hint)
}

fn source_hints(installer: &Installer, tools: &[Tool], store: &Store) -> Vec<String> {
    let version = installer.version;
    let names: Vec<_> = tools.iter().map(|tool| tool.short_name()).collect();
    let install = format!("cargo tracy install {version} --tools {}", names.join(","));
    let flags =
        defines::as_flags(&installer.defines).into_iter().filter(|_| tools.contains(&Tool::Client));
    let here = flags.fold(install.clone(), |line, (flag, value)| {
        format!("{line} {flag} {}", shell_word(value.as_ref()))
    });

    // No archive of it is known, so there is nothing to pack or to mirror.
    if !tracy_versions::has_installable_tools(version) {
        return vec![format!("run `{here} --source DIR` with a copy of Tracy {version}'s source")];
    }
    let pack_of = |tool| match store.entry(version, tool)?.receipt?.origin {
        Origin::Pack { archive, .. } => Some(archive),
        _ => None,
    };
    // Any pack has the client's source.
    let from_pack = match Tool::with_client().find_map(pack_of).filter(|_| tools == [Tool::Client])
    {
        Some(pack) => format!("run `{here} --from FILE` with the pack that you have, `{pack}`"),
        None => format!(
            "on a machine with a network, run `{install} --pack FILE`,\nand here `{here} --from FILE`"
        ),
    };
    let or_link = if tools == [Tool::Client] { "" } else { " or `cargo tracy link PATH`" };
    let mirror = "or set `TRACY_TOOLS_MIRROR` to a place that has the archive";
    vec![from_pack, format!("{mirror}, or run\n`{here} --source DIR`{or_link}")]
}

/// `0.10.0, 0.11.0, ...`, for a message.
pub fn catalogued_versions() -> String {
    let releases = tracy_versions::releases().iter();
    releases.map(|release| release.version.to_string()).collect::<Vec<_>>().join(", ")
}
