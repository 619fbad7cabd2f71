//! What an installation is asked for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tracy_versions::{Version, VersionRange};

use crate::client::defines;
use crate::download::Archive;
use crate::probe::BuildSettings;
use crate::{Builder, Digest, Environment, Error, Probe, SourceTree, Tool, WindowSystem};

/// A request to put tools of one version into the store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Installer {
    /// The version.
    pub version: Version,
    /// The tools.
    pub tools: Vec<Tool>,
    /// A local tree to build, in place of any archive.
    pub source: Option<PathBuf>,
    /// A pack to build, in place of any archive and any download.
    pub pack: Option<PathBuf>,
    /// Accepts the prebuilt archive, pack or source archive with this digest, in place of the catalog's.
    pub sha256: Option<Digest>,
    /// Forbids the network, as [`Environment::is_offline`] also does.
    pub offline: bool,
    /// Arguments for CMake. With any, prebuilt archives are not used.
    pub cmake_args: Vec<OsString>,
    /// All that the client is compiled with.
    pub defines: Vec<String>,
    /// Finds the client's source in a `tracy-client-sys` crate.
    pub find_crate: Option<FindCrate>,
    /// Replaces tools that are in the store already.
    pub force: bool,
    /// What the GUI draws with, in place of the desktop's choice.
    pub window_system: Option<WindowSystem>,
    /// The variables that downloads, probes and builds see.
    pub environment: Environment,
    /// As [`crate::Builder::worker_args`].
    pub worker_args: Vec<OsString>,
}

/// Returns one of these versions of `tracy-client-sys` and the crate's folder, or else the reason.
pub type FindCrate = fn(VersionRange, CrateSearch) -> Result<(Version, PathBuf), String>;

/// How far a [`FindCrate`] may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrateSearch {
    /// Only to what Cargo has unpacked already.
    Unpacked,
    /// Cargo may run, with no network.
    Offline,
    /// Cargo may download it.
    Online,
}

impl Installer {
    /// A request for `tools` of `version`, by the first method that works.
    pub fn new(version: Version, tools: &[Tool]) -> Self {
        Self {
            version,
            tools: tools.to_vec(),
            source: None,
            pack: None,
            sha256: None,
            offline: false,
            cmake_args: Vec::new(),
            defines: defines::resolve(&[], &[]),
            find_crate: None,
            force: false,
            window_system: None,
            environment: Environment::default(),
            worker_args: Vec::new(),
        }
    }

    pub(super) fn check_tools(&self) -> Result<(), Error> {
        let version = self.version;
        let absent = self.tools.iter().find(|tool| !tool.is_in(version));
        absent.map_or(Ok(()), |&tool| Err(Error::NotInVersion { tool, version }))
    }

    /// Refuses those of `tools` that are too old to be built.
    pub(super) fn check_buildable(&self, tools: impl Iterator<Item = Tool>) -> Result<(), Error> {
        let version = self.version;
        let tools: Vec<Tool> = tools.filter(|tool| !tool.can_be_installed(version)).collect();
        if tools.is_empty() { Ok(()) } else { Err(Error::NotInstallable { tools, version }) }
    }

    pub(super) fn is_offline(&self) -> bool {
        self.offline || self.environment.is_offline()
    }

    /// Whether the user has said what to install from.
    pub(super) fn is_user_supplied(&self) -> bool {
        self.source.is_some() || self.pack.is_some() || self.sha256.is_some()
    }

    /// The tools, each once and in the order of building.
    pub(super) fn requested(&self) -> impl Iterator<Item = Tool> {
        Tool::with_client().filter(|tool| self.tools.contains(tool))
    }

    pub(super) fn mirror_has_pack(&self) -> bool {
        let any = Archive::pack(self.version, Digest::of(b""));
        any.reach(self.is_offline(), &self.environment).is_ok()
    }

    /// A builder with this request's settings.
    pub(super) fn builder(
        &self,
        tree: SourceTree,
        work_dir: &Path,
        download_cache: PathBuf,
    ) -> Builder {
        Builder {
            download_cache,
            offline: self.is_offline(),
            environment: self.environment.clone(),
            cmake_args: self.all_cmake_args(),
            worker_args: self.worker_args.clone(),
            ..Builder::new(tree, work_dir)
        }
    }

    /// Looks for what a build of `tools` needs, before there is a tree.
    pub(super) fn probe(&self, tools: &[Tool]) -> Probe {
        let settings = BuildSettings {
            version: self.version,
            cmake_args: &self.all_cmake_args(),
            offline: self.is_offline(),
            environment: &self.environment,
        };
        Probe::run(&settings, tools)
    }

    /// The user's arguments for CMake, with the choice of a window system.
    fn all_cmake_args(&self) -> Vec<OsString> {
        let chosen = self.window_system.filter(|_| cfg!(target_os = "linux"));
        let chosen = chosen.map(|system| system.cmake_argument().into());
        chosen.into_iter().chain(self.cmake_args.iter().cloned()).collect()
    }
}
