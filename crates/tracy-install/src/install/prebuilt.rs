//! Installing from upstream's archive of executables.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tracy_versions::Platform;

use super::job::Job;
use crate::discover::find_tool;
use crate::download::{Archive, FetchError};
use crate::error::{Action, Error, failed_to};
use crate::{Event, Origin, Tool, WindowSystem};

/// This system in the catalog, and the start of its archive's name.
const HOST: Option<(Platform, &str)> = if cfg!(target_os = "linux") {
    Some((Platform::Linux, "linux"))
} else if cfg!(target_os = "macos") {
    Some((Platform::MacOs, "macos"))
} else if cfg!(windows) {
    Some((Platform::Windows, "windows"))
} else {
    None
};

const NO_X11: &str = "its GUI needs Wayland, not X11";

/// Installs the tools that the archive has and that run here.
///
/// The user's digest may be meant for the source archive, so a mismatch with it is returned as a
/// value, and does not end the installation.
pub(super) fn install(job: &mut Job<'_>) -> Result<Option<Error>, Error> {
    let archive = match choose_archive(job) {
        Ok(archive) => archive,
        Err(reason) => {
            report_failure(job, &reason);
            return Ok(None);
        }
    };
    let unpacked = match job.fetch_and_unpack(&archive) {
        Ok(unpacked) => unpacked,
        Err(FetchError::NotFound(reason) | FetchError::Unavailable(reason)) => {
            report_failure(job, &reason);
            return Ok(None);
        }
        Err(FetchError::Abort(error @ Error::WrongDigest { .. })) if job.user_digest.is_some() => {
            report_failure(job, &format!("`{}` does not have the digest given", archive.name));
            return Ok(Some(error));
        }
        Err(FetchError::Abort(error)) => return Err(error),
    };
    job.user_digest = None;
    for tool in job.remaining.clone() {
        install_one(job, tool, &archive, &unpacked.top)?;
    }
    Ok(None)
}

fn install_one(job: &mut Job<'_>, tool: Tool, archive: &Archive, top: &Path) -> Result<(), Error> {
    let Some(found) = find_tool(top, tool) else {
        report_failure(job, &format!("`{}` has no `{tool}`", archive.name));
        return Ok(());
    };
    if needs_x11(job, tool) {
        report_failure(job, NO_X11);
        return Ok(());
    }
    let dir = job.locked.create_entry_dir(tool)?;
    let folder = dir.path().to_owned();
    let executable = move_with_libraries(top, &found, dir.path())
        .map_err(failed_to(Action::WriteTo, dir.path()))?;
    let origin = Origin::Prebuilt { archive: archive.name.clone(), sha256: archive.sha256.clone() };
    (job.events)(Event::Checking(tool));
    let cause = match job.locked.add_dir(tool, dir, &executable, origin, Vec::new()) {
        Ok(executable) => {
            job.mark_installed(tool, &executable);
            return Ok(());
        }
        Err(Error::Io { action: Action::Run, source, .. }) => source.to_string(),
        Err(Error::NotTheTool { reason, .. }) => reason,
        Err(error) => return Err(error.renaming(&folder, archive.name.as_ref())),
    };
    report_failure(job, &format!("its `{tool}` does not run here: {cause}"));
    Ok(())
}

/// The archive for this machine, or why none can be used.
fn choose_archive(job: &Job<'_>) -> Result<Archive, String> {
    let version = job.version;
    let (platform, prefix) = HOST.ok_or("upstream publishes none for this system")?;
    if !job.cmake_args.is_empty() {
        return Err("CMake arguments require a source build".into());
    }
    if job.remaining.iter().all(|&tool| needs_x11(job, tool)) {
        return Err(NO_X11.into());
    }
    if let Some(sha256) = &job.user_digest {
        return Ok(Archive::prebuilt(version, format!("{prefix}-{version}.zip"), sha256.clone()));
    }
    let assets = tracy_versions::release(version).map_or(&[][..], |release| release.assets);
    let asset = (assets.iter().find(|asset| asset.platform == platform))
        .ok_or(format!("the catalog has no digest for one of {version} for this system"))?;
    if !cpu_is_supported(platform) {
        return Err(format!("`{}` is built for another processor", asset.name));
    }
    let sha256 = asset.sha256.parse().expect("the catalog holds digests");
    Ok(Archive::prebuilt(version, asset.name.to_owned(), sha256))
}

fn needs_x11(job: &Job<'_>, tool: Tool) -> bool {
    cfg!(target_os = "linux")
        && tool == Tool::Profiler
        && job.window_system == Some(WindowSystem::X11)
}

fn report_failure(job: &mut Job<'_>, reason: &str) {
    (job.events)(Event::NoPrebuilt { reason });
    job.failures.push(format!("prebuilt archive: {reason}"));
}

#[cfg(target_arch = "x86_64")]
fn cpu_is_supported(platform: Platform) -> bool {
    platform != Platform::Windows || is_x86_feature_detected!("avx2")
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_is_supported(platform: Platform) -> bool {
    platform == Platform::MacOs
}

/// Moves an executable or its app bundle to `into`, with copies of the libraries beside it.
fn move_with_libraries(top: &Path, executable: &Path, into: &Path) -> io::Result<PathBuf> {
    let is_bundle = |folder: &&Path| folder.extension().is_some_and(|suffix| suffix == "app");
    let in_archive = executable.ancestors().take_while(|&folder| folder != top);
    let item = in_archive.filter(is_bundle).last().unwrap_or(executable);
    let folder = item.parent().unwrap_or(top);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if is_shared_library(&name.to_string_lossy()) && entry.path().is_file() {
            fs::copy(entry.path(), into.join(&name))?;
        }
    }
    let moved = |path: &Path| path.strip_prefix(folder).map(|rest| into.join(rest));
    fs::rename(item, moved(item).map_err(io::Error::other)?)?;
    moved(executable).map_err(io::Error::other)
}

/// Also accepts a version after the extension, as in `libx.so.1`.
fn is_shared_library(file_name: &str) -> bool {
    file_name.split('.').skip(1).any(|piece| ["dll", "dylib", "so"].contains(&piece))
}
