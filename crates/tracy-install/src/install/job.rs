//! The state that the methods of installing share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tracy_versions::Version;

use crate::download::{Archive, FetchError, Fetcher};
use crate::unpack::unpack;
use crate::{Digest, Environment, Error, Event, LockedVersion, Probe, Tool, WindowSystem};

/// An installation in progress.
pub(super) struct Job<'a> {
    pub(super) version: Version,
    pub(super) cmake_args: &'a [OsString],
    pub(super) window_system: Option<WindowSystem>,
    pub(super) offline: bool,
    pub(super) environment: &'a Environment,
    pub(super) locked: LockedVersion<'a>,
    /// The tools that are not installed yet.
    pub(super) remaining: Vec<Tool>,
    /// The digest that the user gave, until an archive has matched it.
    pub(super) user_digest: Option<Digest>,
    /// Why each method failed.
    pub(super) failures: Vec<String>,
    /// The probe, if it found that something required is missing.
    pub(super) failed_probe: Option<Box<Probe>>,
    pub(super) events: &'a mut dyn FnMut(Event<'_>),
}

/// An archive's files. Dropping this removes them.
pub(super) struct Unpacked {
    pub(super) top: PathBuf,
    _dir: TempDir,
}

impl Job<'_> {
    pub(super) fn is_done(&self) -> bool {
        self.remaining.is_empty()
    }

    pub(super) fn fetch_and_unpack(&mut self, archive: &Archive) -> Result<Unpacked, FetchError> {
        let mut fetcher = Fetcher {
            cache: self.locked.cache()?,
            offline: self.offline,
            environment: self.environment,
            events: self.events,
        };
        let file = fetcher.fetch(archive)?;
        let dir = self.locked.create_work_dir()?;
        (self.events)(Event::Unpacking { archive: &archive.name });
        let top = unpack(&file, &archive.name, &dir.path().join("archive"))?;
        Ok(Unpacked { top, _dir: dir })
    }

    pub(super) fn mark_installed(&mut self, tool: Tool, executable: &Path) {
        self.remaining.retain(|&other| other != tool);
        (self.events)(Event::Installed(tool, executable));
    }

    pub(super) fn into_result(self) -> Result<(), Error> {
        if self.is_done() {
            return Ok(());
        }
        Err(Error::Unavailable {
            version: self.version,
            tools: self.remaining,
            reasons: self.failures,
            probe: self.failed_probe,
        })
    }
}
