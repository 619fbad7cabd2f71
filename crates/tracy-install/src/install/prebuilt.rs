//! The first way: upstream's archive of executables.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tracy_versions::Platform;

use super::fetch::{Archive, Failure};
use super::unpack::unpack;
use super::{Event, Job};
use crate::error::{Error, failed_to};
use crate::store::find_in;
use crate::{Origin, Tool, WindowSystem};

const HOST: Option<(Platform, &str)> = if cfg!(target_os = "linux") {
    Some((Platform::Linux, "linux"))
} else if cfg!(target_os = "macos") {
    Some((Platform::MacOs, "macos"))
} else if cfg!(windows) {
    Some((Platform::Windows, "windows"))
} else {
    None
};

impl Job<'_> {
    /// Installs what the archive can give.
    ///
    /// The user's digest may be meant for the source archive, so a mismatch with it is handed back.
    pub(super) fn take_prebuilt(&mut self) -> Result<Option<Error>, Error> {
        let archive = match self.prebuilt_archive() {
            Ok(archive) => archive,
            Err(reason) => {
                self.decline(&reason);
                return Ok(None);
            }
        };
        let file = match archive.fetch(self.installer, &self.locked.cache()?, self.events) {
            Ok(file) => file,
            Err(Failure::Absent(reason) | Failure::Unavailable(reason)) => {
                self.decline(&reason);
                return Ok(None);
            }
            Err(Failure::Fatal(error @ Error::WrongDigest { .. })) if self.sha256.is_some() => {
                self.decline(&format!("`{}` does not have the digest given", archive.name));
                return Ok(Some(error));
            }
            Err(Failure::Fatal(error)) => return Err(error),
        };
        self.sha256 = None;

        let work = self.locked.new_work()?;
        (self.events)(Event::Unpacking { archive: &archive.name });
        let top = unpack(&file, &archive.name, &work.path().join("archive"))?;
        for tool in self.wanted.clone() {
            let Some(found) = find_in(&top, tool) else {
                self.decline(&format!("`{}` has no `{tool}`", archive.name));
                continue;
            };
            if self.needs_x11(tool) {
                self.decline(NO_X11);
                continue;
            }
            let files = self.locked.new_files(tool)?;
            let executable =
                take(&top, &found, files.path()).map_err(failed_to("write to", files.path()))?;
            let origin =
                Origin::Prebuilt { archive: archive.name.clone(), sha256: archive.sha256.clone() };
            (self.events)(Event::Checking(tool));
            match self.locked.add_files(tool, files, &executable, origin, Vec::new()) {
                Ok(executable) => self.installed(tool, &executable),
                Err(Error::Io { action: "run", source, .. }) => {
                    self.decline(&format!("its `{tool}` does not run here: {source}"));
                }
                Err(Error::NotTheTool { reason, .. }) => {
                    self.decline(&format!("its `{tool}` does not run here: {reason}"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    fn prebuilt_archive(&self) -> Result<Archive, String> {
        let version = self.installer.version;
        let (platform, prefix) = HOST.ok_or("upstream publishes none for this system")?;
        if !self.installer.cmake_args.is_empty() {
            return Err("CMake arguments call for a build".into());
        }
        if self.wanted.iter().all(|&tool| self.needs_x11(tool)) {
            return Err(NO_X11.into());
        }
        if let Some(sha256) = &self.sha256 {
            return Ok(Archive::prebuilt(
                version,
                format!("{prefix}-{version}.zip"),
                sha256.clone(),
            ));
        }
        let assets = tracy_versions::release(version).map_or(&[][..], |release| release.assets);
        let asset = (assets.iter().find(|asset| asset.platform == platform))
            .ok_or(format!("the catalog has no digest for one of {version} for this system"))?;
        if !processor_runs(platform) {
            return Err(format!("`{}` is made for another processor", asset.name));
        }
        let sha256 = asset.sha256.parse().expect("the catalog holds digests");
        Ok(Archive::prebuilt(version, asset.name.to_owned(), sha256))
    }

    fn needs_x11(&self, tool: Tool) -> bool {
        cfg!(target_os = "linux")
            && tool == Tool::Profiler
            && self.installer.window_system() == Some(WindowSystem::X11)
    }

    fn decline(&mut self, reason: &str) {
        (self.events)(Event::NoPrebuilt { reason });
        self.reasons.push(format!("prebuilt archive: {reason}"));
    }
}

const NO_X11: &str = "its GUI needs Wayland, and X11 is wanted";

#[cfg(target_arch = "x86_64")]
fn processor_runs(platform: Platform) -> bool {
    platform != Platform::Windows || is_x86_feature_detected!("avx2")
}

#[cfg(not(target_arch = "x86_64"))]
fn processor_runs(platform: Platform) -> bool {
    platform == Platform::MacOs
}

/// Moves an executable or its app bundle to `into`, with copies of the libraries beside it.
fn take(top: &Path, executable: &Path, into: &Path) -> io::Result<PathBuf> {
    let is_bundle = |folder: &&Path| folder.extension().is_some_and(|suffix| suffix == "app");
    let in_archive = executable.ancestors().take_while(|&folder| folder != top);
    let item = in_archive.filter(is_bundle).last().unwrap_or(executable);
    let folder = item.parent().unwrap_or(top);
    for neighbour in fs::read_dir(folder)? {
        let (path, name) = neighbour.map(|item| (item.path(), item.file_name()))?;
        let is_suffix = |piece: &str| ["dll", "dylib", "so"].contains(&piece);
        if name.to_string_lossy().split('.').skip(1).any(is_suffix) && path.is_file() {
            fs::copy(path, into.join(&name))?;
        }
    }
    let moved = |path: &Path| path.strip_prefix(folder).map(|rest| into.join(rest));
    fs::rename(item, moved(item).map_err(io::Error::other)?)?;
    moved(executable).map_err(io::Error::other)
}
